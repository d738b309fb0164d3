"""Temporary folders that a killed process does not leave behind for good.

Each is locked while it is in use. The lock ends with its process, so whoever gets it may remove the folder.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

PREFIX = ".blindreview-scratch-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new, private folder in `parent` or the temporary folder, from which abandoned ones are first removed."""
    sweep_scratch(parent)
    with ExitStack() as stack:
        # A sweep may take a new folder before it is locked.
        while not stack.enter_context(_lock(folder := Path(mkdtemp(prefix=PREFIX, dir=parent)))):
            pass
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def sweep_scratch(parent: Path | None = None) -> None:
    """Remove the scratch folders of this user's processes that have died."""
    for folder in Path(parent or gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError), _lock(folder) as got:
            if got and folder.lstat().st_uid == os.geteuid():
                shutil.rmtree(folder)


@contextmanager
def _lock(folder: Path) -> Iterator[bool]:
    """Lock a folder for the block. Gives whether it is still there, and now held."""
    with ExitStack() as stack:
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            got = folder.exists()
        except (FileNotFoundError, BlockingIOError):
            got = False
        yield got
