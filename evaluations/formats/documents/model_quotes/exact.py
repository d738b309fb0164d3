"""The copies of a quote that differ from it only in spacing and in the style of their quotation marks."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from evaluations.formats.documents.model_quotes import words
from evaluations.formats.documents.quotes import squeezed

Span = tuple[int, int]

_SPACE = re.compile(r"([\s\u00ad\u200b\ufeff]+)")
# How far a word that a quote cuts into may reach beyond it.
_AROUND = 40


class Stretch:
    """A part of a text, to be searched without its spaces."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._start, self._end = text, start, end
        self._squeezed = squeezed(text[start:end])

    def copies(self, quote: str) -> Iterator[Span]:
        wanted, at = squeezed(quote), -1
        while wanted and (at := self._squeezed.find(wanted, at + 1)) >= 0:
            span = self._offset(at), self._offset(at + len(wanted) - 1) + 1
            if _says_the_same(self._text, span, quote):
                yield span
                at += len(wanted) - 1

    @cached_property
    def _starts(self) -> tuple[list[int], list[int]]:
        """Where each run of visible characters starts: without the spaces, and in the text."""
        lengths = list(map(len, _SPACE.split(self._text[self._start : self._end])))
        return [0, *accumulate(lengths[::2])], list(accumulate(lengths, initial=self._start))[::2]

    def _offset(self, at: int) -> int:
        squeezed_starts, starts = self._starts
        run = bisect_right(squeezed_starts, at) - 1
        return starts[run] + at - squeezed_starts[run]


def _says_the_same(text: str, span: Span, quote: str) -> bool:
    """The same characters can still say something else: 5 cut from 50, "paid" from "unpaid", or 15 for "1 5"."""
    start, end = span
    for edge in span:
        for word in words.find_words(text, max(edge - _AROUND, 0), edge + _AROUND):
            if word.start() < edge < word.end():
                before, after = text[word.start() : edge].casefold(), text[edge : word.end()].casefold()
                turns = words.NEGATING_START.fullmatch(before) if edge == start else words.NEGATING_END.fullmatch(after)
                if turns or words.bears_meaning(words.plain(word[0])):
                    return False
    found = text[start:end]
    return found.split() == quote.split() or words.is_respaced(words.plain_words(quote), words.plain_words(found))
