"""How far a trial is, and which of its seats will not be filled as planned. It holds no answer and no model's name."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.db.models import Exists, F, OuterRef, QuerySet

from evaluations.errors import NotFound
from evaluations.models import Assignment, Bar, Reviewer, Study, Trial, TrialSeat
from evaluations.trials.options import shown_model

ANSWERED = (TrialSeat.State.LOCKED, TrialSeat.State.DONE)


@dataclass(frozen=True)
class Tally:
    """Cases in one arm. Those that went to another reviewer count there."""

    answered: int
    assigned: int


@dataclass(frozen=True)
class Participant:
    name: str
    search: Tally
    assisted: Tally
    # By cause: cases that they cannot or will not answer, and cases that have gone to others.
    stalled: dict[str, int]
    replaced: dict[str, int]

    @property
    def unanswered(self) -> int:
        return sum(arm.assigned - arm.answered for arm in (self.search, self.assisted))


@dataclass(frozen=True)
class TrialStatus:
    number: int
    # A complete trial has every planned answer, and takes revisions until it is ended.
    state: Literal["running", "complete", "ended", "imported"]
    reference: str
    model: str
    timing: str
    primary: str
    seed: int
    simulated: bool
    started_at: datetime
    ended_at: datetime | None
    families: int
    left_out: int
    search: Tally
    assisted: Tally
    stalled: int
    # Cases with a first answer whose suggestions have not been shown yet. They keep the trial running.
    awaiting_suggestions: int
    reviewers: list[Participant]


def trials_of(study: Study) -> QuerySet[Trial]:
    """A study's trials, newest first."""
    return Trial.objects.filter(study=study).order_by("-number")


def find_trial(study: Study, number: int) -> Trial:
    if trial := trials_of(study).filter(number=number).first():
        trial.study = study
        return trial
    raise NotFound(f"This study has no trial {number}.")


def live_seats(trial: Trial) -> QuerySet[TrialSeat]:
    """The seats that count.

    Until a trial has finished, excluding a case or retiring all its items takes it out of both arms.
    """
    if trial.finished_at:
        return trial.seats.filter(withdrawn=False).order_by("pk")
    asked = trial.items.filter(item__retired=False).values("item__case")
    return trial.seats.filter(case__in=asked, case__exclusion="").order_by("pk")


def unanswered_seats(trial: Trial) -> list[tuple[TrialSeat, str]]:
    """Each seat that still counts and has no answer, with why it has stalled, or "" if it has not."""
    barred = Bar.objects.filter(reviewer=OuterRef("reviewer"), family=OuterRef("case__family"))
    seats = live_seats(trial).filter(replaced="").exclude(state__in=ANSWERED).select_related("reviewer")
    found = seats.annotate(barred=Exists(barred), held=F("task__assignments__state"))
    return [(seat, _stall(seat.reviewer, seat.barred, seat.held) if trial.running else "") for seat in found]


def _stall(reviewer: Reviewer, barred: bool, held: str | None) -> str:
    if not reviewer.active:
        return "deactivated"
    if barred or reviewer.unblinded_through is not None:
        return "no longer blind"
    return "skipped" if held == Assignment.State.SKIPPED else ""


def trial_status(lead: Reviewer, trial: Trial) -> TrialStatus:
    seats = live_seats(trial).values_list("reviewer__name", "arm", "state", "replaced", "family", named=True)
    counted = [seat for seat in seats if not seat.replaced]
    assigned = Counter((seat.reviewer__name, seat.arm) for seat in counted)
    answered = Counter((seat.reviewer__name, seat.arm) for seat in counted if seat.state in ANSWERED)
    stalled: dict[str, Counter[str]] = defaultdict(Counter)
    replaced: dict[str, Counter[str]] = defaultdict(Counter)
    for seat, cause in unanswered_seats(trial):
        stalled[seat.reviewer.name].update([cause] if cause else [])
    for each in seats:
        replaced[each.reviewer__name].update([each.replaced] if each.replaced else [])
    names = sorted(replaced)

    def tallies(*people: str) -> dict[str, Tally]:
        return {
            arm: Tally(*(sum(counts[name, arm] for name in people) for counts in (answered, assigned)))
            for arm in TrialSeat.Arm.values
        }

    return TrialStatus(
        number=trial.number,
        state=_state(trial),
        reference=trial.reference,
        model=shown_model(lead, trial),
        timing=trial.timing,
        primary=trial.primary,
        seed=trial.seed,
        simulated=trial.simulated,
        started_at=trial.started_at,
        ended_at=trial.ended_at,
        families=len({seat.family for seat in seats}),
        left_out=trial.left_out,
        stalled=sum(causes.total() for causes in stalled.values()),
        awaiting_suggestions=sum(seat.state == TrialSeat.State.LOCKED for seat in counted),
        reviewers=[
            Participant(name, stalled=dict(stalled[name]), replaced=dict(replaced[name]), **tallies(name))
            for name in names
        ],
        **tallies(*names),
    )


def _state(trial: Trial) -> Literal["running", "complete", "ended", "imported"]:
    if not trial.running:
        return "imported" if trial.batch_id else "ended"
    return "complete" if trial.finished_at else "running"
