"""A text as the set of its five-word phrases, hashed the same way in every process."""

import re
import unicodedata
from functools import cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from evaluations.stats.plain_text import digest, normalise_text

Hashes = NDArray[np.uint64]
Span = tuple[int, int]

WIDTH = 5
# Thai and Lao, Tibetan, Myanmar, Khmer, kana and Han: each character counts as a word.
UNSPACED = "\u0e00-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
DIGITS = re.compile(r"\d+")


def shingles(plain_text: str) -> Hashes:
    """Hash a text's phrases, sorted and distinct.

    A text of under five words is one shingle, digits and all, so it matches only exactly.
    """
    words = _word().findall(DIGITS.sub("0", plain_text))
    if len(words) < WIDTH:
        return np.array([int(digest(plain_text)[:16], 16)], np.uint64)
    hashes = np.sort(_phrases(words))
    return hashes[np.concatenate([[True], hashes[1:] != hashes[:-1]])]


def shared_spans(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """Where each of two texts, exactly as given, has phrases that the other has too."""
    if normalise_text(one) == normalise_text(other):
        return [(0, len(one))], [(0, len(other))]
    (places, phrases), (other_places, other_phrases) = _located(one), _located(other)
    return _covered(places, np.isin(phrases, other_phrases)), _covered(other_places, np.isin(other_phrases, phrases))


def scrambled(values: Hashes) -> Hashes:
    """SplitMix64's finaliser, after which any of a hash's bits can stand for it."""
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return (values ^ (values >> 31)).astype(np.uint64, copy=False)


@cache
def _word() -> re.Pattern[str]:
    r"""The pattern of a word.

    `\w` would cut a Hindi or an Arabic word at each vowel sign, so this lists what is not part of a word.
    """
    between = re.escape("".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c)[0] in "PSZC"))
    return re.compile(f"[^{between}{UNSPACED}\U0001f000-\U0001faff]+|[{UNSPACED}]")


def _phrases(words: list[str]) -> Hashes:
    codes = np.fromiter(map(crc32, map(str.encode, words)), np.uint64, len(words))
    count = max(len(words) - WIDTH + 1, 0)
    hashes = codes[:count]
    for step in range(1, WIDTH):
        hashes = hashes * 0x9E3779B97F4A7C15 + codes[step : step + count]
    return scrambled(hashes)


def _located(text: str) -> tuple[list[Span], Hashes]:
    found = list(_word().finditer(text))
    return [word.span() for word in found], _phrases([DIGITS.sub("0", normalise_text(word[0])) for word in found])


def _covered(places: list[Span], shared: NDArray[np.bool_]) -> list[Span]:
    runs: list[list[int]] = []
    for first in np.flatnonzero(shared).tolist():
        if runs and first <= runs[-1][1] + 1:
            runs[-1][1] = first + WIDTH - 1
        else:
            runs.append([first, first + WIDTH - 1])
    return [(places[first][0], places[last][1]) for first, last in runs]
