"""The results of a trial that was planned here. They score a model, so callers require unblinding."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Count, QuerySet

from evaluations.corpus.splits import sealed_splits
from evaluations.models import Answer, Lookup, Trial, TrialSeat
from evaluations.schemes.questions import UNREADABLE
from evaluations.studies.questions import questions_by_id
from evaluations.trials.analysis import Json, Judged, Sitting, figures
from evaluations.trials.progress import ANSWERED, is_provisional, live_seats

PLAN = ("number", "reference", "reference_sha256", "model", "model_run", "timing", "seed", "simulated", "left_out")


class Seated(NamedTuple):
    """A `TrialSeat`, with what is needed of its reviewer and its case."""

    arm: str
    state: str
    replaced: str
    seconds: float | None
    reviewer: int
    case: int
    name: str
    key: str
    family: str
    failure: str | None


def results(trial: Trial) -> tuple[Json, list[Judged]]:
    """With the rows that they were computed from. Call it within `consistent_view`."""
    scored = live_seats(trial).exclude(case__split__in=sealed_splits(trial.study))
    joined = ("reviewer__name", "case__key", "case__family", "case__document__failure")
    seats = [Seated(*row) for row in scored.values_list(*Seated._fields[: -len(joined)], *joined)]
    judged = list(_judged(trial, [seat for seat in seats if not seat.replaced]))
    flagged = {(row.reviewer, row.case) for row in judged if row.final == UNREADABLE}
    sittings = [
        Sitting(seat.arm, seat.family, seat.name, bool(seat.failure) or (seat.name, seat.key) in flagged, seat.seconds)
        for seat in seats
        if seat.state != TrialSeat.State.WAITING
    ]
    labelled = trial.items.filter(item__retired=False, item__case__in=scored.values("case")).exclude(reference="")
    replaced = Counter(seat.arm for seat in seats if seat.replaced)
    about = {name: getattr(trial, name) for name in PLAN} | {
        "provisional": is_provisional(trial),
        "origin": dict(labelled.order_by("origin").values_list("origin").annotate(Count("pk"))),
        "replaced": {arm: replaced[arm] for arm in TrialSeat.Arm.values},
        "lookups": {arm: _lookups(scored.filter(arm=arm, state__in=ANSWERED)) for arm in TrialSeat.Arm.values},
    }
    return figures(judged, sittings, trial.primary) | about, judged


def _judged(trial: Trial, seats: list[Seated]) -> Iterator[Judged]:
    """Everything that was assigned, answered or not."""
    questions = questions_by_id(trial.study_id)
    asked = defaultdict(list)
    columns = ("item__case", "item", "item__question", "reference", "suggestion")
    for case, *row in trial.items.filter(item__retired=False).order_by("pk").values_list(*columns):
        asked[case].append(row)
    given: dict[tuple[int, int, str], list[tuple[str, str | None]]] = defaultdict(list)
    answers = Answer.objects.filter(item__in=trial.items.values("item"), stage__in=TrialSeat.Arm.values)
    for item, reviewer, stage, label, shown in answers.order_by("pk").values_list(
        "item", "reviewer", "stage", "label", "suggestion"
    ):
        given[item, reviewer, stage].append((label, shown))
    for seat in seats:
        for item, question, reference, frozen in asked[seat.case]:
            said = given[item, seat.reviewer, seat.arm] if seat.state in ANSWERED else []
            yield Judged(
                arm=seat.arm,
                family=seat.family,
                reviewer=seat.name,
                item=item,
                case=seat.key,
                question=questions[question].key,
                evidence=questions[question].scheme.type == "evidence",
                reference=reference,
                suggestion=(said[-1][1] or "") if said and seat.arm == TrialSeat.Arm.ASSISTED else frozen,
                first=said[0][0] if said and trial.timing == Trial.Timing.AFTER else "",
                final=said[-1][0] if said else "",
            )


def _lookups(seats: QuerySet[TrialSeat]) -> Json:
    """A query that the next one goes on from was still being typed."""
    made = Lookup.objects.filter(seat__in=seats).order_by("seat", "pk")
    queries = [*made.filter(kind=Lookup.Kind.SEARCH).values_list("seat", "query"), (0, "")]
    searches = sum(seat != then or not later.startswith(query) for (seat, query), (then, later) in pairwise(queries))
    return {"reviews": seats.count(), "searches": searches, "passages": made.exclude(kind=Lookup.Kind.SEARCH).count()}
