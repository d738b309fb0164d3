"""Runs a file's reader in a child process with limits on memory and time, so that no file can end its caller.

calamine and PDFium allocate whatever a file asks for, and abort when they cannot.
"""

import atexit
import os
import pickle
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from evaluations.errors import Invalid
from evaluations.formats import limits

T = TypeVar("T")

# Of CPU time: for any file, and for each of its megabytes.
SECONDS, SECONDS_A_MEGABYTE = 120, 20
_CHILD = "from evaluations.formats.isolation import serve; serve()"
_VALUE, _DONE, _PROBLEMS, _RAISED = range(4)


class TooLarge(Exception):
    """The file took more memory or time than its size allows."""


class Reader:
    """One child, which starts when it is first needed and reads a file at a time. It ends when its parent does."""

    _child: subprocess.Popen[bytes] | None
    _timer: threading.Timer | None

    def __init__(self, extra_bytes: int = 0, idle_seconds: float | None = None) -> None:
        """A child that needs `extra_bytes` gives them back by ending, once it has had no work for `idle_seconds`."""
        self._extra_bytes, self._idle_seconds = extra_bytes, idle_seconds
        self._forget()
        os.register_at_fork(after_in_child=self._forget)
        atexit.register(self._stop)

    def call(self, function: Callable[..., T], path: Path, *arguments: Any) -> T:
        """What a module's function gives for a file. What it raises is raised here."""
        value: T
        [value] = self.stream(function, path, *arguments)
        return value

    def stream(self, function: Callable[..., Any], path: Path, *arguments: Any) -> Iterator[Any]:
        """As `call`, for each value of a generator."""
        memory = limits.READER_BYTES + self._extra_bytes + limits.READER_GROWTH * path.stat().st_size
        seconds = SECONDS + SECONDS_A_MEGABYTE * path.stat().st_size // limits.MEGABYTE
        with self._turn:
            requests, replies = self._pipes()
            try:
                _send(requests, (function, (path.absolute(), *arguments), memory, seconds))
                while (reply := pickle.load(replies))[0] == _VALUE:
                    yield reply[1]
            except (EOFError, pickle.UnpicklingError):
                self._stop()
                limit = f"the limit of {memory // limits.MEGABYTE:,} MB or {seconds:,} seconds"
                raise TooLarge(f"reading this file takes more than {limit}") from None
            except BaseException:
                self._stop()
                raise
            self._stop_when_idle()
        if reply[0] != _DONE:
            raise Invalid(reply[1]) if reply[0] == _PROBLEMS else reply[1]

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        child = self._child
        if is_new := child is None or child.poll() is not None:
            self._stop()
            # An aborted reader's last words could quote the file.
            child = self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _CHILD],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,
            )
        assert child
        requests, replies = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        if is_new and not replies.read(1):
            raise OSError("The process that reads files could not start.")
        return requests, replies

    def _stop_when_idle(self) -> None:
        def stop() -> None:
            with self._turn:
                if self._timer is timer:
                    self._stop()

        if self._timer:
            self._timer.cancel()
        if self._idle_seconds:
            timer = self._timer = threading.Timer(self._idle_seconds, stop)
            timer.daemon = True
            timer.start()

    def _stop(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(BrokenPipeError), child:
                child.kill()

    def _forget(self) -> None:
        self._child = self._timer = None
        self._turn = threading.Lock()


def serve() -> None:
    """The child's loop. Running out of memory ends it, whether Python notices or not."""
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    replies.write(b"\n")
    replies.flush()
    while requests.peek(1):
        # This imports the reader, which the last file's limit is not meant for.
        _limit(resource.RLIMIT_AS, sys.maxsize)
        function, arguments, memory, seconds = pickle.load(requests)
        _limit(resource.RLIMIT_AS, memory)
        _limit(resource.RLIMIT_CPU, int(time.process_time()) + seconds)
        try:
            result = function(*arguments)
            for value in result if isinstance(result, Iterator) else [result]:
                _send(replies, (_VALUE, value))
            _send(replies, (_DONE, None))
        except MemoryError:
            return
        except Invalid as error:
            _send(replies, (_PROBLEMS, error.problems))
        except Exception as error:
            _send(replies, (_RAISED, error))


def _limit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    with suppress(ValueError):  # macOS has no limit on address space.
        resource.setrlimit(kind, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
