"""The one shape that every kind of table file is read into."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits


class Row(NamedTuple):
    """One row of a table.

    `number` is the row in a spreadsheet, the line in JSON Lines, or the place in a JSON list, from 1.
    """

    number: int
    cells: dict[str, Any]


@dataclass(frozen=True)
class Table:
    """A table that is open for reading.

    `columns` maps each normalised name to its spelling in the file, in the file's order.

    `rows()` streams from the start each time that it is called. It leaves out rows that it cannot read and raises
    `Invalid` for all of them at the end, so nothing may be made visible until it is exhausted.
    """

    name: str
    columns: dict[str, str]
    rows: Callable[[], Iterator[Row]]
    notes: tuple[str, ...] = ()
    # The encoding that it was read in, as people know it. Empty for a workbook or Parquet.
    encoding: str = ""


def column_name(spelling: str) -> str:
    """Normalise a header, so that `Other tool`, ` OTHER-TOOL ` and `other_tool` are one column."""
    plain = unicodedata.normalize("NFKC", spelling).replace("\u200b", "").replace("\ufeff", "").strip().strip('"')
    return re.sub(r"[\s_-]+", "_", plain.strip().casefold())


def valid_rows(rows: Iterable[Row | Problem]) -> Iterator[Row]:
    """Pass the rows on, then raise the problems together."""
    problems = []
    for row in rows:
        if isinstance(row, Row):
            yield row
            continue
        problems.append(row)
        if len(problems) == limits.PROBLEMS:
            problems.append(Problem("the rest of the file was not checked", row.file))
            break
    if problems:
        raise Invalid(problems)


def check_width(count: int, name: str) -> None:
    if count > limits.COLUMNS:
        raise Invalid(Problem(f"there are more columns than the limit of {limits.COLUMNS:,}", name))
