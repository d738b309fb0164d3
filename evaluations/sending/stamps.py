"""A stamp stands for stored values as someone saw them, and tells later which of them have changed."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django.utils.crypto import salted_hmac

# A form holds the stamp of the `Edit` named "rules" in its field "seen-rules".
FIELD = "seen-"
_LOGGED = "-"


def as_typed(value: Any) -> str:
    """Writes a value as a form sends it. Nothing, and a box that is not ticked, are empty."""
    if value is None or isinstance(value, bool):
        return "on" if value else ""
    if isinstance(value, list | tuple):
        return "\n".join(map(as_typed, value))
    return f"{value:.15g}" if isinstance(value, float) else str(value).replace("\r\n", "\n").strip()


def make_stamp(values: Mapping[str, Any], logged: int | None = None) -> str:
    """Make the stamp of these values. `logged` counts the log's lines about them so far."""
    marks = {name: mark for name, value in values.items() if (mark := _mark(value))}
    return urlencode(marks if logged is None else {_LOGGED: logged, **marks})


class Stamp:
    def __init__(self, text: str) -> None:
        self.marks = dict(parse_qsl(text))
        logged = self.marks.pop(_LOGGED, "")
        self.logged = int(logged) if logged.isdecimal() and len(logged) < 10 else 0

    def saw(self, name: str, value: Any) -> bool:
        return self.marks.get(name, "") == _mark(value)

    def changed(self, values: Mapping[str, Any]) -> list[str]:
        """Names the values that differ now, also those that have come or gone."""
        return [name for name in {**values, **self.marks} if not self.saw(name, values.get(name))]


def _mark(value: Any) -> str:
    typed = as_typed(value)
    return typed and salted_hmac("stamp", ascii(typed), algorithm="sha256").hexdigest()[:12]
