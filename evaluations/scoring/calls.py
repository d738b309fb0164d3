"""Calls that are under way while the run's own thread, which alone uses the database, waits for them."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

K = TypeVar("K")
T = TypeVar("T")


class Calls(Generic[K, T]):
    """Runs each call in a daemon thread, since an executor would keep a stopped command alive until all had replied.

    `alive` is called for each second of waiting, and may raise to end it.
    """

    def __init__(self, alive: Callable[[], None]) -> None:
        self._alive, self._count = alive, 0
        self._ended: SimpleQueue[tuple[K, T] | Exception] = SimpleQueue()

    def __len__(self) -> int:
        return self._count

    def start(self, key: K, call: Callable[[], T]) -> None:
        def work() -> None:
            try:
                self._ended.put((key, call()))
            except Exception as error:
                self._ended.put(error)

        self._count += 1
        Thread(target=work, daemon=True).start()

    def wait(self) -> tuple[K, T]:
        """The key and the result of the next call to end."""
        while True:
            with suppress(Empty):
                ended = self._ended.get(timeout=1)
                break
            self._alive()
        self._count -= 1
        if isinstance(ended, Exception):
            raise ended
        return ended
