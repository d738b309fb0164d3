"""Tables whose cells are drawn, so that their lines say which words belong together."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from evaluations.formats.documents.layout.lines import Line, join_lines, join_runs
from evaluations.formats.documents.layout.tables import Row, split_band
from evaluations.formats.documents.layout.tokens import Box, Token

# In points: how far apart lines may be and still meet.
_NEAR = 2.5
_MOST_LINES = 400


class _Stroke(NamedTuple):
    """A straight line: where it lies, and where it starts and ends along its length."""

    place: float
    start: float
    end: float

    def spans(self, point: float) -> bool:
        return self.start - _NEAR <= point <= self.end + _NEAR


def take_grids(tokens: list[Token], strokes: Sequence[Box]) -> tuple[list[Token], dict[Token, Row]]:
    """Put one token in place of each row of a drawn table. Gives all tokens, and the row that each of those is."""
    level = [box for box in strokes if box.right - box.left > box.bottom - box.top]
    across = _joined(_Stroke((box.top + box.bottom) / 2, box.left, box.right) for box in level)
    upright = [box for box in strokes if box.right - box.left < box.bottom - box.top]
    down = _joined(_Stroke((box.left + box.right) / 2, box.top, box.bottom) for box in upright)
    rows: dict[Token, Row] = {}
    for own_across, own_down in _grids(across, down) if max(len(across), len(down)) < _MOST_LINES else ():
        left, right = min(each.start for each in own_across), max(each.end for each in own_across)
        top, bottom = own_across[0].place, own_across[-1].place
        inside = [each for each in tokens if left < each.middle < right and top < _height(each) < bottom]
        inside = [each for each in inside if each not in rows]
        walls = _distinct(each.place for each in own_down if left + 2 * _NEAR < each.place < right - 2 * _NEAR)
        found = list(_read_rows(inside, own_across, own_down, [left, *walls, right])) if walls and inside else []
        if len(found) > 1:
            taken = set(inside)
            tokens = [each for each in tokens if each not in taken]
            for row in found:
                first = min((run for cell in row for run in cell), key=attrgetter("baseline"))
                token = Token("#", first.tokens[0].box, left, right, first.baseline, first.size, order=first.order)
                rows[token] = row
                tokens.append(token)
    return tokens, rows


def _height(token: Token) -> float:
    return token.baseline - 0.3 * token.size


def _distinct(places: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place - kept[-1] > _NEAR:
            kept.append(place)
    return kept


def _joined(strokes: Iterable[_Stroke]) -> list[_Stroke]:
    """Make one line of those that continue each other, as the sides of neighbouring cells do."""
    ordered = sorted(strokes)
    places = _distinct(each.place for each in ordered)
    joined: list[_Stroke] = []
    for place, same in groupby(ordered, key=lambda each: places[bisect_right(places, each.place) - 1]):
        for _, start, end in sorted(same, key=attrgetter("start")):
            if joined and joined[-1].place == place and start <= joined[-1].end + _NEAR:
                joined[-1] = joined[-1]._replace(end=max(end, joined[-1].end))
            else:
                joined.append(_Stroke(place, start, end))
    return [each for each in joined if each.end - each.start > 8]


def _grids(across: list[_Stroke], down: list[_Stroke]) -> Iterator[tuple[list[_Stroke], list[_Stroke]]]:
    """The sets of lines that hang together and have at least two rows."""
    groups: list[tuple[set[_Stroke], set[_Stroke]]] = []
    for wall in down:
        floors, walls = {each for each in across if each.spans(wall.place) and wall.spans(each.place)}, {wall}
        for group in [group for group in groups if group[0] & floors]:
            groups.remove(group)
            floors, walls = floors | group[0], walls | group[1]
        groups.append((floors, walls))
    return ((sorted(floors), sorted(walls)) for floors, walls in groups if len(floors) > 2)


def _read_rows(tokens: list[Token], across: list[_Stroke], down: list[_Stroke], edges: list[float]) -> Iterator[Row]:
    """A cell that spans several rows or columns has its words in the first of them."""
    floors = {place: list(same) for place, same in groupby(across, key=attrgetter("place"))}
    heights = list(floors)
    walls = [[each for each in down if abs(each.place - edge) <= _NEAR] for edge in edges]
    cells: dict[tuple[int, int], list[Token]] = defaultdict(list)
    for token in tokens:
        band, column = bisect_left(heights, _height(token)) - 1, bisect_left(edges, token.middle) - 1
        while column > 0 and not any(each.start < _height(token) < each.end for each in walls[column]):
            column -= 1
        while band > 0 and not any(each.spans(token.middle) for each in floors[heights[band]]):
            band -= 1
        cells[band, column].append(token)
    for band in sorted({band for band, _ in cells}):
        stacks: list[list[Line]] = [
            join_lines(join_runs(cells[band, column])) if (band, column) in cells else []
            for column in range(len(edges) - 1)
        ]
        yield from split_band(stacks, list(pairwise(edges)))
