"""Duplicates, near-duplicates and shared templates among cases, in time that is about linear in their text.

A case's overlap is counted exactly. Pairs are proposed by sampled shingles and then measured exactly. A text is only
ever paired with its neighbours among those that hold a shingle, so boilerplate that all of them share costs no more
than a phrase that two do.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

import numpy as np

from evaluations.stats.clusters import Floats, Ints, Mask
from evaluations.stats.plain_text import digest, normalise_text
from evaluations.stats.shingle_index import BUCKETS, Bucket, ShingleIndex
from evaluations.stats.shingles import scrambled, shingles

NEAR, TEMPLATE = 0.8, 0.3
# How many of its likeliest partners each text is measured against.
MEASURED = 4
BAND = 4
NOWHERE = -1

Kind = Literal["duplicate", "near_duplicate", "template"]


@dataclass(frozen=True)
class Group:
    """Cases that are alike, by position.

    `pair` is its most alike two. Their `likeness` is the Jaccard index, or for a template the share of the first's
    shingles that the second has.
    """

    kind: Kind
    cases: list[int]
    pair: tuple[int, int]
    likeness: float


@dataclass(frozen=True)
class Overlap:
    """For each case, the share of its shingles that another split has."""

    groups: list[Group]
    across_splits: Floats
    # Where `across_splits` reaches TEMPLATE: the case of another split that it shares most with.
    partners: dict[int, int]


class Edge(NamedTuple):
    likeness: float
    text: int
    other: int


def find_overlap(texts: Iterable[str], families: Sequence[int], splits: Sequence[int]) -> Overlap:
    """One text, family and split for each case, the last two as codes. A case in no split has NOWHERE."""
    family, split = np.asarray(families, np.int64), np.asarray(splits, np.int64)
    with TemporaryFile() as by_text, TemporaryFile() as by_bucket:
        index = ShingleIndex(by_text, by_bucket)
        text_of = _read(texts, index)
        by_family, by_split = _Sharing(index, text_of, family), _Sharing(index, text_of, split)
        for bucket in index.buckets():
            by_family.count(bucket)
            by_split.count(bucket)
        near = _near_edges(index, by_family.side)
        related = by_family.edges()
        crossing = by_split.edges()

    cases: list[list[int]] = [[] for _ in range(len(index))]
    for case, text in enumerate(text_of.tolist()):
        cases[text].append(case)
    copies = [cases[text] for text in np.flatnonzero(by_family.several)]
    groups = [Group("duplicate", each, (each[0], _apart(each, each[0], family)), 1.0) for each in copies]
    groups += _groups("near_duplicate", near, cases, family)
    groups += _templates(related, near, cases, family)
    shares = np.where(split == NOWHERE, 0, by_split.shares()[text_of])
    return Overlap(groups, shares, _partners(crossing, cases, split))


def _read(texts: Iterable[str], index: ShingleIndex) -> Ints:
    """Index each distinct text once, and give every case its text's number."""
    numbers: dict[str, int] = {}
    text_of = []
    for text in map(normalise_text, texts):
        text_of.append(numbers.setdefault(digest(text), len(numbers)))
        if len(numbers) > len(index):
            index.add(shingles(text))
    index.finish()
    return np.array(text_of, np.int64)


class _Sharing:
    """How much of each text is found on another side, where the sides are the families or the splits."""

    def __init__(self, index: ShingleIndex, text_of: Ints, sides: Ints) -> None:
        self.index, size, placed = index, len(index), sides != NOWHERE
        lowest, highest = np.full(size, np.iinfo(np.int64).max), np.full(size, NOWHERE)
        np.minimum.at(lowest, text_of[placed], sides[placed])
        np.maximum.at(highest, text_of[placed], sides[placed])
        self.several: Mask = lowest < highest
        # A text that is on several sides is across from every other, so it gets a side of its own.
        self.side: Ints = np.where(self.several, NOWHERE - 1 - np.arange(size), highest)
        self.shared = np.zeros(size, np.int64)
        self.votes = [np.zeros(0, np.int64)]

    def count(self, bucket: Bucket) -> None:
        repeated = (np.diff(bucket.starts, append=len(bucket.text)) > 1)[bucket.shingle]
        rows = np.flatnonzero(repeated & (self.side[bucket.text] != NOWHERE))
        if not rows.size:
            return
        shingle, text = bucket.shingle[rows], bucket.text[rows]
        before, after = _neighbours(shingle, self.side[text])
        self.shared += np.bincount(text[(before >= 0) | (after >= 0)], minlength=len(self.shared))
        for neighbour in (before, after):
            voting = bucket.sampled[rows] & (neighbour >= 0)
            self.votes.append(text[voting] * len(self.shared) + text[neighbour[voting]])

    def shares(self) -> Floats:
        return np.where(self.several, 1.0, self.shared / self.index.sizes)

    def edges(self) -> list[Edge]:
        """From each text that shares enough, to the few that it seems to share most with."""
        pairs, votes = np.unique(np.concatenate(self.votes), return_counts=True)
        self.votes = []
        text, other = np.divmod(pairs, max(len(self.shared), 1))
        flagged = (self.shared / self.index.sizes >= TEMPLATE)[text]
        return [
            Edge(self.index.in_common(one, two) / int(self.index.sizes[one]), one, two)
            for one, two in _likeliest(text[flagged], other[flagged], votes[flagged])
        ]


