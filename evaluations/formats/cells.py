"""Typed values from cells, which may be text or JSON values.

Each reader gives None for an empty cell. It raises `Invalid` with a cause alone, for the caller to place.
"""

import json
import math
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from typing import Any

from evaluations.errors import Invalid
from evaluations.formats.text import parse_json, unstorable

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED_NUMBER = re.compile(r"([+-]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?")
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_POINT_BEFORE_THREE = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_DECIMAL_COMMA = re.compile(r"[^,]*,\d+\s*%?")
_SIGNS = str.maketrans("−－．，％", "--.,%")
_DECIMAL_POINT = re.compile(r"[^.]*\.\d+\s*%?")
# How R, pandas, databases, spreadsheets and people write that there is no value.
_MISSING = frozenset(["na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n", "-", "–", "—", "."])

_BOOLEANS = dict.fromkeys(["true", "yes", "y", "t", "1", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí"], True)
_BOOLEANS |= dict.fromkeys(["false", "no", "n", "f", "0", "falsch", "nein", "faux", "non", "falso"], False)

_CLOCK = re.compile(r"(?:,?\s+|T)(\d{1,2}):(\d\d)(:\d\d(?:[.,]\d+)?)?\s*([AP]M)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$")
_YEAR_LAST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|(?<!-)\d\d)(?!\d)")
_DAY_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y", "%A %B %d %Y")
# As a spreadsheet shows a date that has lost its format: days since 1899, here from 2009 to 2064.
_SERIAL_DAY = re.compile(r"[45]\d{4}([.,]\d+)?")
# As Excel shows a date that was typed with its month's name.
_SHORT_DAY = re.compile(r"(\d{1,2}-[A-Z]{3}-)(\d\d)")


class Habit(Enum):
    """What one cell shows of how its column writes numbers or dates."""

    DECIMAL_COMMA = auto()
    DECIMAL_POINT = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    # It reads in two ways, such as `1,234` and `02/04/2025`.
    DOUBTFUL = auto()


def is_missing(cell: Any) -> bool:
    """Whether a cell is a mark such as `NA`. In a column of names or texts it may well be a value."""
    return isinstance(cell, str) and len(cell) < 10 and cell.strip().casefold() in _MISSING


def number_habit(cell: str) -> Habit | None:
    if "," not in cell and "." not in cell:
        return None
    digits = _digits(cell.strip())
    if _AMBIGUOUS_NUMBER.fullmatch(digits):
        return Habit.DOUBTFUL
    if has_decimal_comma(digits):
        return Habit.DECIMAL_COMMA
    return Habit.DECIMAL_POINT if _DECIMAL_POINT.fullmatch(digits) and not may_group_thousands(digits) else None


def date_habit(cell: str) -> Habit | None:
    if not (parts := _YEAR_LAST.match(cell.strip())) or int(parts[1]) == int(parts[3]):
        return None
    return Habit.DAY_FIRST if int(parts[1]) > 12 else Habit.MONTH_FIRST if int(parts[3]) > 12 else Habit.DOUBTFUL


def settled(cell: str, habit: Habit) -> str | float | None:
    """A doubtful cell in a form that reads one way, given its column's habit. Any other cell is left as it is."""
    given = cell.strip()
    if habit in (Habit.DECIMAL_COMMA, Habit.DECIMAL_POINT):
        mark = "." if habit is Habit.DECIMAL_COMMA else ""
        return number(given.replace(",", mark)) if number_habit(cell) is Habit.DOUBTFUL else cell
    if date_habit(cell) is not Habit.DOUBTFUL or not (parts := _YEAR_LAST.match(given)):
        return cell
    day, month = (parts[1], parts[3]) if habit is Habit.DAY_FIRST else (parts[3], parts[1])
    return f"{_year(parts[4])}-{month:0>2}-{day:0>2}{given[parts.end() :]}"


def text(cell: Any) -> str | None:
    """Text exactly as given; another JSON value as JSON."""
    if isinstance(cell, str):
        return cell if cell and not cell.isspace() else None
    return None if cell is None else json.dumps(cell, ensure_ascii=False)


def key(cell: Any) -> str | None:
    """A name or label, without outer spaces. JSON's 7.0 is `7`, as pandas writes a column of ids that has gaps."""
    if isinstance(cell, str):
        return cell.strip() or None
    return text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def composed(name: str) -> str:
    """Normalise a name's accents.

    macOS, and text copied from a PDF, may store "é" as a letter and an accent. It is the same name.
    """
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    """Normalise a name's accents and letter case, for matching."""
    return composed(name).casefold()


def number(cell: Any) -> float | None:
    """A finite number, with a decimal point or comma, grouped thousands or a per cent sign."""
    if (given := key(cell)) is None:
        return None
    digits = _digits(given)
    if _AMBIGUOUS_NUMBER.fullmatch(digits):
        raise Invalid(f"{given!r} is ambiguous; write {digits.replace(',', '')} or {digits.replace(',', '.')}")
    if not _PLAIN_NUMBER.fullmatch(digits):
        if not (grouped := _GROUPED_NUMBER.fullmatch(digits)):
            raise Invalid(f"{_shown(given)} is not a number")
        digits = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    value = float(digits.replace(",", "."))
    if not math.isfinite(value):
        raise Invalid(f"{_shown(given)} is too large a number")
    return value / 100 if given.endswith("%") else value


def has_decimal_comma(number: str) -> bool:
    return bool(_DECIMAL_COMMA.fullmatch(number))


def may_group_thousands(number: str) -> bool:
    """Whether a point could group thousands, as in `1.500` from someone who writes decimal commas."""
    return bool(_POINT_BEFORE_THREE.fullmatch(number))


def integer(cell: Any) -> int | None:
    if (value := number(cell)) is None:
        return None
    given = str(cell).strip()
    if may_group_thousands(given):
        raise Invalid(f"{given!r} is ambiguous; write a whole number with no point, such as {given.replace('.', '')}")
    if not value.is_integer():
        raise Invalid(f"{_shown(given)} is not a whole number")
    return int(value)


def boolean(cell: Any) -> bool | None:
    if (given := key(cell)) is None:
        return None
    if given.casefold() not in _BOOLEANS:
        raise Invalid(f"{_shown(given)} is neither yes nor no")
    return _BOOLEANS[given.casefold()]


def moment(cell: Any) -> datetime | None:
    """A date with an optional time, in UTC. One that names no zone is taken to be in UTC."""
    if (given := key(cell)) is None:
        return None
    try:
        try:
            value = datetime.fromisoformat(given)
        except ValueError:
            value = _typed_moment(" ".join(given[:100].upper().split()))
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Invalid(f"{_shown(given)} is not a date; write it like 2025-03-14 or 2025-03-14 09:30") from None


def json_value(cell: Any) -> Any:
    """The value of a cell that holds JSON, such as spans or tags."""
    if not isinstance(cell, str):
        return cell
    if not cell.strip():
        return None
    value = parse_json(cell.strip())
    if cause := unstorable(value):
        raise Invalid(cause)
    return value


def _typed_moment(given: str) -> datetime:
    if _SERIAL_DAY.fullmatch(given):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(given.replace(",", ".")) * 86_400))
    if not (clock := _CLOCK.search(given)):
        return _day(given)
    hour, minute, second, half, zone = clock.groups("")
    if half and int(hour) <= 12:
        hour = str(int(hour) % 12 + (12 if half == "PM" else 0))
    day = _day(given[: clock.start()]).date()
    return datetime.fromisoformat(f"{day}T{hour:0>2}:{minute}{second}{'' if zone.isalpha() else zone}")


def _day(given: str) -> datetime:
    if parts := _YEAR_LAST.fullmatch(given):
        first, second, year = int(parts[1]), int(parts[3]), _year(parts[4])
        if first != second and max(first, second) <= 12:
            either = f"{year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}"
            raise Invalid(f"{given!r} does not say which is the day and which the month; write {either}")
        return datetime(year, min(first, second), max(first, second))
    if short := _SHORT_DAY.fullmatch(given):
        given = f"{short[1]}{_year(short[2])}"
    words = re.sub(r"[\s,./-]+", " ", re.sub(r"(?<=\d)(ST|ND|RD|TH)\b", "", given))
    for pattern in _DAY_FORMATS:
        try:
            return datetime.strptime(words, pattern)
        except ValueError:
            continue
    raise ValueError(given)


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _digits(number: str) -> str:
    return number.translate(_SIGNS).removesuffix("%").rstrip()


def _shown(given: str) -> str:
    return repr(given if len(given) <= 40 else given[:40] + "…")
