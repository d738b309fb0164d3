"""Finds a column's tables, and gives each row its cells: the empty ones, and those that run over several lines."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from evaluations.formats.documents.layout.lines import Line, Run
from evaluations.formats.documents.layout.tokens import Box

# The lines of each of its cells.
Row = list[list[Run]]
Columns = list[tuple[float, float]]


class Text(NamedTuple):
    """Lines that are no table's, and the right edge of their column."""

    lines: list[Line]
    edge: float


def split_blocks(lines: list[Line], rules: Sequence[Box]) -> Iterator[Text | Row]:
    edge = max(line.right for line in lines)
    start = index = 0
    while index < len(lines):
        if len(lines[index].cells) == 1:
            index += 1
            continue
        if start < index:
            yield Text(lines[start:index], edge)
        table, columns = _take_table(lines, index)
        rows = list(_rows(table, columns, rules))
        index += len(table)
        # Short lines under a table start the text after it.
        while len(rows) > 1 and not any(rows[-1][1:]) and all(cell in table for cell in rows[-1][0]):
            index -= len(rows.pop()[0])
        yield from rows
        start = index
    if start < index:
        yield Text(lines[start:], edge)


def _take_table(lines: list[Line], start: int) -> tuple[list[Line], Columns]:
    """The lines from `start` on that keep to the same columns."""
    table, columns = [lines[start]], _merge([], lines[start])
    for last, line in pairwise(lines[start:]):
        merged = _merge(columns, line)
        reach = (3.2 if len(line.cells) > 1 else 2.2) * last.size
        if line.baseline - last.baseline > reach or len(merged) < max(len(columns), len(line.cells)):
            break
        if len(line.cells) == 1 and len(merged) > len(columns):
            break
        table.append(line)
        columns = merged
    return table, _under_headings(columns, table[0])


def _under_headings(columns: Columns, first: Line) -> Columns:
    """Give a column that has no heading to the one before it: its cells are only set further to the right."""
    if len(first.cells) < 3:
        return columns
    kept = columns[:1]
    for left, right in columns[1:]:
        if any(left <= cell.left <= right for cell in first.cells):
            kept.append((left, right))
        else:
            kept[-1] = kept[-1][0], right
    return kept


def _merge(columns: Columns, line: Line) -> Columns:
    merged: Columns = []
    for left, right in sorted([*columns, *((cell.left, cell.right) for cell in line.cells)]):
        if merged and left <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _rows(table: list[Line], columns: Columns, rules: Sequence[Box]) -> Iterator[Row]:
    # A line of the table reaches past its text, unlike one that underlines or strikes it.
    borders = [rule.top for rule in rules if rule.left < columns[0][0] - 1 and rule.right > columns[0][1]]
    bands = [[table[0]]]
    for last, line in pairwise(table):
        if any(last.baseline < height < line.baseline - 0.5 * line.size for height in borders):
            bands.append([])
        bands[-1].append(line)
    for band in bands:
        parts = [_cells(line, columns) for line in band]
        whole = [[run for part in parts for run in part[index]] for index in range(len(columns))]
        wraps = all(_wraps(*pair, columns[index][1]) for index, cell in enumerate(whole) for pair in pairwise(cell))
        if len(bands) > 1 and wraps and any(len(cell) == 1 for cell in whole):
            yield whole
            continue
        row = parts[0]
        for part in parts[1:]:
            if _continues(row, part, columns):
                row = [above + below for above, below in zip(row, part, strict=True)]
            else:
                yield row
                row = part
        yield row


def _cells(line: Line, columns: Columns) -> Row:
    row: Row = [[] for _ in columns]
    for cell in line.cells:
        row[bisect_right([left for left, _ in columns], cell.left) - 1].append(cell)
    return row


def _wraps(above: Run, below: Run, edge: float) -> bool:
    is_phrase = above.words >= 2 or above.text.endswith("-") or (above.words >= 1 and below.continues)
    is_close = 0 < below.baseline - above.baseline < 1.55 * above.size
    return is_phrase and is_close and not above.has_room(below, edge)


def _continues(row: Row, part: Row, columns: Columns) -> bool:
    """Whether a line holds only the rest of cells that began above it."""
    filled = [(above, below[0], edge) for above, below, (_, edge) in zip(row, part, columns, strict=True) if below]
    last = max(run.baseline for cell in row for run in cell)
    if filled[0][1].baseline - last < 0.8 * filled[0][1].size:
        return True
    if not all(above and _wraps(above[-1], below, edge) for above, below, edge in filled):
        return False
    if len(filled) == sum(map(bool, row)):
        return all(below.text[0].islower() and not above[0].continues for above, below, _ in filled)
    return not part[0] or part[0][0].text[0].islower()
