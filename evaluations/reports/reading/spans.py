"""Cited passages as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from evaluations.stats.clusters import Ints, Mask


@dataclass(frozen=True)
class Spans:
    """Cited or retrieved passages, each with the position of its item."""

    item: Ints
    start: Ints
    end: Ints

    def __add__(self, other: "Spans") -> "Spans":
        return Spans(np.r_[self.item, other.item], np.r_[self.start, other.start], np.r_[self.end, other.end])

    def present(self, items: int) -> Mask:
        return np.bincount(self.item, minlength=items) > 0

    def overlapping(self, other: "Spans", items: int) -> Mask:
        """The items on which one of these spans shares a character with one of the other's."""
        if not other.item.size:
            return np.zeros(items, bool)
        # Laying the items' texts end to end makes it one search for them all.
        stride = 1 << 32
        order = np.argsort(other.item * stride + other.start)
        starts = (other.item * stride + other.start)[order]
        reach = np.maximum.accumulate((other.item * stride + other.end)[order])
        before = np.searchsorted(starts, self.item * stride + self.end) - 1
        hit = (before >= 0) & (reach[before] > self.item * stride + self.start)
        return np.bincount(self.item[hit], minlength=items) > 0


class SpanLists:
    """Reads a column of JSON span lists, giving each row a code. Python lists for them all would double the time."""

    _BLANKS = str.maketrans("[],", "   ")

    def __init__(self) -> None:
        self._sizes: list[Ints] = []
        self._limits: list[Ints] = []

    def __call__(self, texts: Sequence[str]) -> Ints:
        sizes = np.fromiter(map(str.count, texts, repeat("[")), np.int64, len(texts)) - 1
        words = "".join(texts).translate(self._BLANKS)
        first = sum(map(len, self._sizes))
        self._sizes.append(sizes)
        self._limits.append(np.fromstring(words, np.int64, count=2 * sizes.sum(), sep=" "))
        return np.arange(first, first + len(texts))

    def spans(self, items: Ints, codes: Ints) -> Spans:
        """Those of the rows with these codes, which are about these items."""
        sizes, limits = np.concatenate(self._sizes), np.concatenate(self._limits).reshape(-1, 2)
        counts = sizes[codes]
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        chosen = limits[np.repeat((np.cumsum(sizes) - sizes)[codes], counts) + within]
        return Spans(np.repeat(items, counts), chosen[:, 0], chosen[:, 1])
