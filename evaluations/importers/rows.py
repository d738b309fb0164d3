"""Reads one row's cells. A bad cell is recorded and reading goes on, so that a row's faults are all found."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells, limits
from evaluations.importers.problems import Problems
from evaluations.importers.sources import TABLES
from evaluations.schemes.questions import fold
from evaluations.schemes.validation import validated
from evaluations.studies.tool_versions import plain_name

T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

# PostgreSQL cannot index an entry of more than 2,700 bytes, and some indexes hold two keys.
KEY_LENGTH = 300
# How R, Python, databases and people write that there is no error.
_NO_ERROR = frozenset(["na", "n/a", "nan", "none", "null", "no", "false", "0", "-", "{}", "[]"])
# How an export's `quotes` begin. They follow from the spans, so an import does not keep them.
_EXPORTED_QUOTES = re.compile(r"""\[\s*(\]|\{\s*["'](text|page)["'])""")


class Row:
    __slots__ = ("_problems", "cells", "file", "number", "sound")

    def __init__(self, file: str, number: int, values: Mapping[str, Any], problems: Problems) -> None:
        self.file, self.number, self.cells, self._problems = file, number, values, problems
        self.sound = True

    def refuse(self, column: str, cause: str) -> None:
        self.sound = False
        self._problems.add(Problem(cause, self.file, self.number, column))

    def has(self, column: str) -> bool:
        return column in self.cells and cells.key(self.cells[column]) is not None

    def read(self, column: str, reader: Callable[[Any], T | None]) -> T | None:
        """What `reader` makes of a cell; None if it is empty or bad."""
        if (cell := self.cells.get(column)) is None:
            return None
        try:
            return reader(cell)
        except (Invalid, ValueError) as error:
            self.refuse(column, str(error))
            return None

    def key(self, column: str, longest: int = KEY_LENGTH) -> str:
        if (cell := self.cells.get(column)) is None:
            return ""
        value = cells.key(cell) or ""
        if len(value) > longest:
            self.refuse(column, f"it is longer than the limit of {longest} characters")
        return value

    def need(self, column: str, longest: int = KEY_LENGTH) -> str:
        if not (value := self.key(column, longest)):
            self.refuse(column, "it is empty")
        return value

    def run(self, column: str) -> str:
        """Read a run's name, which is 1 unless given.

        A column of whole numbers with gaps is often saved as 1.0, 2.0.
        """
        given = self.key(column) or "1"
        return given[:-2] if given.endswith(".0") and given[:-2].isdigit() else given

    def text(self, column: str) -> str:
        if (cell := self.cells.get(column)) is None:
            return ""
        value = cells.text(cell) or ""
        if len(value) > limits.TEXT_LENGTH:
            self.refuse(column, f"it is longer than the limit of {limits.TEXT_LENGTH:,} characters")
        return value

    def error(self, result: str) -> str:
        """Why the run failed. `NA` beside a `result` would otherwise make a failure of every run that went well."""
        error = self.text("error")
        return "" if error and error.strip().casefold() in _NO_ERROR and self.has(result) else error

    def one_of(self, column: str, choices: Collection[str]) -> str:
        given = self.key(column) if column in self.cells else ""
        if not given or given in choices:
            return given
        if (value := fold(given.replace("-", " "))) in choices:
            return value
        self.refuse(column, f'"{given}" is not one of {", ".join(choices)}')
        return ""

    def need_one_of(self, column: str, choices: Collection[str]) -> str:
        return self.need(column) and self.one_of(column, choices)

    def flag(self, column: str) -> bool:
        return bool(self.read(column, cells.boolean))

    def shaped(self, shape: type[Shape]) -> Shape | None:
        """The whole row as a pydantic model, or None if it does not fit."""
        try:
            return validated(shape, {column: cell for column, cell in self.cells.items() if cell is not None})
        except Invalid as error:
            for problem in error.problems:
                self.refuse(problem.field, problem.cause)
            return None

    def amount(self, column: str) -> float | None:
        value = self.read(column, cells.number)
        if value is not None and value < 0:
            self.refuse(column, f"{value:g} is less than 0")
        return value

    def metadata(self, known: frozenset[str]) -> dict[str, Any]:
        if known.issuperset(self.cells):
            return {}
        if "quotes" in self.cells and _EXPORTED_QUOTES.match(cells.key(self.cells["quotes"]) or ""):
            known |= {"quotes"}
        kept = {}
        for name, cell in self.cells.items():
            if name not in known and (value := cell.strip() if isinstance(cell, str) else cell) not in (None, ""):
                kept[name] = value
        return kept


class Spellings:
    """Refuses a split, tool or model in two letter cases or widths, which would silently count as two."""

    def __init__(self, column: str, stored: Iterable[str]) -> None:
        self._column = column
        self._first = {plain_name(name): name for name in stored}
        self._right: set[str] = set()

    def check(self, row: Row, name: str) -> str:
        if name in self._right:
            return name
        first = self._first.setdefault(plain_name(name), name)
        self._right.add(first)
        if first != name and cells.composed(first) != cells.composed(name):
            row.refuse(self._column, f'"{name}" is spelled "{first}" elsewhere; use one spelling')
            return name
        return first


class DecimalMarks:
    """Refuses numbers that a file's decimal marks make ambiguous.

    `1.500` is one and a half, but in a file that has decimal commas it may well be fifteen hundred.
    """

    def __init__(self, table: str) -> None:
        own = TABLES[table].names if table in TABLES else ()
        self._columns: list[str] = [column for column in ("seconds", "cost", "confidence") if column in own]
        self._comma = ""
        self._doubtful: list[tuple[Row, str]] = []

    def check(self, rows: Iterable[Row]) -> None:
        for row in rows:
            for column in self._columns:
                if not isinstance(cell := row.cells.get(column), str):
                    continue
                if "," in cell and not self._comma and cells.has_decimal_comma(cell.strip()):
                    self._comma = f"row {row.number} has a decimal comma ({cell.strip()})"
                elif len(self._doubtful) < limits.PROBLEMS and cells.may_group_thousands(cell.strip()):
                    self._doubtful.append((row, column))
        while self._comma and self._doubtful:
            row, column = self._doubtful.pop()
            given = row.key(column)
            fix = f"write {given.replace('.', '')}, or use decimal points throughout"
            row.refuse(column, f"{given!r} is ambiguous, since {self._comma}; {fix}")
