"""Turns pydantic's findings into our own refusals."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from evaluations.errors import BadValue, Invalid

Model = TypeVar("Model", bound=BaseModel)

# By the type of pydantic's finding, or else by its first word.
_CAUSES = {
    "extra_forbidden": "unknown name",
    "missing": "this is missing",
    "int": "give a whole number",
    "float": "give a number",
    "finite": "give a number",
    "bool": "choose yes or no",
    "greater_than": "give a number greater than {gt}",
    "greater_than_equal": "give a number of at least {ge}",
    "less_than": "give a number less than {lt}",
    "less_than_equal": "give a number of at most {le}",
    "string_too_short": "give more text",
    "string_too_long": "give at most {max_length} characters",
    "string_pattern_mismatch": "this is empty, too long or has a character that cannot be used here",
    "string": "give text",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "literal": "choose {expected}",
    "enum": "choose {expected}",
    "date": "give a date, as year-month-day",
    "datetime": "give a date and a time",
    "json": "this could not be read as JSON",
    "uuid": "this is not one that the site has given out",
    **dict.fromkeys(("list", "tuple", "set", "frozen_set_type"), "give a list"),
    **dict.fromkeys(("dict", "model"), "give names with their values"),
}


def storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


# pydantic itself refuses lone surrogates, the other thing that PostgreSQL cannot store.
Text = Annotated[str, AfterValidator(storable)]


class Strict(BaseModel):
    """A value from outside. A misspelt key is an error, not a setting that silently does nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False)


@contextmanager
def refusing(file: str = "", within: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Invalid(
            BadValue(
                _cause(found),
                file=file,
                field=".".join(filter(None, [within, *map(str, found["loc"])])),
            )
            for found in error.errors()
        ) from None


def _cause(found: ErrorDetails) -> str:
    words = _CAUSES.get(found["type"]) or _CAUSES.get(found["type"].partition("_")[0])
    if words is None:
        return found["msg"].removeprefix("Value error, ")
    limits = found.get("ctx", {})
    return words.format_map({name: f"{each:g}" if isinstance(each, float) else each for name, each in limits.items()})


def validated(shape: type[Model], given: object, file: str = "", within: str = "") -> Model:
    with refusing(file, within):
        return shape.model_validate(given)
