"""Queries read straight into NumPy columns: a model instance for each of a million rows would take most of the time."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Model, QuerySet, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from evaluations.stats.clusters import Floats, Ints
from evaluations.stats.codes import NONE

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
    """Read numbers, with NaN for null."""
    return np.array(values, dtype=float)


def optional_ids(values: Sequence[int | None]) -> Ints:
    """Read ids, with 0 for null."""
    return integers([value or 0 for value in values])


class Codes(dict[Any, int]):
    """Numbers each distinct value from 0, in the order met. `fixed` values have the codes given."""

    def __init__(self, names: Iterable[str] = (), fixed: dict[Any, int] | None = None) -> None:
        self.names = list(dict.fromkeys(names))
        super().__init__({name: code for code, name in enumerate(self.names)} | (fixed or {}))

    def __missing__(self, name: str) -> int:
        self[name] = len(self.names)
        self.names.append(name)
        return self[name]

    def __call__(self, values: Sequence[Any]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, values), np.int32, len(values))


def one_of(names: Iterable[str]) -> Codes:
    """Reads each value as its place in `names`, and an empty one as NONE."""
    return Codes(names, {"": NONE})


def places_in(rows: Sequence[Model]) -> Codes:
    """Reads each id as the place of its row."""
    return Codes(fixed={row.pk: place for place, row in enumerate(rows)})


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