def _neighbours(keys: Ints, sides: Ints) -> tuple[Ints, Ints]:
    """For rows sorted by key: the nearest row before and after with the same key and another side, or -1."""
    first = np.concatenate([[True], (keys[1:] != keys[:-1]) | (sides[1:] != sides[:-1])])
    starts, run = np.flatnonzero(first), np.cumsum(first) - 1
    before, after = starts[run] - 1, np.append(starts[1:], -1)[run]
    return np.where(keys[before] == keys, before, -1), np.where(keys[after] == keys, after, -1)


def _likeliest(text: Ints, other: Ints, weight: Ints | Floats) -> Iterator[tuple[int, int]]:
    order = np.lexsort((-weight, text))
    text, other = text[order], other[order]
    best = np.arange(len(text)) - np.searchsorted(text, text) < MEASURED
    return zip(text[best].tolist(), other[best].tolist(), strict=True)


def _near_edges(index: ShingleIndex, side: Ints) -> list[Edge]:
    """Find near-duplicates, by measuring texts of different families whose sketches agree on a whole band."""
    found = [np.zeros(0, np.int64)]
    for start in range(0, BUCKETS, BAND):
        keys = np.zeros(len(index), np.uint64)
        for column in index.sketches[:, start : start + BAND].T:
            keys = scrambled(keys ^ column)
        order = np.flatnonzero(keys)
        order = order[np.argsort(keys[order], kind="stable")]
        for step in range(1, MEASURED):
            one, two = order[:-step], order[step:]
            alike = (keys[one] == keys[two]) & (side[one] != side[two])
            found.append(one[alike] * len(index) + two[alike])
    text, other = np.divmod(np.unique(np.concatenate(found)), max(len(index), 1))
    estimate = np.zeros(len(text))
    for start in range(0, len(text), 50_000):
        at = slice(start, start + 50_000)
        ours, theirs = index.sketches[text[at]], index.sketches[other[at]]
        estimate[at] = ((ours == theirs) & (ours > 0)).sum(axis=1) / ((ours | theirs) > 0).sum(axis=1)
    # Four standard errors below the threshold.
    close = estimate >= NEAR - 0.2
    both = np.r_[text[close], other[close]], np.r_[other[close], text[close]], np.tile(estimate[close], 2)
    edges = []
    for first, second in sorted({(min(pair), max(pair)) for pair in _likeliest(*both)}):
        common = index.in_common(first, second)
        edges.append(Edge(common / int(index.sizes[first] + index.sizes[second] - common), first, second))
    return [edge for edge in edges if edge.likeness >= NEAR]


def _roots(edges: list[Edge], size: int) -> list[int]:
    """For each text, one text that stands for all that the edges connect it to."""
    parent = list(range(size))

    def root(text: int) -> int:
        while parent[text] != text:
            parent[text] = parent[parent[text]]
            text = parent[text]
        return text

    for edge in edges:
        parent[root(edge.text)] = root(edge.other)
    return [root(text) for text in range(size)]


def _groups(kind: Kind, edges: list[Edge], cases: list[list[int]], family: Ints) -> list[Group]:
    roots, joined = _roots(edges, len(cases)), defaultdict(list)
    for edge in edges:
        joined[roots[edge.text]].append(edge)
    groups = []
    for own in joined.values():
        members = sorted(case for text in {text for edge in own for text in edge[1:]} for case in cases[text])
        likeness, text, other = max(own)
        groups.append(Group(kind, members, (cases[text][0], _apart(cases[other], cases[text][0], family)), likeness))
    return groups


def _templates(edges: list[Edge], near: list[Edge], cases: list[list[int]], family: Ints) -> list[Group]:
    """Group the texts that share a template.

    Near-duplicates are not listed again. A text whose overlap is spread over many is paired with the closest.
    """
    roots, best = _roots(near, len(cases)), {edge.text: edge for edge in sorted(edges)}
    kept = [edge for edge in edges if edge.likeness >= TEMPLATE or edge == best[edge.text]]
    return _groups("template", [edge for edge in kept if roots[edge.text] != roots[edge.other]], cases, family)


def _partners(edges: list[Edge], cases: list[list[int]], split: Ints) -> dict[int, int]:
    best, partners = {edge.text: edge.other for edge in sorted(edges)}, {}
    for text, own in enumerate(cases):
        if len(own) > 1 or text in best:
            # The first case in each split, this text's own copies first.
            firsts: dict[int, int] = {}
            for case in own:
                firsts.setdefault(split[case], case)
            if len(firsts.keys() - {NOWHERE}) < 2 and text in best:
                firsts = {split[case]: case for case in cases[best[text]]} | firsts
            firsts.pop(NOWHERE, None)
            for case in own if len(firsts) > 1 else ():
                if split[case] != NOWHERE:
                    partners[case] = next(first for side, first in firsts.items() if side != split[case])
    return partners


def _apart(candidates: list[int], case: int, family: Ints) -> int:
    """A candidate that is not of this case's family, if there is one."""
    return next((other for other in candidates if family[other] != family[case]), candidates[0])
