"""Values that wait on disk, so that they need not be held or made again."""

import os
import pickle
import weakref
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any, Generic, TypeVar

T = TypeVar("T")
# Where a value starts, and its length.
Place = tuple[int, int]


class Spool:
    """A temporary file without a name, which goes when this object or its process does."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, value: Any) -> Place:
        place = self._file.tell(), self._file.write(pickle.dumps(value))
        self._file.flush()
        return place

    def get(self, place: Place) -> Any:
        start, length = place
        return pickle.loads(os.pread(self._file.fileno(), length, start))


class SpooledList(Generic[T]):
    """Values that are read from a spool whenever they are asked for, each time as a new copy."""

    def __init__(self, values: Iterable[T], spool: Spool) -> None:
        self._spool, self._places = spool, list(map(spool.add, values))

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[T]:
        return map(self._spool.get, self._places)

    def __getitem__(self, index: int) -> T:
        value: T = self._spool.get(self._places[index])
        return value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | SpooledList) and list(self) == list(other)
