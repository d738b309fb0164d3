"""The words, the page and the step that each span cites, for whoever reads results without the text at hand.

The words are as stored, with no name masked, so they are only for someone who has unblinded.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, NotRequired, TypeVar

from django.db.models.functions import Coalesce
from typing_extensions import TypedDict  # pydantic refuses that of `typing` before Python 3.12.

from evaluations.conversations.parts import Transcript
from evaluations.conversations.places import Step, list_steps, step_of
from evaluations.corpus.paged_reads import PAGE, read_pages
from evaluations.formats.sizes import batches_by_size, size_of
from evaluations.models import Case, Document, Item, Output, Question
from evaluations.models.base import Importable
from evaluations.models.bulk import among

T = TypeVar("T")
# An id, and the spans that were cited there.
Cited = tuple[int, Sequence[Sequence[int]]]


class Quote(TypedDict):
    text: str
    # Where its first word stands, from 1. None for a text that has no pages.
    page: int | None
    # Only in a conversation: the step that holds most of it, and the function if that is a call.
    step: NotRequired[int]
    function: NotRequired[str | None]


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
        conversation = (model, column) == (Output, "text")
        layout = ["page_starts"] if model is Document else ["parts"] if conversation else []
        for rows in read_pages(model.everything.filter(pk__in=among(wanted)), column, *layout):
            for pk, text, *laid_out in rows:
                steps = list_steps(*Transcript.load(text, laid_out[0])) if conversation else ()
                starts = laid_out[0] if model is Document else ()
                for place in wanted[pk]:
                    quotes[place] = [_quote(text, span, starts, steps) for span in cited[place][1]]
    return quotes


def with_quotes(
    rows: Iterable[T], cited: Callable[[T], Cited], *, of_cases: bool = False
) -> Iterator[tuple[T, list[Quote]]]:
    """Each row with its quotes, a bounded number of bytes at a time."""

    def size(row: T) -> int:
        return sum(end - start for start, end in cited(row)[1])

    remaining = iter(rows)
    for first in remaining:
        if not cited(first)[1]:
            yield first, []
            continue
        batch = next(batches_by_size(chain([first], remaining), PAGE, lambda row: size(row) + size_of(row)))
        yield from zip(batch, quote_spans(list(map(cited, batch)), of_cases=of_cases), strict=True)


def list_spans(record: dict[str, Any]) -> list[Sequence[int]]:
    """A record's spans, and then those of its tags."""
    return [*record["spans"], *(mark["span"] for mark in record.get("marks", ()) if mark.get("span"))]


def add_quotes(record: dict[str, Any], quotes: Sequence[Quote]) -> dict[str, Any]:
    """Give a record the quotes of `list_spans`: its own as `quotes`, and to each tag on a step that step."""
    own = len(record["spans"])
    quoted, of_marks = record | {"quotes": list(quotes[:own])}, iter(quotes[own:])
    if quotes[own:]:
        quoted["marks"] = [mark | _step(next(of_marks)) if mark.get("span") else mark for mark in record["marks"]]
    return quoted


def _step(quote: Quote) -> dict[str, Any]:
    return {"step": quote["step"], "function": quote["function"]} if "step" in quote else {}


def _quote(text: str, span: Sequence[int], page_starts: Sequence[int], steps: Sequence[Step]) -> Quote:
    start, end = span
    words = text[start:end]
    first_word = end - len(words.lstrip()) if words.strip() else start
    quote: Quote = {"text": words, "page": bisect_right(page_starts, first_word) or None}
    if step := step_of(steps, span):
        quote["step"], quote["function"] = step.number, step.function
    return quote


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
