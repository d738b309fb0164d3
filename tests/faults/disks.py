"""Two ways to run out of room without filling a real disk."""

import errno
import resource
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path


@contextmanager
def small_disk(megabytes):
    with tempfile.TemporaryDirectory(prefix="disk") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder]
        subprocess.run(mount, check=True, capture_output=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@cache
def may_mount():
    try:
        with small_disk(1):
            return True
    except (OSError, subprocess.CalledProcessError):
        return False


@contextmanager
def filled(disk):
    assert disk.is_mount()
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    yield
    filler.unlink()


@contextmanager
def unable_to_write(process):
    before = resource.prlimit(process.child.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.child.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    resource.prlimit(process.child.pid, resource.RLIMIT_FSIZE, before)
