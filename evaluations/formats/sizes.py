"""Batches by size, so that memory follows bytes and not rows."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from evaluations.formats import limits

T = TypeVar("T")

_POINTER = 8
_TEXTS, _SEQUENCES = (str, bytes), (list, tuple)
_SCALARS = frozenset({int, float, bool, type(None)})


def size_of(value: Any) -> int:
    """Roughly the bytes that a value holds: the length of each text in it, and a pointer for each part."""
    if isinstance(value, dict):
        value = value.values()
    elif isinstance(value, _TEXTS):
        return len(value)
    elif not isinstance(value, _SEQUENCES):
        value = getattr(value, "__dict__", {}).values()
    size = _POINTER * len(value)
    for part in value:
        if type(part) is str:
            size += len(part)
        elif type(part) not in _SCALARS:
            size += size_of(part)
    return size


def batches_by_size(values: Iterable[T], most: int, size: Callable[[T], int] = size_of) -> Iterator[list[T]]:
    """Lists of at most `most` values. Each ends with the value that takes it to `limits.BATCH_BYTES`."""
    batch: list[T] = []
    room = limits.BATCH_BYTES
    for value in values:
        batch.append(value)
        room -= size(value)
        if room <= 0 or len(batch) == most:
            yield batch
            batch, room = [], limits.BATCH_BYTES
    if batch:
        yield batch
