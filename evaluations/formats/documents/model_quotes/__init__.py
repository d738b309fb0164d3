"""Whether what a model quoted is in a text: exactly, approximately or not at all."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Literal, TypedDict, get_args

from evaluations.formats.documents.model_quotes.exact import Span, Stretch
from evaluations.formats.documents.model_quotes.running_lines import blank_running_lines
from evaluations.formats.documents.model_quotes.words import find_words, plain_words

if TYPE_CHECKING:
    from evaluations.formats.documents.model_quotes.approximate import Place, WordIndex

# From best to worst.
Match = Literal["exact", "approximate", "not_found"]
MATCHES: tuple[Match, ...] = get_args(Match)

MOST_COPIES = 200
# A longer text is searched only around a quote's rarest words.
_SEARCHED_WHOLE = 200_000
# A quote with more words or parts can only be exact.
_MOST_WORDS, _MOST_PARTS = 2_000, 20
# The parts of a quote are cited as one passage if no more characters lie between them.
_JOINED = 200
_ELLIPSIS = re.compile(r"…|⋯|\.(?: ?\.){2,}")
# How models and tables say that there is no quote.
_NO_QUOTE = re.compile(r"\W*(n/?a|nan|none|null)?\W*", re.IGNORECASE)


class ModelQuote(TypedDict):
    # In the model's own words.
    text: str
    match: Match
    # Where it stands first: no span if it was not found, and several if an ellipsis skips much.
    spans: list[list[int]]
    # Where else it stands.
    repeats: list[list[int]]


def is_quote(text: str) -> bool:
    return len(text) > 20 or not _NO_QUOTE.fullmatch(text)


def worst_match(quotes: Iterable[ModelQuote]) -> Match | None:
    return max((quote["match"] for quote in quotes), key=MATCHES.index, default=None)


def cited_spans(quotes: Iterable[ModelQuote]) -> list[list[int]]:
    return [list(span) for span in sorted({tuple(span) for quote in quotes for span in quote["spans"]})]


class QuoteFinder:
    """Finds any number of quotes in one text, which it prepares once."""

    def __init__(self, text: str) -> None:
        self._text = text

    def find_all(self, quotes: Iterable[str]) -> list[ModelQuote]:
        return [self.find(quote) for quote in dict.fromkeys(map(str.strip, quotes)) if is_quote(quote)]

    def find(self, quote: str) -> ModelQuote:
        match: Match = "exact"
        copies = [[span] for span in self._exact(quote)]
        if not copies:
            copies = list(self._approximate(quote))
            match = "approximate" if copies else "not_found"
        spans = [list(span) for copy in copies[:1] for span in copy]
        repeats = [list(span) for copy in copies[1:] for span in copy]
        return {"text": quote, "match": match, "spans": spans, "repeats": repeats}

    @cached_property
    def _whole(self) -> Stretch:
        return Stretch(self._text, 0, len(self._text))

    @cached_property
    def _index(self) -> "WordIndex":
        return _index_words(self._text)

    @cached_property
    def _body(self) -> "WordIndex":
        """The words without the pages' headers and footers."""
        body = blank_running_lines(self._text)
        return self._index if body == self._text else _index_words(body)

    def _exact(self, quote: str) -> list[Span]:
        """Each copy, those that have the same spacing first."""
        found = (span for stretch in self._stretches(quote) for span in stretch.copies(quote))
        return sorted(set(islice(found, MOST_COPIES)), key=lambda span: (self._text[slice(*span)] != quote, span))

    def _stretches(self, quote: str) -> Iterator[Stretch]:
        # The first and the last word may be cut.
        inner = plain_words(quote)[1:-1] if len(self._text) > _SEARCHED_WHOLE else []
        anchors = self._index.anchors(inner) if len(inner) > 1 else None
        reach = 2 * len(quote) + 200
        if anchors is None or (anchors and len(anchors[0][1]) * reach * 100 > len(self._text)):
            yield self._whole
            return
        for word in anchors[0][1] if anchors else ():
            start = self._index.starts[word]
            yield Stretch(self._text, max(start - reach, 0), start + reach)

    def _approximate(self, quote: str) -> Iterator[list[Span]]:
        parts = [part for part in map(plain_words, _ELLIPSIS.split(quote)) if part]
        if 0 < len(parts) <= _MOST_PARTS and sum(map(len, parts)) <= _MOST_WORDS:
            ending = quote[[*find_words(quote)][-1].end() :][:1].strip()
            copies = [self._spans(self._body, places, ending) for places in self._body.locate(parts)]
            if not copies and self._body is not self._index:
                # Only a quote of a header or footer is still to be found.
                found = (self._spans(self._index, places, ending) for places in self._index.locate(parts))
                copies = [spans for spans in found if any(map(self._has_running_line, spans))]
            yield from copies

    def _has_running_line(self, span: Span) -> bool:
        return self._body.text[slice(*span)] != self._text[slice(*span)]

    def _spans(self, index: "WordIndex", places: Sequence["Place"], ending: str) -> list[Span]:
        """The spans of a quote's parts, with the full stop or other mark that ends it if the text has that too."""
        spans: list[Span] = []
        for place in places:
            start, end = index.starts[place.first], index.ends[place.end - 1]
            spans.append((spans.pop()[0] if spans and start - spans[-1][1] <= _JOINED else start, end))
        start, end = spans.pop()
        return [*spans, (start, end + len(ending) * self._text.startswith(ending, end))]


def _index_words(text: str) -> "WordIndex":
    from evaluations.formats.documents.model_quotes.approximate import WordIndex  # It loads NumPy, which is slow.

    return WordIndex(text)
