"""JSON and JSON Lines tables. Values keep their types, and a row holds only the keys that it gives."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.tables.table import Row, Table, check_width, column_name, sound_rows
from evaluations.formats.text import parse_json, unstorable

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_OBJECT_ON_EACH_LINE = re.compile(r"\s*\{[^\r\n]*[\r\n]\s*\{")
_RISKY_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


def read_records(content: str, name: str) -> Table:
    """Either format under either suffix, since tools mix them up."""
    if not content or content.isspace():
        raise Invalid(Problem("the file is empty", name))
    if _is_lines(content, name):
        return _table(name, lambda: json_lines(content, name))
    values = _row_list(parse_json(content, name), name)
    return _table(name, lambda: (_checked(value, name, number) for number, value in enumerate(values, 1)))


def json_lines(content: str, name: str) -> Iterator[Row | Problem]:
    """Each line's object, with its keys as they are spelled."""
    for number, match in enumerate(_LINE.finditer(content), 1):
        line = match[1]
        if not line or line.isspace():
            continue
        try:
            value = parse_json(line, name, number)
        except Invalid as error:
            yield from error.problems
            continue
        # Walking every value would take longer than parsing it, and a short plain line cannot be at fault.
        plain = line.count("[") + line.count("{") < limits.NESTING and not _RISKY_ESCAPE.search(line)
        if plain and isinstance(value, dict) and not unstorable(line):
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


def _table(name: str, source: Callable[[], Iterator[Row | Problem]]) -> Table:
    names: dict[str, str] = {}
    for row in sound_rows(source()):
        if not row.cells.keys() <= names.keys():
            check_width(len(names.keys() | row.cells.keys()), name)
            names |= {key: column_name(key) for key in row.cells}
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
            elif any(value is not None and value != "" for value in cells.values()):
                yield Row(row.number, cells)

    return Table(name, columns, lambda: sound_rows(rows()))
