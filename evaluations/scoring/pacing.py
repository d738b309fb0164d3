"""When the next call may start. A run's calls share one pace, so they all back off when one is told to."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from evaluations.scoring.replies import CallFailed
from evaluations.scoring.verdicts import Fault

LONGEST_WAIT = 300


class Pace:
    """Spaces calls evenly, and lets one out at a time until the server answers: at first, and after each refusal."""

    def __init__(self, per_minute: float, most_at_once: int) -> None:
        self.at_once, self.successes = 1, 0
        self._gap, self._most = 60 / per_minute, most_at_once
        self._changed = Condition()
        self._under_way, self._next_start, self._held_until = 0, 0.0, 0.0
        self._stop: CallFailed | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until a call may start, and count it as under way. Raises `CallFailed` once the run has stopped."""
        with self._changed:
            while True:
                if self._stop:
                    raise CallFailed(str(self._stop), Fault.SETUP)
                now = time.monotonic()
                if self._held_until - now > LONGEST_WAIT:
                    raise CallFailed(f"The endpoint asked for a wait of more than {LONGEST_WAIT} seconds.", Fault.SETUP)
                left = max(self._next_start, self._held_until) - now
                if left <= 0 and self._under_way < self.at_once:
                    break
                self._changed.wait(left if left > 0 else None)
            self._under_way, self._next_start = self._under_way + 1, now + self._gap
        try:
            yield
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def speed_up(self) -> None:
        with self._changed:
            self.successes += 1
            if self._held_until <= time.monotonic():
                self.at_once = self._most

    def back_off(self, seconds: float) -> None:
        with self._changed:
            self.at_once, self._held_until = 1, max(self._held_until, time.monotonic() + seconds)

    def narrow(self) -> None:
        """Halve the calls at once for good. A server that answers one at a time lets the others time out."""
        with self._changed:
            if self._under_way > 1:
                self._most = max(self._most // 2, 1)

    def stop(self, cause: CallFailed) -> None:
        with self._changed:
            self._stop = self._stop or cause
            self._changed.notify_all()
