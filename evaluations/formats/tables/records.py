"""JSON and JSON Lines tables. Values keep their types, and a row holds only the keys that it gives."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.tables.table import Row, Table, check_width, column_name, sound_rows
from evaluations.formats.text import UNSTORABLE, parse_json, unstorable

_OBJECT_ON_EACH_LINE = re.compile(r"\s*\{[^\r\n]*[\r\n]\s*\{")
_RISKY_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


def read_records(content: str, name: str) -> Table:
    """Either format under either suffix, since tools mix them up."""
    if not content or content.isspace():
        raise Invalid(Problem("the file is empty", name))
    if _is_lines(content, name):
        content = content if "\n" in content else content.replace("\r", "\n")
        return _table(name, _parsed_lines(content), lambda: _checked_lines(content, name))
    values = _row_list(parse_json(content, name), name)
    return _table(name, values, lambda: (_checked(value, name, number) for number, value in enumerate(values, 1)))


def _lines(content: str) -> Iterator[tuple[int, str]]:
    """Split at line feeds alone: U+2028 and its like are text inside a JSON string."""
    start, number = 0, 1
    while start < len(content):
        if (end := content.find("\n", start)) < 0:
            end = len(content)
        if line := content[start:end].strip():
            yield number, line
        start, number = end + 1, number + 1


def _parsed_lines(content: str) -> Iterator[Any]:
    """A quick pass to find the columns. Faults are named when the rows are read."""
    parse = json.JSONDecoder().raw_decode
    for _, line in _lines(content):
        try:
            yield parse(line)[0]
        except (ValueError, RecursionError):
            yield None


def _checked_lines(content: str, name: str) -> Iterator[Row | Problem]:
    # Walking every value would take longer than parsing it, and a short plain line cannot be at fault.
    is_risky = bool(_RISKY_ESCAPE.search(content) or UNSTORABLE.search(content))
    for number, line in _lines(content):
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


def _is_lines(content: str, name: str) -> bool:
    if name.lower().endswith(".json"):
        return bool(_OBJECT_ON_EACH_LINE.match(content)) and not re.match(r"[^\r\n]*\[\s*[\r\n]", content)
    return not re.match(r"\s*\[\s*\{", content)


def _row_list(value: Any, name: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        lists = [part for part in value.values() if isinstance(part, list) and part and isinstance(part[0], dict)]
        if len(lists) == 1:
            return lists[0]
        if not lists and not all(isinstance(part, dict | list) for part in value.values()):
            return [value]
    raise Invalid(Problem('a JSON table is a list with one object for each row: [{"case": "1", …}, …]', name))


def _checked(value: Any, name: str, number: int) -> Row | Problem:
    cause = unstorable(value) if isinstance(value, dict) else 'a row must be a JSON object, such as {"case": "1"}'
    return Problem(cause, name, number) if cause else Row(number, value)


def _table(name: str, values: Iterable[Any], source: Callable[[], Iterator[Row | Problem]]) -> Table:
    names: dict[str, str] = {}
    for value in values:
        if not isinstance(value, dict):
            # The file is bad: reading it through names every fault.
            deque(sound_rows(source()), maxlen=0)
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
        for row in sound_rows(source()):
            cells = row.cells if is_normal else {names[key]: value for key, value in row.cells.items()}
            if len(cells) < len(row.cells):
                first, second = next((a, b) for a in row.cells for b in row.cells if a != b and names[a] == names[b])
                yield Problem(f"{first!r} and {second!r} name the same column; rename one", name, row.number)
            elif any(cells.values()) or any(value is not None and value != "" for value in cells.values()):
                yield Row(row.number, cells)

    return Table(name, columns, lambda: sound_rows(rows()))
