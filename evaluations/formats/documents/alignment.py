"""Finds a page's words in a text that an earlier reader made of the same page.

The two can differ in spacing, hyphens, the order of columns or of right-to-left letters, and in what they hold at all.
A word whose place is in any doubt gets none: it is better left unmarked than marked for another.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from rapidfuzz.distance import Indel

Span = tuple[int, int]

# The lengths of the runs of letters that place a passage if each side has them once.
_ANCHORS = (24, 10)
# The most letters between two placed passages that are compared one by one.
_LONGEST_GAP = 2_000
# One reader writes these where another does not.
_IGNORED = frozenset("-‐‑\xad^_")
# A word, or one character of a script that has no spaces.
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")

_LABEL = re.compile(r"^.{1,4}$", re.MULTILINE)


def squeeze(text: str) -> str:
    """A text's letters and digits alone, without case or accents."""
    return "".join(letter for character in text for letter in _fold(character) if letter.isalnum())


def align_words(words: Sequence[str], text: str) -> list[Span | None]:
    """Give each word's span in the text, or None if the text lacks it or could mean it in two places."""
    ours = [(letter, number) for number, word in enumerate(words) for each in word for letter in _fold(each)]
    theirs = [(letter, offset) for offset, each in enumerate(text) for letter in _fold(each)]
    pairs = _pair_letters(*("".join(letter for letter, _ in side) for side in (ours, theirs)))
    spans: list[Span | None] = [None] * len(words)
    for number, group in groupby(range(len(ours)), lambda at: ours[at][1]):
        own = list(group)
        needed = [at for at in own if ours[at][0].isalnum()] or own
        places = [pairs[at] for at in own if at in pairs]
        if all(at in pairs for at in needed) and places == sorted(places):
            start, end = theirs[places[0]][1], theirs[places[-1]][1] + 1
            if squeeze(text[start:end]) == squeeze(words[number]):
                spans[number] = _with_marks(text, start, end, words[number])
    _drop_fragments(spans, text)
    _drop_labels(spans, words, text)
    _place_lone_words(spans, words, text)
    return spans


def _fold(character: str) -> str:
    letters = unicodedata.normalize("NFKD", character).casefold()
    return "".join(each for each in letters if each not in _IGNORED and unicodedata.category(each)[0] not in "MZC")


def _pair_letters(ours: str, theirs: str) -> dict[int, int]:
    """Map the places of one string to those of the other. Passages may have moved."""
    if ours == theirs:
        return {at: at for at in range(len(ours))}
    pairs: dict[int, int] = {}
    for length in _ANCHORS:
        taken = set(pairs.values())
        found = {pair for pair in _anchored(ours, theirs, length) if pair[0] not in pairs and pair[1] not in taken}
        # Where two passages claim a letter, as when both go on with "The", neither gets it.
        left, right = (Counter(pair[side] for pair in found) for side in (0, 1))
        pairs.update(pair for pair in found if left[pair[0]] == right[pair[1]] == 1)
    taken = set(pairs.values())
    for (here, there), (until, to) in pairwise([(-1, -1), *sorted(pairs.items()), (len(ours), len(theirs))]):
        if 1 < until - here <= _LONGEST_GAP and 1 < to - there <= _LONGEST_GAP:
            gap = range(there + 1, to)
            if taken.isdisjoint(gap):
                certain = _certain_pairs(ours[here + 1 : until], theirs[there + 1 : to])
                pairs.update((here + 1 + one, there + 1 + other) for one, other in certain)
                taken.update(gap)
    return pairs


def _anchored(ours: str, theirs: str, length: int) -> Iterator[tuple[int, int]]:
    """The pairs of places in every common passage that has a run of this length which occurs nowhere else."""
    elsewhere, reached = _lone_runs(theirs, length), dict[int, int]()
    for run, here in _lone_runs(ours, length).items():
        if run not in elsewhere or here < reached.get(shift := elsewhere[run] - here, 0):
            continue
        start, end = here, here + length
        while min(start, start + shift) > 0 and ours[start - 1] == theirs[start - 1 + shift]:
            start -= 1
        while end < min(len(ours), len(theirs) - shift) and ours[end] == theirs[end + shift]:
            end += 1
        reached[shift] = end
        yield from ((at, at + shift) for at in range(start, end))


def _lone_runs(string: str, length: int) -> dict[str, int]:
    runs = [string[at : at + length] for at in range(len(string) - length + 1)]
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}


def _certain_pairs(ours: str, theirs: str) -> set[tuple[int, int]]:
    """The pairs of places on which a comparison from the front and one from the back agree."""

    def compare(one: str, other: str) -> set[tuple[int, int]]:
        blocks = Indel.opcodes(one, other).as_matching_blocks()
        return {(block.a + at, block.b + at) for block in blocks for at in range(block.size)}

    backwards = {(len(ours) - 1 - one, len(theirs) - 1 - other) for one, other in compare(ours[::-1], theirs[::-1])}
    return compare(ours, theirs) & backwards


def _with_marks(text: str, start: int, end: int, word: str) -> Span:
    """Widen a span over the accents and hyphens that belong to its word and that the comparison left out."""
    while end < len(text) and unicodedata.category(text[end])[0] == "M":
        end += 1
    start -= start > 0 and text[start - 1] == word[0] and word[0] in _IGNORED
    return start, end + (text[end : end + 1] == word[-1] and word[-1] in _IGNORED)


def _drop_fragments(spans: list[Span | None], text: str) -> None:
    """Take back the words that were placed in part of a longer one, such as "able" in "unable"."""
    owners = {at: number for number, span in enumerate(spans) if span for at in range(*span)}
    for word in _WORD.finditer(text):
        if len(covered := [owners[at] for at in range(*word.span()) if at in owners]) < len(word[0]):
            for number in covered:
                spans[number] = None


def _drop_labels(spans: list[Span | None], words: Sequence[str], text: str) -> None:
    """Take back words that recur and all but fill their line. A figure's labels have no order to tell them apart by."""
    counts = Counter(map(str.casefold, words)) | Counter(text.casefold().split())
    labels = {at for line in _LABEL.finditer(text) for at in range(*line.span())}
    for number, span in enumerate(spans):
        if span and span[0] in labels and counts[words[number].casefold()] > 1:
            spans[number] = None


def _place_lone_words(spans: list[Span | None], words: Sequence[str], text: str) -> None:
    """Place the words that each side has just once, even if a right-to-left word's letters are turned round."""

    def key(word: str) -> str:
        letters = squeeze(word)
        is_turned = any(unicodedata.bidirectional(each) in ("R", "AL") for each in letters)
        return "".join(sorted(letters)) if is_turned else letters

    theirs = [(key(word[0]), word.span()) for word in re.finditer(r"\S+", text)]
    ours, counts, places = [key(word) for word in words], Counter(each for each, _ in theirs), dict(theirs)
    own_counts, taken = Counter(ours), {at for span in spans if span for at in range(*span)}
    for number, each in enumerate(ours):
        is_lone = len(each) > 1 and own_counts[each] == counts[each] == 1
        if is_lone and not spans[number] and taken.isdisjoint(range(*places[each])):
            spans[number] = places[each]
