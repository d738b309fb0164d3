"""Search inside one text, by phrase and by BM25 over its sentences."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from evaluations.schemes.answers import Span

MOST_MATCHES = 200
MOST_RANKED = 5
LONGEST_PASSAGE = 600
SHORTEST_PASSAGE = 40
# Words count as the same if they share this many letters, which joins "disclose" and "disclosure" in any language.
STEM = 6
# The share of passages beyond which a word is common.
COMMON = 0.25
K1, B = 1.2, 0.75

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|\n\s*")
# Scripts that are written without spaces are searched by character.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")


def phrase_matches(text: str, query: str) -> tuple[Span, ...]:
    """Find a phrase, whatever its letter case, spacing and style of quotation marks, as in the browser."""
    pattern = r"\s+".join(map(re.escape, query.split()))
    pattern = re.sub('["“”]', '["“”]', re.sub("['‘’]", "['‘’]", pattern))
    return tuple(match.span() for match in islice(re.finditer(pattern, text, re.IGNORECASE), MOST_MATCHES))


def ranked_passages(text: str, query: str) -> tuple[Span, ...]:
    """Find the passages that fit a query, the best first.

    A word that is all over the text finds nothing by itself, unless the query has no other.
    """
    passages = {span: Counter(_terms(text[slice(*span)])) for span in _passages(text)}
    spread = {term: sum(term in words for words in passages.values()) for term in sorted(set(_terms(query)))}
    telling = [term for term, count in spread.items() if count <= max(MOST_RANKED, COMMON * len(passages))] or spread
    found = [span for span, words in passages.items() if any(term in words for term in telling)]
    typical = sum(words.total() for words in passages.values()) / len(passages) if found else 1

    def score(span: Span) -> float:
        words = passages[span]
        damping = K1 * (1 - B + B * words.total() / typical)
        return sum(
            math.log((len(passages) + 1) / (count + 0.5)) * words[term] / (words[term] + damping)
            for term, count in spread.items()
        )

    return tuple(sorted(found, key=score, reverse=True)[:MOST_RANKED])


def _passages(text: str) -> Iterator[Span]:
    """Sentences. A heading or a number joins the one after it, and a very long one is cut at a space."""
    start = 0
    for end, after in [*(gap.span() for gap in _SENTENCE_END.finditer(text)), (len(text), len(text))]:
        while end - start > LONGEST_PASSAGE:
            space = text.rfind(" ", start + SHORTEST_PASSAGE, start + LONGEST_PASSAGE)
            cut = space + 1 if space > 0 else start + LONGEST_PASSAGE
            yield start, cut
            start = cut
        if end - start >= SHORTEST_PASSAGE or (after == len(text) and end > start):
            yield start, end
            start = after


def _terms(text: str) -> list[str]:
    return [word.removesuffix("s")[:STEM] for word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold())]
