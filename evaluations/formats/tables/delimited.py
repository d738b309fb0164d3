"""CSV and TSV, whichever separator they use."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.tables.grid import Record, find_header, grid_table, top_rows
from evaluations.formats.tables.table import Table
from evaluations.formats.text import TextFile

csv.field_size_limit(limits.TEXT_LENGTH)

_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*+" *')


@dataclass(frozen=True)
class _Source:
    text: TextFile
    # The length of the line that declares the separator, if there is one.
    start: int
    separator: str
    padded: bool = False
    # Its quotes are text like any other, as many programs write TSV.
    plain: bool = False

    def records(self, *, strict: bool = True) -> Iterator[Record | Problem]:
        number, length, separators, line = 1, 0, 0, ""

        def lines() -> Iterator[str]:
            nonlocal length, separators, line
            while more := file.readline(limits.ROW_LENGTH + 1):
                line = more
                length += len(line)
                if length > limits.ROW_VALUES:
                    separators += line.count(self.separator)
                    if length > limits.ROW_LENGTH or separators > limits.ROW_VALUES:
                        raise csv.Error(limits.ROW_TOO_LONG)
                yield line

        with self.text.open() as file:
            file.read(self.start)
            reader = csv.reader(
                lines(),
                delimiter=self.separator,
                strict=strict,
                skipinitialspace=self.padded,
                quoting=csv.QUOTE_NONE if self.plain else csv.QUOTE_MINIMAL,
            )
            while True:
                try:
                    for cells in reader:
                        yield number, cells
                        number, length, separators = number + 1, 0, 0
                    return
                except csv.Error as error:
                    problem = Problem(_explain(error), self.text.name, number)
                    if length > len(line) or "expected after" not in str(error):
                        # Where the next row starts is unknown, so anything further would be noise.
                        yield problem
                        return
                    typed = self._split_typed(line)
                    yield problem if typed is None else (number, typed)
                    number, length, separators = number + 1, 0, 0

    def _split_typed(self, line: str) -> list[str] | None:
        """The cells of a line in which one only starts with a quotation, as in `"Closed" is on the sign`.

        None if the quotes leave any doubt about where a cell ends.
        """
        mark, cells = re.escape(self.separator), []
        pattern = rf'{" *+" if self.padded else ""}(?:"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}'
        for found in re.finditer(pattern, line.rstrip("\r\n") + self.separator):
            quoted, bare = found.groups()
            if bare and bare.startswith('"') and (bare.count('"') % 2 or bare.rstrip().endswith('"')):
                return None
            cells.append(quoted.replace('""', '"') if bare is None else bare)
        return cells

    def top(self) -> list[Record]:
        return top_rows(record for record in self.records(strict=False) if not isinstance(record, Problem))


def read_delimited(text: TextFile, known: frozenset[str]) -> Table:
    declared = _SEPARATOR_LINE.match(next(text.pieces(), ""))
    start, separators = (declared.end(), declared[1]) if declared else (0, ",;\t|")
    sources = [_Source(text, start, separator) for separator in separators]
    source = max(sources, key=lambda source: _fit(source.top(), known))
    if _is_padded(source.top(), known):
        source = replace(source, padded=True)
    if source.separator == "\t" and _has_plain_quotes(replace(source, plain=True), known):
        source = replace(source, plain=True)
    header = find_header(source.top(), known)
    if header is None and (problems := [each for each in source.records() if isinstance(each, Problem)]):
        raise Invalid(problems)
    return grid_table(text.name, header, source.records)


def _fit(top: list[Record], known: frozenset[str]) -> tuple[int, int, int]:
    """Score a separator by the top rows that it gives.

    The right separator shows known names, then rows as wide as their header.
    """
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


def _has_plain_quotes(source: _Source, known: frozenset[str]) -> bool:
    """Whether each line is a whole row by itself, while some cell opens with a quote that does not enclose it.

    A quoted cell that holds a tab or a line break makes lines of other widths, or lines that start with an indent.
    """
    if not any('"' in piece for piece in source.text.pieces()) or not (header := find_header(source.top(), known)):
        return False
    is_open = has_stray = False
    for record in source.records():
        if isinstance(record, Problem):
            return False
        number, cells = record
        if number < header.number or not any(cells):
            continue
        if len(cells) != len(header.cells) or (is_open and not cells[0]):
            return False
        strays = [cell for cell in cells if cell.startswith('"') and not _QUOTED.fullmatch(cell)]
        has_stray |= bool(strays)
        is_open = any(cell.count('"') % 2 for cell in strays)
    return has_stray and len(header.cells) > 1


def _explain(error: csv.Error) -> str:
    if str(error) == limits.ROW_TOO_LONG:
        return limits.ROW_TOO_LONG
    if "field limit" in str(error):
        return f"a cell is longer than the limit of {limits.TEXT_LENGTH:,} characters, or a quote is never closed"
    if "end of data" in str(error):
        return 'a quote (") opens in this row and is never closed'
    return 'a quote (") that opens in this row is not closed at the end of its cell; write "" for a quote inside text'
