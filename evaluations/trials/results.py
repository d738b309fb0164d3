"""Reads the answers of a trial that was planned here. They score a model, so callers require unblinding."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Count, QuerySet

from evaluations.corpus.splits import sealed_splits
from evaluations.models import Answer, Exposure, Lookup, Trial, TrialItem, TrialSeat
from evaluations.schemes.questions import UNREADABLE
from evaluations.studies.questions import questions_by_id
from evaluations.trials.analysis import CaseReview, TrialAnswer
from evaluations.trials.progress import ANSWERED, live_seats


@dataclass(frozen=True)
class Lookups:
    """How many reviews one arm finished, and the searches made and passages opened in them."""

    reviews: int
    searches: int
    passages: int


@dataclass(frozen=True)
class TrialRecords:
    """All that a trial's results are computed from. `plan` is None for one that was run elsewhere."""

    plan: Trial | None
    judged: list[TrialAnswer]
    # Those whose labels may be named.
    unsealed: list[TrialAnswer]
    # The answers without what was changed in sight of the results, if anything was.
    planned: list[TrialAnswer] | None
    sittings: list[CaseReview]
    reference: str
    origin: dict[str, int]
    model: str | None
    model_run: str | None
    simulated: bool
    attempt: int = 1
    # By arm, for a trial that was planned here.
    replaced: dict[str, int] | None = None
    lookups: dict[str, Lookups] | None = None
    # Faults that only a trial run elsewhere can have.
    met_twice: int = 0
    own_reference: bool = False


class SeatRow(NamedTuple):
    """A `TrialSeat`, with its reviewer's name and its case's key."""

    arm: str
    state: str
    replaced: str
    seconds: float | None
    reviewer: int
    case: int
    family: str
    unreadable: bool
    name: str
    key: str


def read_trial(trial: Trial) -> TrialRecords:
    """Read a trial's seats and answers. Call it within `consistent_view`.

    A finished trial keeps counting a case that was sealed afterwards, but names none of its labels.
    """
    sealed = trial.seats.filter(case__split__in=sealed_splits(trial.study))
    scored, items = live_seats(trial), trial.items.exclude(item__question__key__in=trial.withdrawn_questions)
    if not trial.finished_at:
        scored, items = scored.exclude(pk__in=sealed.values("pk")), items.filter(item__retired=False)
    seats = _read_seats(scored)
    judged = list(_judged(trial, seats, items))
    flagged = {(row.reviewer, row.case) for row in judged if row.final == UNREADABLE}
    sittings = [
        CaseReview(seat.arm, seat.family, seat.name, seat.unreadable or (seat.name, seat.key) in flagged, seat.seconds)
        for seat in seats
        if seat.state != TrialSeat.State.WAITING
    ]
    labelled = items.filter(item__case__in=scored.values("case")).exclude(reference="")
    replaced = Counter(seat.arm for seat in seats if seat.replaced)
    hidden = set(sealed.values_list("case__key", flat=True))
    earlier = Trial.objects.filter(study=trial.study_id, model=trial.model, number__lt=trial.number, simulated=False)
    answered = scored.filter(state__in=ANSWERED, reviewer__discarded_at=None)
    return TrialRecords(
        plan=trial,
        judged=judged,
        unsealed=[row for row in judged if row.case not in hidden],
        planned=_planned(trial),
        sittings=sittings,
        reference=trial.reference,
        origin=dict(labelled.order_by("origin").values_list("origin").annotate(Count("pk"))),
        model=trial.model,
        model_run=trial.model_run,
        simulated=trial.simulated,
        attempt=earlier.filter(seats__state__in=ANSWERED).distinct().count() + 1,
        replaced={arm: replaced[arm] for arm in TrialSeat.Arm.values},
        lookups={arm: _lookups(answered.filter(arm=arm)) for arm in TrialSeat.Arm.values},
    )


def _planned(trial: Trial) -> list[TrialAnswer] | None:
    """Every planned answer, if some were withdrawn while someone could see the results."""
    if trial.finished_at and (trial.withdrawn_questions or trial.seats.filter(withdrawn=True).exists()):
        unblindings = Exposure.objects.filter(study=trial.study_id, kind=Exposure.Kind.UNBLINDED)
        if unblindings.filter(at__lte=trial.finished_at).exists():
            return list(_judged(trial, _read_seats(trial.seats.order_by("pk")), trial.items.all()))
    return None


def _read_seats(seats: QuerySet[TrialSeat]) -> list[SeatRow]:
    """Give these seats. One whose answers are discarded counts as unanswered, and so against any verdict."""
    rows = [SeatRow(*row) for row in seats.values_list(*SeatRow._fields[:-2], "reviewer__name", "case__key")]
    discarded = set(seats.exclude(reviewer__discarded_at=None).values_list("reviewer", flat=True))
    return [
        row._replace(state=TrialSeat.State.OPENED, seconds=None)
        if row.reviewer in discarded and row.state in ANSWERED
        else row
        for row in rows
    ]


def _judged(trial: Trial, seats: list[SeatRow], items: QuerySet[TrialItem]) -> Iterator[TrialAnswer]:
    """Everything that was assigned, answered or not. Labels that were imported apart from the trial are not its own."""
    questions = questions_by_id(trial.study_id)
    asked = defaultdict(list)
    columns = ("item__case", "item", "item__question", "reference", "suggestion")
    for case, *row in items.order_by("pk").values_list(*columns):
        asked[case].append(row)
    given: dict[tuple[int, int, str], list[tuple[str, str | None]]] = defaultdict(list)
    answers = Answer.objects.filter(item__in=items.values("item"), stage__in=TrialSeat.Arm.values, batch=trial.batch_id)
    for item, reviewer, stage, label, shown in answers.order_by("pk").values_list(
        "item", "reviewer", "stage", "label", "suggestion"
    ):
        given[item, reviewer, stage].append((label, shown))
    for seat in seats:
        for item, question, reference, frozen in () if seat.replaced else asked[seat.case]:
            said = given[item, seat.reviewer, seat.arm] if seat.state in ANSWERED else []
            yield TrialAnswer(
                arm=seat.arm,
                family=seat.family,
                reviewer=seat.name,
                item=item,
                case=seat.key,
                question=questions[question].key,
                evidence=questions[question].scheme.cites_evidence,
                reference=reference,
                suggestion=(said[-1][1] or "") if said and seat.arm == TrialSeat.Arm.ASSISTED else frozen,
                first=said[0][0] if said and trial.timing == Trial.Timing.AFTER else "",
                final=said[-1][0] if said else "",
            )


def _lookups(seats: QuerySet[TrialSeat]) -> Lookups:
    """Count searches and passages. A query that the next one goes on from was still being typed."""
    made = Lookup.objects.filter(seat__in=seats).order_by("seat", "pk")
    queries = [*made.filter(kind=Lookup.Kind.SEARCH).values_list("seat", "query"), (0, "")]
    searches = sum(seat != then or not later.startswith(query) for (seat, query), (then, later) in pairwise(queries))
    return Lookups(reviews=seats.count(), searches=searches, passages=made.exclude(kind=Lookup.Kind.SEARCH).count())
