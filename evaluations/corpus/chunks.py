"""Long lists of ids are worked through in pieces, to bound a query's size and a transaction's length."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import connection

T = TypeVar("T")


def chunks(values: Iterable[T], size: int = 1_000) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def with_pauses(steps: Iterable[T]) -> Iterator[T]:
    """For one transaction after another. A writer that waits for SQLite looks only every 0.1 s, and would starve."""
    paused_at = time.monotonic()
    for step in steps:
        if connection.vendor == "sqlite" and not connection.in_atomic_block and time.monotonic() - paused_at > 0.5:
            time.sleep(0.11)
            paused_at = time.monotonic()
        yield step
