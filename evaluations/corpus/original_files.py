"""Gives a path from which a document's stored file can be read, wherever the storage keeps it."""

import shutil
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.core.files.storage import FileSystemStorage, default_storage

from evaluations.scratch import scratch_folder

# A file from S3 is kept for a short while, or every page would fetch it again.
KEPT_SECONDS, MOST_KEPT = 300, 8


class _Copy:
    """A stored file on this machine's disk. It is deleted when nobody refers to it."""

    def __init__(self, name: str) -> None:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        self.path = stack.enter_context(scratch_folder()) / "original"
        with default_storage.open(name) as stored, self.path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)


_copies: dict[str, _Copy] = {}
_turn = threading.Lock()


@contextmanager
def original_file(name: str) -> Iterator[Path]:
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with _turn:
        if (copy := _copies.get(name)) is None:
            copy = _copies[name] = _Copy(name)
            for old in list(_copies)[:-MOST_KEPT]:
                _copies.pop(old, None)
            timer = threading.Timer(KEPT_SECONDS, _copies.pop, (name, None))
            timer.daemon = True
            timer.start()
    yield copy.path
