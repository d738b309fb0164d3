"""What CSV files and worksheets share: a header somewhere near the top, and rows of text under it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from statistics import median_low

from evaluations.errors import Invalid, Problem
from evaluations.formats.sizes import batches_by_size
from evaluations.formats.tables.table import Row, Table, check_width, column_name, valid_rows
from evaluations.formats.text import unstorable

Record = tuple[int, list[str]]

HEADER_SEARCH_ROWS = 50


@dataclass(frozen=True)
class Header:
    number: int
    cells: list[str]
    # Those of its names that the caller knows.
    known_names: frozenset[str] = frozenset()

    @property
    def known(self) -> int:
        return len(self.known_names)


@dataclass(frozen=True, kw_only=True)
class Grid(Table):
    """A table from a sheet, which can also be read as if it had no header."""

    header: Header
    records: Callable[[], Iterator[Record | Problem]]

    def without_header(self) -> Table:
        """The same sheet with its header as the first row, and columns named by their places."""
        width = max(len(self.columns), len(self.header.cells))
        check_width(width, self.name)
        places = Header(self.header.number - 1, [f"Column {place}" for place in range(1, width + 1)])
        read = grid_table(self.name, places, self.records)
        return replace(self, columns=read.columns, rows=read.rows)


def count_filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def top_rows(records: Iterable[Record]) -> list[Record]:
    """The first rows that are not blank, among which to look for the header."""
    return next(batches_by_size((record for record in records if "".join(record[1]).strip()), HEADER_SEARCH_ROWS), [])


def find_header(top: Sequence[Record], known: frozenset[str]) -> Header | None:
    """The row with most known names or, failing that, the first that is as full as a usual row.

    One known name does not outweigh position, since `model` or `text` can be a value too.
    """
    rows = [
        Header(number, cells, known & {column_name(cell) for cell in cells if len(cell) < 100})
        for number, cells in top
        if count_filled(cells)
    ]
    if not rows:
        return None
    best = max(rows, key=lambda row: row.known)
    if best.known > 1:
        place = rows.index(best)
        return _with_groups(best, rows[place - 1]) if place else best
    widths = [count_filled(row.cells) for row in rows]
    usual = median_low([width for width in widths if width > 1] or [1])
    # A header may leave one cell empty, above an index column.
    return next(
        row for row, width in zip(rows, widths, strict=True) if width >= min(usual, max(usual - 1, 2)) or row.known
    )


def _with_groups(header: Header, above: Header) -> Header:
    """Where a header repeats its names under groups in the row above it, put each group's name before them."""
    names, cells, group = Counter(map(column_name, header.cells)), [], ""
    for cell, over in zip(header.cells, chain(above.cells, repeat("")), strict=False):
        group = over.strip() or group
        cells.append(f"{group} {cell.strip()}" if group and cell.strip() and names[column_name(cell)] > 1 else cell)
    named = [name for cell in cells if (name := column_name(cell))]
    is_settled = above.number + 1 == header.number and count_filled(above.cells) > 1 and len(set(named)) == len(named)
    return replace(header, cells=cells) if is_settled else header


def grid_table(
    name: str, header: Header | None, records: Callable[[], Iterator[Record | Problem]], notes: Sequence[str] = ()
) -> Table:
    if header is None:
        raise Invalid(Problem("the file is empty", name))
    columns = _columns(name, header)

    def rows() -> Iterator[Row]:
        return valid_rows(_rows(name, header, list(columns), records()))

    return Grid(name, columns, rows, tuple(notes), header=header, records=records)


def _columns(name: str, header: Header) -> dict[str, str]:
    width = max(place for place, cell in enumerate(header.cells, 1) if cell.strip())
    check_width(width, name)
    if cause := unstorable(header.cells):
        raise Invalid(Problem(cause, name, header.number))
    columns: dict[str, str] = {}
    for place, cell in enumerate(header.cells[:width], 1):
        spelling = cell.strip() if column_name(cell) else f"Column {place}"
        column = column_name(spelling)
        if column in columns and column not in header.known_names:
            # A form repeats a question's wording for each thing that it asks about.
            spelling = f"{spelling} (column {place})"
            column = column_name(spelling)
        if column in columns:
            cause = f"columns {list(columns).index(column) + 1} and {place} are both named {spelling!r}; rename one"
            raise Invalid(Problem(cause, name, header.number))
        columns[column] = spelling
    return columns


def _rows(
    name: str, header: Header, columns: list[str], records: Iterator[Record | Problem]
) -> Iterator[Row | Problem]:
    width = len(columns)
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        number, cells = record
        joined = "".join(cells)
        # The header comes again where two files were pasted together.
        if number <= header.number or not joined or joined.isspace() or cells == header.cells:
            continue
        if unstorable(joined) and (cause := unstorable(cells)):
            yield Problem(cause, name, number)
        elif len(cells) < width:
            cause = f"the header has {width} columns but this row has only {len(cells)}"
            yield Problem(f"{cause}; add the missing cells, or put quotes around text with a line break", name, number)
        elif len(cells) > width and count_filled(cells[width:]):
            cause = f"the header has {width} columns but this row has a value beyond them"
            yield Problem(f"{cause}; name that column, or put quotes around text with a separator", name, number)
        else:
            yield Row(number, dict(zip(columns, cells, strict=False)))
