"""The threads that answer requests under `serve`."""

from __future__ import annotations

from threading import Condition, Lock

from waitress.task import ThreadedTaskDispatcher


def start_threads(count: int) -> ThreadedTaskDispatcher:
    """Start threads of which the last to have worked takes the next request.

    Each has its own connection, and SQLite drops a connection's cache whenever another has written. Waitress would
    have them take turns, so that every lock began by reading its pages again.
    """
    threads = ThreadedTaskDispatcher()
    threads.queue_cv = _LastFirst(threads.lock)
    threads.set_thread_count(count)
    return threads


class _LastFirst:
    """A condition that wakes whoever began to wait last. Its callers hold the lock."""

    def __init__(self, lock: Lock) -> None:
        self._lock = lock
        self._waiting: list[Condition] = []

    def wait(self) -> None:
        self._waiting.append(own := Condition(self._lock))
        own.wait()

    def notify(self) -> None:
        if self._waiting:
            self._waiting.pop().notify()

    def notify_all(self) -> None:
        while self._waiting:
            self.notify()
