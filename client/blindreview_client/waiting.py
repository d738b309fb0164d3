"""Asking again until something is done, and saying meanwhile how far it is."""

import sys
import time
from collections.abc import Callable, Iterator

from blindreview_client.errors import TimedOut

Progress = Callable[[str], None]

FIRST_PAUSE = 0.2
LONGEST_PAUSE = 10.0
# A short wait says nothing. A long one speaks when there is news, and now and then without, to show that it lives.
QUIET_SECONDS = 3
REPEAT_SECONDS = 300


def print_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class Wait:
    """Iterating over it pauses between the rounds, ever longer, and raises once `timeout` seconds have passed."""

    def __init__(self, timeout: float | None, progress: Progress | None) -> None:
        self._timeout, self._progress = timeout, progress
        self._started = self._said_at = time.monotonic()
        self._line = self._said = ""

    def __iter__(self) -> Iterator[None]:
        pause = FIRST_PAUSE
        while True:
            yield
            left = pause if self._timeout is None else self._started + self._timeout - time.monotonic()
            if left <= 0:
                raise TimedOut(f"Gave up after {self._timeout:g} seconds. {self._line}".strip())
            time.sleep(min(pause, left))
            pause = min(pause * 1.2, LONGEST_PAUSE)

    def say(self, line: str) -> None:
        self._line, now = line, time.monotonic()
        if self._progress and now - self._said_at >= (REPEAT_SECONDS if line == self._said else QUIET_SECONDS):
            self._said, self._said_at = line, now
            self._progress(line)
