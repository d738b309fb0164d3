"""What a lead can change once a trial has started: who fills a seat, and when it ends."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from random import Random

from django.utils import timezone
from pydantic import Field

from evaluations.access.scope import require_role
from evaluations.assignment.reserved_tasks import unreserve
from evaluations.corpus.trial_cases import finish_trial
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Assignment, Reviewer, Role, Trial, TrialSeat
from evaluations.models.bulk import among
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction
from evaluations.trials.eligibility import barred_reviewers
from evaluations.trials.plans import named_reviewers
from evaluations.trials.progress import ANSWERED, unanswered_seats
from evaluations.trials.start import Visit, add_seats

DROPPED_OUT = "dropped out"


class Handover(Strict):
    dropout: Text | None = Field(None, description="A reviewer who has left. By default, every stalled case moves.")
    to: Text | None = Field(None, description="A member to take them. By default, the trial's other reviewers.")


@dataclass(frozen=True)
class Reassigned:
    moved: int
    # Cases that nobody may take. They stay where they are, and count as missing until answered.
    stuck: int


def reassign(lead: Reviewer, trial: Trial, handover: Handover) -> Reassigned:
    """Give unanswered seats to other reviewers.

    Each family stays in its arm, and goes to the eligible reviewer who has the fewest in that arm.
    """
    require_role(lead, Role.LEAD)
    with study_transaction(trial.study):
        _require_running(trial)
        leaving = _leaving(trial, handover.dropout)
        takers = named_reviewers(trial.study, (handover.to,), "to") if handover.to else _still_in(trial)
        moved = _move(trial, leaving, takers)
        if moved:
            _take_back(trial, moved)
            TrialSeat.objects.bulk_update(moved, ["replaced"], batch_size=500)
            emit(trial.study, lead, EventKey.TRIAL_CASES_REASSIGNED, trial=trial.number, cases=len(moved))
            mark_changed(trial.study)
    return Reassigned(len(moved), len(leaving) - len(moved))


def end_trial(lead: Reviewer, trial: Trial) -> None:
    """End a trial. Its answers become final, and those that are missing stay missing."""
    require_role(lead, Role.LEAD)
    with study_transaction(trial.study):
        _require_running(trial)
        _take_back(trial, list(trial.seats.filter(replaced="").exclude(state__in=ANSWERED)))
        Assignment.objects.filter(task__in=trial.seats.values("task"), awaiting=True).update(awaiting=False)
        trial.ended_at = timezone.now()
        trial.save(update_fields=["ended_at"])
        finish_trial(trial, trial.ended_at)
        emit(trial.study, lead, EventKey.TRIAL_ENDED, trial=trial.number)
        mark_changed(trial.study)


def _require_running(trial: Trial) -> None:
    trial.refresh_from_db(fields=["ended_at"])
    if not trial.running:
        raise Conflict("This trial is over.")


def _leaving(trial: Trial, dropout: str | None) -> list[TrialSeat]:
    """The seats to hand over, each with its cause set but not saved."""
    seats = unanswered_seats(trial)
    if dropout is not None:
        name = dropout.strip().casefold()
        seats = [(seat, DROPPED_OUT) for seat, _ in seats if seat.reviewer.name.casefold() == name]
        if not seats:
            raise Invalid(Problem(f'"{dropout}" has no unanswered case in this trial', field="dropout"))
    for seat, cause in seats:
        seat.replaced = cause
    return [seat for seat, cause in seats if cause]


def _still_in(trial: Trial) -> list[Reviewer]:
    gone = trial.seats.filter(replaced=DROPPED_OUT).values("reviewer")
    return list(Reviewer.objects.filter(pk__in=trial.seats.values("reviewer"), active=True).exclude(pk__in=gone))


def _move(trial: Trial, leaving: list[TrialSeat], takers: list[Reviewer]) -> list[TrialSeat]:
    """Give seats to new reviewers, and return those that were replaced. A family's cases in one arm move together."""
    family_of = dict(trial.seats.values_list("case", "case__family"))
    groups: dict[tuple[str, str], list[TrialSeat]] = defaultdict(list)
    for seat in leaving:
        groups[family_of[seat.case_id], seat.arm].append(seat)
    bars = barred_reviewers(takers, set(family_of.values()))
    for reviewer, case in trial.seats.values_list("reviewer", "case"):
        bars[family_of[case]].add(reviewer)
    held = trial.seats.filter(replaced="").values_list("reviewer", "arm", "case__family").distinct()
    load = Counter((reviewer, arm) for reviewer, arm, _ in held)
    random, moved = Random(f"{trial.seed}:{trial.seats.count()}"), []
    queues: dict[int, list[Visit]] = defaultdict(list)
    for (family, arm), seats in groups.items():
        if eligible := sorted(each.pk for each in takers if each.pk not in bars[family]):
            *_, taker = min(
                (load[pk, arm], load[pk, "search"] + load[pk, "assisted"], random.random(), pk) for pk in eligible
            )
            load[taker, arm] += 1
            bars[family].add(taker)
            queues[taker] += [Visit(seat.case_id, arm) for seat in seats]
            moved += seats
    for each in takers:
        add_seats(trial, each, queues[each.pk])
    return moved


def _take_back(trial: Trial, seats: list[TrialSeat]) -> None:
    undealt = [seat.pk for seat in seats if seat.state == TrialSeat.State.WAITING]
    TrialSeat.objects.filter(pk__in=among(undealt)).update(task=None)
    unreserve(trial.study, [seat.task_id for seat in seats if seat.task_id])
