"""A trial reviewer's searches and opened passages, which are the same in both arms and go on record."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, StrictInt, StringConstraints

from evaluations.blinding.layout import Layout
from evaluations.errors import Forbidden, Invalid, Problem
from evaluations.models import Assignment, Lookup, TrialSeat
from evaluations.schemes.answers import Span, read_spans
from evaluations.schemes.validation import Strict, storable
from evaluations.trials.text_search import phrase_matches, ranked_passages

# For one case. Beyond it searching still works, and is no longer recorded.
MOST_LOOKUPS = 2_000


class Search(Strict):
    query: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500), AfterValidator(storable)
    ]


class OpenedPassage(Strict):
    kind: Literal["found", "retrieved", "suggested"]
    start: StrictInt
    end: StrictInt


@dataclass(frozen=True)
class Found:
    """Spans of the case's text: where the words stand as a phrase, and the passages that fit them best."""

    matches: tuple[Span, ...]
    ranked: tuple[Span, ...]


def search(assignment: Assignment, asked: Search) -> Found:
    layout = Layout(assignment)
    _record(_seat(layout), kind=Lookup.Kind.SEARCH, query=asked.query)
    text = layout.case.citable
    return Found(phrase_matches(text, asked.query), ranked_passages(text, asked.query))


def open_passage(assignment: Assignment, opened: OpenedPassage) -> None:
    layout = Layout(assignment)
    seat, longest = _seat(layout), max(map(len, [layout.case.citable, *layout.texts.values()]))
    try:
        [span] = read_spans([(opened.start, opened.end)], longest)
    except ValueError as error:
        raise Invalid(Problem(str(error), field="end")) from None
    _record(seat, kind=opened.kind, span=span)


def _seat(layout: Layout) -> TrialSeat:
    if layout.seat is None:
        raise Forbidden("This case has no ranked search.")
    return layout.seat


def _record(seat: TrialSeat, **lookup: object) -> None:
    """Store a lookup, if its reviewer is still at work. Looking back over finished work is no part of it."""
    assignment = Assignment.objects.get(task=seat.task_id)
    at_work = assignment.state in ("open", "expired") or assignment.awaiting
    if at_work and seat.lookups.count() < MOST_LOOKUPS:
        Lookup.objects.create(study_id=seat.study_id, seat=seat, **lookup)
