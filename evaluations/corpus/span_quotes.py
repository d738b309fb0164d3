"""The words and the page that each span cites, for whoever reads results without the text at hand.

The words are as stored, with no name masked, so they are only for someone who has unblinded.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypedDict, TypeVar

from django.db.models.functions import Coalesce

from evaluations.corpus.bulk import among
from evaluations.corpus.paged_reads import PAGE, read_pages
from evaluations.formats.sizes import batches_by_size, size_of
from evaluations.models import Case, Document, Item, Output, Question
from evaluations.models.base import Importable

T = TypeVar("T")
# An id, and the spans that were cited there.
Cited = tuple[int, Sequence[Sequence[int]]]


class Quote(TypedDict):
    text: str
    # Where its first word stands, from 1. None for a text that has no pages.
    page: int | None


class _Text(NamedTuple):
    """Where a text is stored."""

    model: type[Importable]
    column: str
    pk: int


def quote_spans(cited: Sequence[Cited], *, of_cases: bool = False) -> list[list[Quote]]:
    """The quotes of each item's spans, or with `of_cases` each case's. Every text is read once."""
    ids = {pk for pk, spans in cited if spans}
    if not ids:
        return [[] for _ in cited]
    texts = _case_texts(ids) if of_cases else _item_texts(ids)
    places: dict[tuple[type[Importable], str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, (pk, spans) in enumerate(cited):
        if spans:
            places[texts[pk][:2]][texts[pk].pk].append(place)
    quotes: list[list[Quote]] = [[] for _ in cited]
    for (model, column), wanted in places.items():
        pages = ["page_starts"] if model is Document else []
        for rows in read_pages(model.everything.filter(pk__in=among(wanted)), column, *pages):
            for pk, text, *starts in rows:
                for place in wanted[pk]:
                    quotes[place] = [_quote(text, span, starts[0] if starts else ()) for span in cited[place][1]]
    return quotes


def with_quotes(
    rows: Iterable[T], cited: Callable[[T], Cited], *, of_cases: bool = False
) -> Iterator[tuple[T, list[Quote]]]:
    """Each row with its quotes, a bounded number of bytes at a time."""

    def size(row: T) -> int:
        return sum(end - start for start, end in cited(row)[1])

    for batch in batches_by_size(rows, PAGE, lambda row: size(row) + size_of(row)):
        yield from zip(batch, quote_spans(list(map(cited, batch)), of_cases=of_cases), strict=True)


def _quote(text: str, span: Sequence[int], page_starts: Sequence[int]) -> Quote:
    start, end = span
    words = text[start:end]
    first_word = end - len(words.lstrip()) if words.strip() else start
    return {"text": words, "page": bisect_right(page_starts, first_word) or None}


def _case_texts(ids: set[int]) -> dict[int, _Text]:
    cases = Case.everything.filter(pk__in=among(ids)).values_list("pk", "document")
    return {pk: _case_text(pk, document) for pk, document in cases}


def _item_texts(ids: set[int]) -> dict[int, _Text]:
    items = Item.everything.filter(pk__in=among(ids))
    found = list(
        items.values_list("pk", "question", "output", "other", "case", Coalesce("former_document", "case__document"))
    )
    questions = Question.objects.filter(pk__in={question for _, question, *_ in found})
    columns = {each.pk: "context" if each.scheme.judges == "retrieval" else "text" for each in questions}
    return {
        pk: _Text(Output, columns[question], output) if output and not other else _case_text(case, document)
        for pk, question, output, other, case, document in found
    }


def _case_text(case: int, document: int | None) -> _Text:
    return _Text(Document, "text", document) if document else _Text(Case, "prompt", case)
