"""The shingles of many texts, kept in scratch files so that memory does not grow with their length.

Shingles are dealt into buckets by their top bits, and one bucket is in memory at a time. A text's smallest shingle
in each bucket is its sample, and the samples together are its sketch (one-permutation MinHash).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from evaluations.stats.clusters import Ints, Mask
from evaluations.stats.shingles import Hashes

BUCKET_BITS, TEXT_BITS = 6, 24
BUCKETS = 1 << BUCKET_BITS
BATCH = 1_000_000


@dataclass(frozen=True)
class Bucket:
    """One row for each shingle of each text, ordered by shingle and then by text."""

    # Numbered from 0 within the bucket.
    shingle: Ints
    text: Ints
    sampled: Mask
    # The first row of each shingle.
    starts: Ints


class ShingleIndex:
    def __init__(self, by_text: IO[bytes], by_bucket: IO[bytes]) -> None:
        self._by_text, self._by_bucket = by_text, by_bucket
        self._ends = [0]
        self._waiting: list[Hashes] = []
        # For each batch written, where each bucket starts in the file, and where the last ends.
        self._cuts: list[Ints] = []
        self._sketches: list[NDArray[np.uint32]] = [np.zeros((0, BUCKETS), np.uint32)]
        self._written = 0

    def __len__(self) -> int:
        return len(self._ends) - 1

    def add(self, shingles: Hashes) -> None:
        self._waiting.append(shingles)
        self._ends.append(self._ends[-1] + len(shingles))
        if self._ends[-1] - self._written >= BATCH:
            self._flush()

    def finish(self) -> None:
        """Write what is still held. Call it after the last `add`."""
        if self._waiting:
            self._flush()
        self.sizes: Ints = np.diff(self._ends)
        # 0 where a text has no shingle in a bucket.
        self.sketches = np.concatenate(self._sketches)
        self._sketches = []

    def buckets(self) -> Iterator[Bucket]:
        for number in range(BUCKETS if self._cuts else 0):
            pieces = [_read(self._by_bucket, cuts[number], cuts[number + 1]) for cuts in self._cuts]
            rows = np.sort(np.concatenate(pieces))
            if rows.size:
                hashes, text = rows >> TEXT_BITS, (rows & ((1 << TEXT_BITS) - 1)).astype(np.int64)
                first = np.concatenate([[True], hashes[1:] != hashes[:-1]])
                sampled = self.sketches[:, number][text] == _short(hashes)
                yield Bucket(np.cumsum(first) - 1, text, sampled, np.flatnonzero(first))

    def in_common(self, one: int, other: int) -> int:
        """How many shingles two texts share, exactly."""
        ours, theirs = (_read(self._by_text, self._ends[text], self._ends[text + 1]) for text in (one, other))
        return int(np.count_nonzero(theirs.take(theirs.searchsorted(ours), mode="clip") == ours))

    def _flush(self) -> None:
        count, hashes = len(self._waiting), np.concatenate(self._waiting)
        text = np.repeat(np.arange(count), [len(each) for each in self._waiting])
        bucket, kept = (hashes >> (64 - BUCKET_BITS)).astype(np.uint8), (hashes << BUCKET_BITS) >> TEXT_BITS
        first = np.flatnonzero(np.diff(text * BUCKETS + bucket, prepend=-1))
        sketches = np.zeros((count, BUCKETS), np.uint32)
        sketches[text[first], bucket[first]] = _short(kept[first])
        self._sketches.append(sketches)

        rows = (kept << TEXT_BITS) | (text + len(self) - count).astype(np.uint64)
        self._by_text.write(hashes.tobytes())
        self._by_bucket.write(rows[np.argsort(bucket, kind="stable")].tobytes())
        self._cuts.append(self._written + np.concatenate([[0], np.cumsum(np.bincount(bucket, minlength=BUCKETS))]))
        self._written, self._waiting = self._ends[-1], []


def _short(hashes: NDArray[np.integer]) -> NDArray[np.uint32]:
    return (hashes | 1).astype(np.uint32)


def _read(file: IO[bytes], start: int, end: int) -> Hashes:
    file.seek(8 * int(start))
    return np.frombuffer(file.read(8 * int(end - start)), np.uint64)
