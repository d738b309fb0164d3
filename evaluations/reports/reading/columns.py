"""Queries read straight into NumPy columns: a model instance for each of a million rows would take most of the time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from evaluations.stats.clusters import Floats, Ints, Mask

Reader = Callable[[Sequence[Any]], NDArray]
CHUNK = 2_000


def read_columns(query: QuerySet, **readers: Reader) -> list[NDArray]:
    """One array for each field named, in that order."""
    sql, params = query.values_list(*readers).query.sql_with_params()
    pieces = [[read(())] for read in readers.values()]
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, params)
        while chunk := cursor.fetchmany(CHUNK):
            for place, read in enumerate(readers.values()):
                pieces[place].append(read([*map(itemgetter(place), chunk)]))
    return [np.concatenate(piece) for piece in pieces]


def as_text(field: str) -> Cast:
    """A JSON field, unparsed on either database."""
    return Cast(field, TextField())


def integers(values: Sequence[int]) -> Ints:
    return np.fromiter(values, np.int64, len(values))


def numbers(values: Sequence[float | None]) -> Floats:
    """Null becomes NaN."""
    return np.array(values, dtype=float)


def optional_ids(values: Sequence[int | None]) -> Ints:
    """Null becomes 0."""
    return integers([value or 0 for value in values])


class Codes(dict[Any, int]):
    """Numbers each distinct value from 0, in the order met. `fixed` values have codes of their own, below 0."""

    def __init__(self, names: Iterable[str] = (), fixed: dict[Any, int] | None = None) -> None:
        self.names = list(dict.fromkeys(names))
        super().__init__({name: code for code, name in enumerate(self.names)} | (fixed or {}))

    def __missing__(self, name: str) -> int:
        self[name] = len(self.names)
        self.names.append(name)
        return self[name]

    def __call__(self, values: Sequence[Any]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, values), np.int32, len(values))


def positions(sorted_ids: Ints, ids: Ints) -> Ints:
    """Where each id stands among `sorted_ids`, or -1 if it is not there."""
    if not sorted_ids.size:
        return np.full(len(ids), -1)
    found = np.minimum(np.searchsorted(sorted_ids, ids), len(sorted_ids) - 1)
    return np.where(sorted_ids[found] == ids, found, -1)


def last_of_each(keys: Ints) -> Ints:
    """The last row with each key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return order[np.diff(keys[order], append=np.iinfo(np.int64).max) != 0]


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
