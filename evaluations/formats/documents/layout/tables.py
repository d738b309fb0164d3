"""Finds a column's tables, and gives each row its cells: the empty ones, and those that run over several lines."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from evaluations.formats.documents.layout.lines import Line, Run
from evaluations.formats.documents.layout.tokens import Box, Token

# The lines of each of its cells.
Row = list[list[Run]]
Columns = list[tuple[float, float]]


class Text(NamedTuple):
    """Lines that are no table's, and the right edge of their column."""

    lines: list[Line]
    edge: float


def split_blocks(lines: list[Line], rules: Sequence[Box], drawn: Mapping[Token, Row]) -> Iterator[Text | Row]:
    """A column's text and table rows, from the top. `drawn` has the rows that single tokens stand for."""
    edge = max(line.right for line in lines)
    for is_drawn, part in groupby(lines, key=lambda line: any(token in drawn for token in line.tokens)):
        if not is_drawn:
            yield from _split_undrawn(list(part), rules, edge)
            continue
        beside = []
        for line in part:
            yield from (drawn[token] for token in line.tokens if token in drawn)
            if others := [token for token in line.tokens if token not in drawn]:
                beside.append(Line(others))
        yield from _split_undrawn(beside, rules, edge)


def split_band(stacks: Sequence[Sequence[Run]], columns: Columns) -> Iterator[Row]:
    """The rows between two lines of a drawn table: one, unless the table has a line only under a group of rows."""
    filled = [stack for stack in stacks if stack]
    figures = [stack for stack in filled if len(stack) > 1 and not any(run.words >= 1 for run in stack)]
    is_level = all(
        any(abs(run.baseline - stack[0].baseline) < 0.3 * run.size for run in filled[0]) for stack in figures
    )
    if len(filled[0]) < 2 or not figures or not is_level:
        yield [list(stack) for stack in stacks]
        return
    parts: list[Row] = []
    last = None
    placed = ((index, run) for index, stack in enumerate(stacks) for run in stack)
    for index, run in sorted(placed, key=lambda each: each[1].baseline):
        if last is None or run.baseline - last.baseline > 0.5 * run.size:
            parts.append([[] for _ in stacks])
            last = run
        parts[-1][index].append(run)
    yield from _join_parts(parts, columns)


def _split_undrawn(lines: list[Line], rules: Sequence[Box], edge: float) -> Iterator[Text | Row]:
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
        else:
            yield from _join_parts(parts, columns)


def _join_parts(parts: list[Row], columns: Columns) -> Iterator[Row]:
    """Make rows of a table's lines."""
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


def _is_broken_sentence(rest: list[Run], below: Run) -> bool:
    """Whether what seem a row's later cells are a sentence with gaps, as redactions leave, that goes on below."""
    if not rest or rest[-1].text[-1] in ".;" or (below.order < rest[-1].order and not below.tokens[0].estimated):
        return False
    return any(run.words >= 4 or (run.words >= 1 and (run.continues or run.text[0] in ",;)")) for run in rest)


def _continues(row: Row, part: Row, columns: Columns) -> bool:
    """Whether a line holds only the rest of cells that began above it."""
    filled = [(above, below[0], edge) for above, below, (_, edge) in zip(row, part, columns, strict=True) if below]
    last = max(run.baseline for cell in row for run in cell)
    if filled[0][1].baseline - last < 0.8 * filled[0][1].size:
        return True
    if not all(above and _wraps(above[-1], below, edge) for above, below, edge in filled):
        return False
    if not any(part[1:]) and _is_broken_sentence([run for cell in row[1:] for run in cell], part[0][0]):
        return False
    if len(filled) == sum(map(bool, row)):
        return all(below.text[0].islower() and not above[0].continues for above, below, _ in filled)
    return not part[0] or part[0][0].text[0].islower()
