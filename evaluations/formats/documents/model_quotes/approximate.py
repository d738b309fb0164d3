"""The places that a quote stands for when it leaves words out or slips, without changing what they say."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from evaluations.formats.documents.model_quotes import words

_MOST_SLIPS = 12
# A word that is split or joined is no slip, but moves the rest.
_MOST_RESPACED = 8
# Each quote is tried at so many places, chosen from so many, for each of so many pairs of its words.
_TRIED, _RANKED, _ANCHORS = 20, 5_000, 6
# An ellipsis may skip more words than this only between parts that are long enough to stand alone.
_NEAR, _STANDS_ALONE = 60, 4
_SENTENCE_END = re.compile(r"[.!?]\W*\s|[。！？]|\n\s*\n")
_CLAUSE_NUMBER = re.compile(r"^[ \t]*\(?(\d[\d.]*|[a-z]|[ivx]+)\)?\s+[A-Z]\Z", re.MULTILINE)
_MOST_LINKS, _LONGEST_ASIDE = 5, 40
_AROUND_ASIDE = re.compile(r"[\s*_,()\[\]—–/'’\"“”-]+")


class Place(NamedTuple):
    """A run of the text's words, the end left out."""

    first: int
    end: int


class WordIndex:
    """A text's words, with every pair of neighbours sorted, so that a search takes no longer in a longer text."""

    def __init__(self, text: str) -> None:
        self.text, self.starts, self.ends = text, array("i"), array("i")
        self._codes: dict[str, int] = {}
        codes = array("i")
        for word in words.find_words(text):
            self.starts.append(word.start())
            self.ends.append(word.end())
            codes.append(self._codes.setdefault(words.plain(word[0]), len(self._codes)))
        self._names, self._words = list(self._codes), np.array(codes, np.int64)
        pairs = self._words << 32 | np.r_[self._words[1:], len(self._codes)][: len(codes)]
        self._order = np.argsort(pairs, kind="stable")
        self._pairs = pairs[self._order]

    def anchors(self, quoted: Sequence[str]) -> list[tuple[int, NDArray[np.intp]]]:
        """A quote's rarest pairs of words that the text has, or else single words: each one's place in both."""
        codes = np.array([self._codes.get(word, -1) for word in quoted], np.int64)
        pairs = codes[:-1] << 32 | codes[1:]
        for low, high in ((pairs, pairs + 1), (codes << 32, codes + 1 << 32)):
            firsts, ends = np.searchsorted(self._pairs, low), np.searchsorted(self._pairs, high)
            if rarest := [int(at) for at in np.argsort(ends - firsts, kind="stable") if ends[at] > firsts[at]]:
                return [(at, self._order[firsts[at] : ends[at]]) for at in rarest[:_ANCHORS]]
        return []

    def locate(self, parts: Sequence[Sequence[str]]) -> Iterator[list[Place]]:
        """Each place of a quote, whose parts are what its ellipses divide."""
        pivot = max(range(len(parts)), key=lambda at: len(parts[at]))
        for place in self._places(parts[pivot], 0, len(self._words)):
            before, after = self._chain(place, parts[:pivot][::-1], -1), self._chain(place, parts[pivot + 1 :], 1)
            chain = [*reversed(before), place, *after]
            is_whole = len(chain) == len(parts) and not self._cuts_off_negation(chain[0].first, chain[-1].end)
            if is_whole and all(self._may_skip(*pair) for pair in pairwise(chain)):
                yield chain

    def _cuts_off_negation(self, first: int, end: int) -> bool:
        """Whether a negation stands beside a run of words, as for "… allowed" in "not allowed" or "not be allowed"."""
        if end < len(self._words) and self._adjoins(end) and words.is_negation(self._word(end)):
            return True
        at = first
        for _ in range(_MOST_LINKS + 1):
            if not (at := at if at and self._adjoins(at) else self._start_of_aside(at)):
                break
            if not words.links_negation(word := self._word(at := at - 1)):
                return words.is_negation(word)
        return False

    def _start_of_aside(self, end: int) -> int:
        """The first word of the asides that end here, as in "not, at any time, disclose". 0 if there are none.

        A list has commas too, so the word before the asides must be a bare negation, which denies what follows them.
        """
        for at in range(end, max(end - _LONGEST_ASIDE, 0), -1):
            if not self._adjoins(at):
                if not _AROUND_ASIDE.fullmatch(self.text, self.ends[at - 1], self.starts[at]):
                    break
                if at < end and words.awaits_verb(self._word(at - 1), self._word(max(at - 2, 0))):
                    return at
            elif at < end and words.awaits_verb(self._word(at - 1), self._word(max(at - 2, 0))):
                # "not at any time, directly or indirectly, disclose"
                return at if words.links_negation(self._word(at)) else 0
        return 0

    def _replaces_neighbour(self, quoted: Sequence[str], place: Place) -> bool:
        """Whether a word that the quote adds at an end stands for the text's, as "The fee" does for "No fee"."""
        for word, inner, outer in ((quoted[0], place.first, place.first - 1), (quoted[-1], place.end - 1, place.end)):
            if 0 <= outer < len(self._words) and word != self._word(inner):
                edge = max(inner, outer)
                is_parted = _SENTENCE_END.search(self.text, self.ends[edge - 1], self.starts[edge]) or (
                    outer < inner and _CLAUSE_NUMBER.search(self.text, self.starts[outer] - 8, self.starts[inner] + 1)
                )
                if not is_parted and not words.may_replace(word, self._word(outer)):
                    return True
        return False

    def _word(self, at: int) -> str:
        return self._names[int(self._words[at])]

    def _adjoins(self, at: int) -> bool:
        """Whether no punctuation parts a word from the one before it."""
        return not self.text[self.ends[at - 1] : self.starts[at]].strip(" \t\r\n*_")

    def _chain(self, place: Place, parts: Sequence[Sequence[str]], step: int) -> list[Place]:
        """The nearest place of each part in turn, as far as they are found."""
        chain = []
        for part in parts:
            low, high = (place.end, len(self._words)) if step > 0 else (0, place.first)
            if not (found := self._places(part, low, high, step)):
                break
            chain.append(place := found[0])
        return chain

    def _may_skip(self, before: Place, after: Place) -> bool:
        """Whether an ellipsis may join two places. It may hide no negation in the sentences that it cuts into."""
        if after.first - before.end > _NEAR and min(end - first for first, end in (before, after)) < _STANDS_ALONE:
            return False
        gap = range(before.end, after.first)
        for skipped, side in ((gap[:_NEAR], 0), (gap[::-1][:_NEAR], 1)):
            for at in skipped:
                if _SENTENCE_END.search(self.text, self.ends[at + side - 1], self.starts[at + side]):
                    break
                if words.is_negation(self._word(at)):
                    return False
        return True

    def _places(self, quoted: Sequence[str], low: int, high: int, step: int = 1) -> list[Place]:
        """The places between two words that fit a quote with the fewest slips, in the order of `step`."""
        allowed = min(len(quoted) // 4, _MOST_SLIPS) or int(len(quoted) == 3)
        for at, everywhere in self.anchors(quoted):
            slips = {}
            for anchor in self._likeliest(quoted, at, everywhere[(everywhere >= low) & (everywhere < high)][::step]):
                reach = allowed + _MOST_RESPACED
                left = self._fit(quoted[:at][::-1], self._slice(max(anchor - at - reach, low), anchor)[::-1], -1)
                right = left and self._fit(quoted[at:], self._slice(anchor, min(anchor + len(quoted) + reach, high)), 1)
                if left and right and left[0] + right[0] <= allowed:
                    place = Place(anchor - left[1], anchor + right[1])
                    if not self._replaces_neighbour(quoted, place):
                        slips[place] = left[0] + right[0]
            if slips:
                return sorted(place for place in slips if slips[place] == min(slips.values()))[::step]
        return []

    def _likeliest(self, quoted: Sequence[str], at: int, anchors: NDArray[np.intp]) -> list[int]:
        """The anchors that have most of the quote's words around them."""
        if len(anchors := anchors[:_RANKED]) > _TRIED:
            around = np.arange(max(-at, -_NEAR), min(len(quoted) - at, _NEAR))
            near = self._words.take(anchors[:, None] + around, mode="clip")
            codes = np.array([self._codes.get(word, -1) for word in quoted])
            shared = np.isin(near, codes).sum(1) + (near == codes[around + at]).sum(1)
            anchors = anchors[np.argsort(-shared, kind="stable")[:_TRIED]]
        return list(map(int, anchors))

    def _slice(self, first: int, end: int) -> list[str]:
        return [self._names[code] for code in self._words[first:end].tolist()]

    @staticmethod
    def _fit(quoted: Sequence[str], written: Sequence[str], step: int) -> tuple[int, int] | None:
        """The fewest slips with which a quote stands for the start of these words, and how many it then takes.

        Both run away from the anchor, so with a `step` of -1 they are backwards.
        """
        if written[: len(quoted)] == quoted:
            return 0, len(quoted)
        most = _MOST_SLIPS + _MOST_RESPACED
        lengths = range(max(len(quoted) - _MOST_RESPACED, 0), min(len(quoted) + most, len(written)) + 1)
        distances = sorted((Levenshtein.distance(quoted, written[:size], score_cutoff=most), size) for size in lengths)
        fits = []
        for size in (size for distance, size in distances[:4] if distance <= most):
            counts = [words.count_slips(a[::step], b[::step]) for a, b in _differences(quoted, written[:size])]
            if None not in counts:
                fits.append((sum(filter(None, counts)), -size))
        return (min(fits)[0], -min(fits)[1]) if fits else None


def _differences(quoted: Sequence[str], written: Sequence[str]) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    for is_same, group in groupby(Levenshtein.opcodes(quoted, written), lambda step: step.tag == "equal"):
        if not is_same:
            steps = list(group)
            yield quoted[steps[0].src_start : steps[-1].src_end], written[steps[0].dest_start : steps[-1].dest_end]
