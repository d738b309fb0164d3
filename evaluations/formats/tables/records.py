"""JSON and JSON Lines tables. Values keep their types, and a row holds only the keys that it gives."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.json_stream import LongList, read_json
from evaluations.formats.tables.table import Row, Table, check_width, column_name, valid_rows
from evaluations.formats.text import UNSTORABLE, TextFile, json_lines, parse_json, unstorable

_SECOND_LINE = re.compile(r"[\r\n][^\S\r\n]*(\S)")
_SHAPE = 'a JSON table is a list with one object for each row: [{"case": "1", …}, …]'
_RISKY_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


def read_records(text: TextFile) -> Table:
    """Read JSON or JSON Lines under either suffix, since tools mix them up."""
    name = text.name
    if not (start := next((piece for piece in text.pieces() if not piece.isspace()), "")):
        raise Invalid(Problem("the file is empty", name))
    if _is_lines(text, start):
        return _table(name, _parsed_lines(text), lambda: _checked_lines(text))
    values = _row_list(text)
    return _table(name, values, lambda: (_checked(value, name, number) for number, value in enumerate(values, 1)))


def _parsed_lines(text: TextFile) -> Iterator[Any]:
    """A quick pass to find the columns. Faults are named when the rows are read."""
    parse = json.JSONDecoder().raw_decode
    for _, line in json_lines(text):
        try:
            yield parse(line)[0]
        except (ValueError, RecursionError):
            yield None


def _checked_lines(text: TextFile) -> Iterator[Row | Problem]:
    # Walking every value would take longer than parsing it, and a short plain line cannot be at fault.
    name = text.name
    for number, line in json_lines(text):
        is_risky = ("\\u" in line and _RISKY_ESCAPE.search(line)) or (not line.isascii() and UNSTORABLE.search(line))
        try:
            value = parse_json(line, name, number)
        except Invalid as error:
            yield from error.problems
            continue
        is_small = len(line) < limits.TEXT_LENGTH and line.count("[") + line.count("{") < limits.NESTING
        if is_small and isinstance(value, dict) and not is_risky:
            yield Row(number, value)
        else:
            yield _checked(value, name, number)


def _is_lines(text: TextFile, start: str) -> bool:
    if not text.name.lower().endswith(".json"):
        return not re.match(r"\s*\[\s*\{", start)
    if not start.lstrip().startswith("{"):
        return False
    # The first line may be the whole file, so only the end of each piece is carried on.
    seen = ""
    for piece in text.pieces():
        seen = (seen[-100:] + piece).lstrip()
        if found := _SECOND_LINE.search(seen):
            return found[1] == "{" and not seen[: found.start()].rstrip().endswith("[")
    return False


def _row_list(text: TextFile) -> Iterable[Any]:
    value = read_json(text.open, text.name)
    if isinstance(value, list | LongList):
        return value
    if isinstance(value, dict):
        lists = [part for part in value.values() if isinstance(part, list | LongList)]
        tables = [part for part in lists if isinstance(next(iter(part), None), dict)]
        if len(tables) == 1:
            return tables[0]
        if not tables and not all(isinstance(part, dict | list | LongList) for part in value.values()):
            return [read_json(text.open, text.name, value.keys())]
        if _holds_records_by_key(value):
            return [{"id" if "id" not in part else "key": key, **part} for key, part in value.items()]
    raise Invalid(Problem(_SHAPE, text.name))


def _holds_records_by_key(value: dict[str, Any]) -> bool:
    """Whether an object has a record under each id. pandas writes one with each column under its name instead."""
    parts = list(value.values())
    if not parts or not all(isinstance(part, dict) and part for part in parts):
        return False
    return not any(key.isdigit() for key in parts[0]) and all(part.keys() & parts[0].keys() for part in parts)


def _checked(value: Any, name: str, number: int) -> Row | Problem:
    cause = unstorable(value) if isinstance(value, dict) else 'a row must be a JSON object, such as {"case": "1"}'
    return Problem(cause, name, number) if cause else Row(number, value)


def _table(name: str, values: Iterable[Any], source: Callable[[], Iterator[Row | Problem]]) -> Table:
    names: dict[str, str] = {}
    for value in values:
        if not isinstance(value, dict):
            # The file is bad: reading it through names every fault.
            deque(valid_rows(source()), maxlen=0)
        elif not value.keys() <= names.keys():
            check_width(len(names.keys() | value.keys()), name)
            names |= {key: column_name(key) for key in value}
    if cause := unstorable(list(names)):
        raise Invalid(Problem(cause, name))
    columns: dict[str, str] = {}
    for spelling, column in names.items():
        columns.setdefault(column, spelling.strip())
    is_normal = all(spelling == column for spelling, column in names.items())

    def rows() -> Iterator[Row | Problem]:
        for row in valid_rows(source()):
            cells = row.cells if is_normal else {names[key]: value for key, value in row.cells.items()}
            if len(cells) < len(row.cells):
                first, second = next((a, b) for a in row.cells for b in row.cells if a != b and names[a] == names[b])
                yield Problem(f"{first!r} and {second!r} name the same column; rename one", name, row.number)
            elif any(cells.values()) or any(value is not None and value != "" for value in cells.values()):
                yield row if is_normal else Row(row.number, cells)

    return Table(name, columns, lambda: valid_rows(rows()))
