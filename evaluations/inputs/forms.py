"""The one place where a request's form is read."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import NoneType
from typing import Any, get_args, get_origin

from django.http import HttpRequest, QueryDict
from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from evaluations.errors import BadValue, Invalid
from evaluations.schemes.validation import Model, storable, validated

_LINE_END = re.compile(r"\r\n?")
_LEFT_OUT = object()
_boolean = TypeAdapter(bool)


def read_form(
    request: HttpRequest,
    shape: type[Model],
    known: Mapping[str, Any] | None = None,
    *,
    query: bool = False,
    json_in: str = "",
) -> Model:
    """Read the fields that `shape` names into it, or raise `Invalid`. The form's other fields are ignored.

    - Text is as typed, with "\\n" for line ends. A NUL character is refused.
    - A blank is None where the field allows that. Otherwise text stays blank, and anything else takes its default.
    - A field that was not sent takes its default. With none, text and lists are empty, and the rest is refused.
    - A check box or a button is a `bool = False`. It is true if it was sent, unless its value says no.
    - A list holds the lines of every value of its name, trimmed, without the blank ones.
    - A dict with an alias such as "tool-*" holds the fields whose names start so, as typed, by the rest of the name.

    `known` gives values in place of the form's. `query` is for a form that is sent by GET, and `json_in` names the
    one field in which a script has sent the whole value.
    """
    if json_in:
        return validated(shape, _parse_json(request.POST.get(json_in, "")))
    typed, given = typed_fields(request, query=query), dict(known or {})
    for own_name, field in shape.model_fields.items():
        if (name := field.alias or own_name) in given:
            continue
        try:
            value = _read_group(typed, name[:-1], field) if name.endswith("*") else _read_field(typed, name, field)
        except ValueError as error:
            raise Invalid(BadValue(str(error), field=own_name)) from None
        if value is not _LEFT_OUT:
            given[name] = value
    return validated(shape, given)


def typed_fields(request: HttpRequest, *, query: bool = False) -> QueryDict:
    """The form as it was typed, with "\\n" for line ends. Nothing is checked: it is for drawing the form again."""
    typed = QueryDict(mutable=True)
    for name, values in (request.GET if query else request.POST).lists():
        typed.setlist(name, [_LINE_END.sub("\n", value) for value in values])
    return typed


def split_lines(texts: Iterable[str]) -> list[str]:
    """Every line that is not blank, trimmed."""
    return [line.strip() for text in texts for line in text.split("\n") if line.strip()]


def _read_field(typed: QueryDict, name: str, field: FieldInfo) -> Any:
    values, kind = [storable(value) for value in typed.getlist(name)], field.annotation
    if not values and not field.is_required():
        return _LEFT_OUT
    if get_origin(kind) in (list, tuple):
        return split_lines(values)
    if kind is str:
        return values[-1] if values else ""
    if not values:
        return _LEFT_OUT
    if not values[-1].strip():
        if NoneType in get_args(kind):
            return None
        return True if field.default is False else _LEFT_OUT
    if bool in (kind, *get_args(kind)):
        with suppress(ValidationError):
            return _boolean.validate_python(values[-1])
    return values[-1]


def _read_group(typed: QueryDict, prefix: str, field: FieldInfo) -> dict[str, Any]:
    group = {
        storable(name.removeprefix(prefix)): [storable(value) for value in values]
        for name, values in typed.lists()
        if name.startswith(prefix)
    }
    takes_all = get_origin(get_args(field.annotation)[1]) is list
    return group if takes_all else {name: values[-1] for name, values in group.items()}


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Invalid("The answers did not arrive as JSON.") from None
