"""Turns pydantic's findings into our own refusals."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from evaluations.errors import Invalid, Problem

Model = TypeVar("Model", bound=BaseModel)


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
            Problem(
                "unknown name" if found["type"] == "extra_forbidden" else found["msg"].removeprefix("Value error, "),
                file=file,
                field=".".join(filter(None, [within, *map(str, found["loc"])])),
            )
            for found in error.errors()
        ) from None


def validated(shape: type[Model], given: object, file: str = "", within: str = "") -> Model:
    with refusing(file, within):
        return shape.model_validate(given)
