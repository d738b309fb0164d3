"""Checks what a reviewer sent, stores it as answers, and reads it back in the same form."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.utils import timezone

from evaluations.blinding.layout import Layout
from evaluations.blinding.suggestions import as_spans
from evaluations.corpus.standing import refresh
from evaluations.errors import Invalid, Problem
from evaluations.models import Answer
from evaluations.schemes.answers import Address, Given, Span, read_spans
from evaluations.schemes.questions import Tags


class Entry(NamedTuple):
    """A checked answer. Its label is in stored form, and empty for an optional text that was left out."""

    label: str
    spans: tuple[Span, ...] = ()
    note: str = ""


Entries = dict[Address, Entry]


def check(layout: Layout, answers: Iterable[Given], complete: bool) -> Entries:
    """Refuses with every problem at once. Each problem's field is "question", "question/slot" or with "/field"."""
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
        label = scheme.read([]) if isinstance(scheme, Tags) else ""
    spans = read_spans(given.spans, len(layout.citable(given.slot)))
    if lacking := scheme.lacks(label, spans, given.note):
        raise ValueError(lacking)
    return Entry(label, spans, given.note)


def store(
    layout: Layout, entries: Entries, stage: str, earlier: Entries, suggested: Mapping[Address, str] | None = None
) -> None:
    """Append answers and bring their items' status up to date. Call it within the study's turn."""
    assignment, now = layout.assignment, timezone.now()
    answers = [
        Answer(
            study_id=assignment.study_id,
            item=item,
            reviewer_id=assignment.reviewer_id,
            assignment=assignment,
            stage=stage,
            label=label,
            spans=entry.spans,
            note=entry.note,
            picked=entry.label if item.other_id else "",
            suggestion=(suggested or {}).get(address, ""),
            seconds=assignment.seconds,
            at=now,
        )
        for address, entry in entries.items()
        for item, label in layout.labels(address, entry.label)
        if label or address in earlier
    ]
    Answer.objects.bulk_create(answers)
    refresh(assignment.study, [answer.item_id for answer in answers])


class Stored(NamedTuple):
    blind: Entries
    revised: Entries
    suggested: dict[Address, str]

    @property
    def final(self) -> Entries:
        return self.blind | self.revised


def stored(layout: Layout) -> Stored:
    """The latest that this assignment's reviewer said at each address."""
    address_of = {item.pk: address for address, items in layout.items.items() for item in items}
    result = Stored({}, {}, {})
    for answer in Answer.everything.filter(assignment=layout.assignment).order_by("pk"):
        address = address_of[answer.item_id]
        entries = result.revised if answer.stage == Answer.Stage.REVISED else result.blind
        entries[address] = Entry(answer.picked or answer.label, as_spans(answer.spans), answer.note)
        if answer.suggestion:
            result.suggested[address] = answer.suggestion
    return result


def as_given(layout: Layout, entries: Entries) -> tuple[Given, ...]:
    return tuple(
        Given(question=key, slot=slot, field=field, label=layout.schemes[key].typed(label), spans=spans, note=note)
        for key, slot, field in layout.items
        for label, spans, note in [entries.get((key, slot, field), Entry(""))]
        if label
    )
