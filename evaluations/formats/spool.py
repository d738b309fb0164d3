"""Values that wait on disk, so that they need not be held or made again."""

import os
import pickle
import weakref
from tempfile import TemporaryFile
from typing import Any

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
