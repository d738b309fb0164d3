"""CSV and TSV, whichever of the three separators they use."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from evaluations.errors import Problem
from evaluations.formats import limits
from evaluations.formats.tables.grid import HEADER_SEARCH_ROWS, Record, find_header, grid_table
from evaluations.formats.tables.table import Table

csv.field_size_limit(limits.TEXT_LENGTH)

_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class _Source:
    name: str
    data: bytes
    """UTF-8, since one emoji makes a whole Python string take four bytes a character."""
    separator: str
    padded: bool = False

    def records(self, *, strict: bool = True) -> Iterator[Record | Problem]:
        lines = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", "surrogatepass", newline="")
        reader = csv.reader(lines, delimiter=self.separator, strict=strict, skipinitialspace=self.padded)
        number = 0
        while True:
            number += 1
            try:
                yield number, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                # Where the next row starts is unknown, so anything further would be noise.
                yield Problem(_explain(error), self.name, number)
                return

    def top(self) -> list[Record]:
        records = (record for record in self.records(strict=False) if not isinstance(record, Problem))
        return list(islice((record for record in records if "".join(record[1]).strip()), HEADER_SEARCH_ROWS))


def read_delimited(content: str, name: str, known: frozenset[str]) -> Table:
    declared = _SEPARATOR_LINE.match(content)
    data = content[declared.end() if declared else 0 :].encode("utf-8", "surrogatepass")
    sources = [_Source(name, data, separator) for separator in (declared[1] if declared else ",;\t")]
    source = max(sources, key=lambda source: _fit(source.top(), known))
    if _is_padded(source.top(), known):
        source = replace(source, padded=True)
    return grid_table(name, find_header(source.top(), known), source.records)


def _fit(top: list[Record], known: frozenset[str]) -> tuple[int, int, int]:
    """The right separator shows known names, then rows as wide as their header."""
    header = find_header(top, known)
    if header is None:
        return 0, 0, 0
    width = len(header.cells)
    matching = sum(len(cells) == width for number, cells in top if number >= header.number)
    return header.known, matching if width > 1 else 0, width


def _is_padded(top: list[Record], known: frozenset[str]) -> bool:
    """Whether the file was typed with a space after every separator, which is then no part of a cell."""
    header = find_header(top, known)
    if header is None or not all(cell.startswith(" ") for cell in header.cells[1:]):
        return False
    # Not all of them, since the space is often left out before a quote.
    spaced = [cell.startswith(" ") for number, cells in top if number > header.number for cell in cells[1:] if cell]
    return 2 * sum(spaced) > len(spaced)


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is longer than the limit of {limits.TEXT_LENGTH:,} characters, or a quote is never closed"
    if "end of data" in str(error):
        return 'a quote (") opens in this row and is never closed'
    return 'a quote (") that opens in this row is not closed at the end of its cell; write "" for a quote inside text'
