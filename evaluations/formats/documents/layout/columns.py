"""Tells columns of text, which are read one after the other, from a table's, which are read across."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import mean, median

from evaluations.formats.documents.layout.lines import Line, Run, join_lines
from evaluations.formats.documents.layout.tokens import Box

_MOST_GUTTERS = 12
_DEPTH = 12


def split_columns(runs: list[Run], rules: Sequence[Box], depth: int = 0) -> list[list[Line]]:
    """The parts of a page in reading order, each as lines that are read from the top."""
    if len(runs) > 3 and depth < _DEPTH:
        size = median(run.size for run in runs)
        bands = _bands(runs)
        found = [
            (sum(map(len, bands[first:last])), first, last, low)
            for low, high in _gutters(runs, size)
            for first, last in _stretches(bands, rules, low, high, size)
        ]
        for _, first, last, gutter in sorted(found, reverse=True):
            before, beside, after = (
                [run for band in part for run in band] for part in (bands[:first], bands[first:last], bands[last:])
            )
            left, right = [run for run in beside if run.left < gutter], [run for run in beside if run.left >= gutter]
            if _are_columns(left, right, size):
                left, closing = _split_closing(left, right)
                parts = filter(None, (before, left, right, closing + after))
                return [column for part in parts for column in split_columns(part, rules, depth + 1)]
    return [join_lines(runs)]


def _split_closing(left: list[Run], right: list[Run]) -> tuple[list[Run], list[Run]]:
    """The left column, and the short lines under both columns that the file draws after both."""
    first, last = min(run.order for run in right), max(run.order for run in right)
    late = [run for run in left if run.order > first and not run.tokens[0].added]
    top = min(map(_top, late), default=0)
    column, closing = [run for run in left if run.baseline <= top], [run for run in left if run.baseline > top]
    is_closing = top > max(run.baseline for run in right) and all(run.order > last for run in closing)
    return (column, closing) if late and column and is_closing else (left, [])


def _top(run: Run) -> float:
    return run.baseline - 0.6 * run.size


def _bands(runs: list[Run]) -> list[list[Run]]:
    """The runs between the heights at which nothing is written."""
    bands: list[list[Run]] = []
    bottom = 0.0
    for run in sorted(runs, key=_top):
        if not bands or _top(run) > bottom:
            bands.append([])
            bottom = run.baseline
        bands[-1].append(run)
        bottom = max(bottom, run.baseline)
    return bands


def _gutters(runs: list[Run], size: float) -> Iterator[tuple[float, float]]:
    """The strips before the places at which several runs start, where a gutter might be."""
    margin = min(run.left for run in runs) + 4 * size
    starts = sorted(run.left for run in runs if run.left > margin)
    places = Counter(round(start / size) for start in starts)
    for place, _ in places.most_common(_MOST_GUTTERS):
        near = [start for start in starts if abs(start / size - place) <= 0.8]
        if len(near) > 1:
            edge = near[len(near) // 4]
            yield edge - 0.7 * size, edge - 0.45 * size


def _stretches(
    bands: list[list[Run]], rules: Sequence[Box], low: float, high: float, size: float
) -> Iterator[tuple[int, int]]:
    """The ranges of bands in which neither text nor a rule crosses a strip, less a running head and foot."""
    heights = [rule.top for rule in rules if rule.left < high and rule.right > low]
    tops, bottoms = [_top(band[0]) for band in bands], [max(run.baseline for run in band) for band in bands]
    first = 0
    for index in range(len(bands) + 1):
        is_crossed = index == len(bands) or any(run.left < high and run.right > low for run in bands[index])
        if is_crossed or (index > first and any(bottoms[index - 1] < each < tops[index] for each in heights)):
            last = index
            while last - first > 2 and _stands_apart(bands[first], tops[first + 1] - bottoms[first], size):
                first += 1
            while last - first > 2 and _stands_apart(bands[last - 1], tops[last - 1] - bottoms[last - 2], 1.4 * size):
                last -= 1
            if first + 2 < last < len(bands) and all(run.left < low for run in bands[last - 1]):
                # A heading belongs to what follows it.
                last -= tops[last - 1] - bottoms[last - 2] > 1.3 * (tops[last] - bottoms[last - 1])
            if sum(map(len, bands[first:last])) > 3:
                yield first, last
            first = index + is_crossed


def _stands_apart(band: list[Run], gap: float, size: float) -> bool:
    return gap > 1.7 * size and max(run.baseline for run in band) - _top(band[0]) < 2 * band[0].size


def _are_columns(left: list[Run], right: list[Run], size: float) -> bool:
    left, right = ([run for run in side if not run.tokens[0].added] for side in (left, right))
    if not (left and right):
        return False
    sides = _nearest(left, size, "right"), _nearest(right, size, "left")
    fewest, most = sorted(map(len, sides))
    if most < 3 or mean(line.text.endswith(":") for line in sides[0]) > 0.5:
        return False
    if all(map(_is_prose, sides)):
        return True
    words = min(mean(line.words for line in side) for side in sides)
    widths = sorted(max(line.right for line in side) - min(line.left for line in side) for side in sides)
    if fewest > 4 and words >= 5 and widths[0] > 0.75 * widths[1] and all(map(_is_filled, sides)):
        return True
    # Short of that, the file must draw one side whole before the other.
    drawn = sorted([(run.order, 0) for run in left] + [(run.order, 1) for run in right])
    if len(list(groupby(side for _, side in drawn))) > 2:
        return False
    longer, shorter = sorted(sides, key=len, reverse=True)
    is_tight = median(b.baseline - a.baseline for a, b in pairwise(longer)) < 1.7 * size
    level = mean(any(abs(a.baseline - b.baseline) < 0.15 * size for b in longer) for a in shorter)
    return (words >= 3 and is_tight) or (fewest > 4 and words >= 1 and (level < 0.6 or (fewest > 20 and is_tight)))


def _nearest(runs: list[Run], size: float, edge: str) -> list[Line]:
    """The lines of the one column that has this edge at the gutter, where a side has several."""
    nearest = (max if edge == "right" else min)(map(attrgetter(edge), runs))
    touching = [run for run in runs if abs(getattr(run, edge) - nearest) < 3 * size]
    low, high = min(run.left for run in touching), max(run.right for run in touching)
    return join_lines(run for run in runs if run.right >= low and run.left <= high)


def _is_filled(lines: list[Line]) -> bool:
    width = max(line.right for line in lines) - min(line.left for line in lines)
    full = [line for line in lines if line.right - line.left > 0.7 * width and len(line.cells) < 3]
    return width > 7 * lines[0].size and len(full) >= 0.4 * len(lines)


def _is_prose(lines: list[Line]) -> bool:
    is_running = mean(line.continues for line in lines) >= 0.25
    return len(lines) > 1 and is_running and mean(line.words for line in lines) >= 2.5 and _is_filled(lines)
