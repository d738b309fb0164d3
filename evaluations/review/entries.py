"""Checks what a reviewer sent, stores it as answers, and reads it back in the same form."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from django.utils import timezone

from evaluations.blinding.layout import Layout
from evaluations.blinding.suggestions import as_spans
from evaluations.blinding.values import Reveal
from evaluations.errors import Invalid, Problem
from evaluations.models import Answer
from evaluations.models.statements import add
from evaluations.review.advice import advised_since
from evaluations.review.citations import check_citations
from evaluations.review.conditions import conditions_of
from evaluations.schemes.answers import Address, Given, Mark, PageQuote, Span, as_quotes, read_marks, read_spans


class Entry(NamedTuple):
    """A checked answer. Its label is in stored form, and empty for an optional text that was left out.

    Its spans point into the text before masking.
    """

    label: str
    spans: tuple[Span, ...] = ()
    note: str = ""
    marks: tuple[Mark, ...] = ()
    page_quotes: tuple[PageQuote, ...] = ()


Entries = dict[Address, Entry]


def check(layout: Layout, answers: Iterable[Given], complete: bool) -> Entries:
    """Check a reviewer's answers against their screen.

    Refuses with every problem at once. Each problem's field is "question", "question/slot" or with "/field".
    """
    entries: Entries = {}
    causes: dict[Address, str] = {}
    for given in answers:
        if given.address not in layout.items:
            causes[given.address] = "this assignment does not ask this"
        elif given.address in entries:
            causes[given.address] = "answered twice"
        else:
            try:
                entries[given.address] = _entry(layout, given)
            except ValueError as error:
                causes[given.address] = str(error)
    if complete:
        for address in [each for each in layout.items if each not in entries and each not in causes]:
            try:
                entries[address] = _entry(layout, Given(question=address[0], slot=address[1], field=address[2]))
            except ValueError as error:
                causes[address] = str(error)
    if causes:
        raise Invalid(Problem(cause, field="/".join(filter(None, address))) for address, cause in causes.items())
    return entries


def _entry(layout: Layout, given: Given) -> Entry:
    scheme = layout.schemes[given.question]
    if given.label is not None and given.label != "":
        label = layout.read(given.address, given.label)
    elif scheme.required:
        raise ValueError("not answered")
    else:
        label = scheme.blank
    cited = layout.cited(given.address)
    length = len(cited.text)
    spans = cited.to_original(read_spans(given.spans, length))
    check_citations(scheme, layout.case, label, spans, given.page_quotes, given.note)
    marks = read_marks(scheme, label, given.marks, length)
    return Entry(label, spans, given.note, _moved(marks, cited.to_original), given.page_quotes)


def _moved(marks: Iterable[Mark], move: Callable[[list[Span]], tuple[Span, ...]]) -> tuple[Mark, ...]:
    return tuple(mark.model_copy(update={"span": move([mark.span])[0]}) if mark.span else mark for mark in marks)


def store(
    layout: Layout, entries: Entries, stage: str, earlier: Entries, suggested: Mapping[Address, str] | None = None
) -> None:
    """Append answers and bring their items' status up to date. Call it within `study_transaction`."""
    assignment, conditions, now = layout.assignment, conditions_of(layout), timezone.now()
    advised = advised_since(assignment.reviewer, layout.task.case_id) is not None
    answers = [
        Answer(
            study_id=assignment.study_id,
            item=item,
            reviewer_id=assignment.reviewer_id,
            assignment=assignment,
            stage=conditions.stored_stage(stage, item),
            origin=conditions.origin,
            label=label,
            spans=entry.spans,
            note=entry.note,
            marks=[mark.model_dump(mode="json") for mark in entry.marks],
            page_quotes=[quote.model_dump() for quote in entry.page_quotes],
            picked=entry.label if item.other_id else "",
            suggestion=(suggested or {}).get(address, ""),
            seconds=assignment.seconds,
            guidance_version=assignment.reviewer.guidance_version,
            advised=advised,
            at=now,
        )
        for address, entry in entries.items()
        for item, label in layout.labels(address, entry.label)
        if label or address in earlier
    ]
    for answer in answers:
        add(answer)
    conditions.note_stored([answer.item_id for answer in answers])


def suggested_in(layout: Layout, shown: Reveal | None) -> dict[Address, str]:
    """The stored form of each label that is suggested. An answer in words enters no figure, and needs none."""
    return {
        address: layout.read(address, each.label)
        for each in (shown.suggestions if shown else ())
        if not layout.schemes[each.question].free_text
        for address in [(each.question, each.slot or "", each.field or "")]
    }


class StoredEntries(NamedTuple):
    blind: Entries
    revised: Entries
    suggested: dict[Address, str]

    @property
    def final(self) -> Entries:
        return self.blind | self.revised


def read_stored(layout: Layout) -> StoredEntries:
    """The latest that this assignment's reviewer said at each address. `blind` is what they locked."""
    address_of = {item.pk: address for address, items in layout.items.items() for item in items}
    result, answered, conditions = StoredEntries({}, {}, {}), set(), conditions_of(layout)
    for answer in Answer.everything.filter(assignment=layout.assignment).order_by("pk"):
        address = address_of[answer.item_id]
        later = conditions.is_revision(answer, follows_another=answer.item_id in answered)
        answered.add(answer.item_id)
        entries = result.revised if later else result.blind
        marks = tuple(map(Mark.model_validate, answer.marks))
        entries[address] = Entry(
            answer.picked or answer.label, as_spans(answer.spans), answer.note, marks, as_quotes(answer.page_quotes)
        )
        if answer.suggestion:
            result.suggested[address] = answer.suggestion
    return result


def as_given(layout: Layout, entries: Entries) -> tuple[Given, ...]:
    return tuple(
        layout.spelled(_given(layout, address, entry))
        for address in layout.items
        if (entry := entries.get(address)) and entry.label
    )


def _given(layout: Layout, address: Address, entry: Entry) -> Given:
    key, slot, field = address
    cited = layout.cited(address)
    return Given(
        question=key,
        slot=slot,
        field=field,
        label=layout.schemes[key].typed(entry.label),
        spans=cited.to_shown(entry.spans),
        note=entry.note,
        marks=_moved(entry.marks, cited.to_shown),
        page_quotes=entry.page_quotes,
    )
