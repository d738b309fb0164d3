"""The conditions under which a task is worked: ordinary review, or a seat in a trial.

All that a trial changes about a lock, a reveal or a revision stands here. What it shows before the lock is
`Layout.offered`. Whatever writes runs within `study_transaction`.
"""

from functools import cached_property
from itertools import chain

from django.utils import timezone

from evaluations.assignment.seats import still_blind_tasks
from evaluations.assignment.second_reviews import find_answered_before, is_given_blind
from evaluations.blinding import aids, exposures
from evaluations.blinding.layout import Layout
from evaluations.blinding.suggestions import build_reveal
from evaluations.blinding.values import Reveal
from evaluations.corpus.item_status import recompute
from evaluations.corpus.trial_cases import finish_trial, has_every_answer
from evaluations.errors import Conflict, Forbidden
from evaluations.models import Answer, Assignment, Item, Origin, Task, Trial, TrialSeat
from evaluations.review.repeats import find_repeats
from evaluations.review.stand_ins import fill_with_stand_ins
from evaluations.studies.transactions import mark_changed


class Conditions:
    """How answers are stored and suggestions shown in ordinary review."""

    allows_amending = True
    allows_guessing = True
    # Whether the time that it takes to weigh suggestions is added to the task's.
    times_revision = False

    def __init__(self, layout: Layout) -> None:
        self.layout, self.assignment = layout, layout.assignment

    @property
    def origin(self) -> str:
        return Origin.HUMAN

    def stored_stage(self, stage: str, item: Item) -> str:
        if item.pk not in self._repeats:
            return stage
        return Answer.Stage.REPEAT if stage == Answer.Stage.BLIND else Answer.Stage.REPEAT_REVISED

    @cached_property
    def _repeats(self) -> set[int]:
        is_first = self.layout.task.purpose == Task.Purpose.REVIEW
        items = chain(*self.layout.items.values()) if is_first else ()
        return find_repeats(self.layout) | find_answered_before(self.assignment, items)

    def is_revision(self, answer: Answer, follows_another: bool) -> bool:
        return answer.stage in (Answer.Stage.REVISED, Answer.Stage.REPEAT_REVISED)

    def note_stored(self, item_ids: list[int]) -> None:
        recompute(self.assignment.study, item_ids)

    def note_progress(self) -> None:
        """Follow a lock, a reveal or a revision. Ordinary review has nothing to do."""

    def require_changeable(self) -> None:
        """Refuses if locked answers are final."""

    def require_revealable(self) -> None:
        """Refuses if this task has no reveal."""

    def build_reveal(self) -> Reveal:
        """What is shown after the lock, not yet masked."""
        layout = self.layout
        shown = build_reveal(self.assignment.study, layout.items, layout.schemes)
        return fill_with_stand_ins(layout, shown) if layout.task.purpose == Task.Purpose.CHECK else shown

    def is_news(self, shown: Reveal) -> bool:
        """Whether a reveal holds anything that the reviewer did not have before the lock."""
        return bool(shown.suggestions or shown.passages)

    def note_suggestions_seen(self) -> None:
        exposures.log_suggestions_and_bar(self.assignment.reviewer, self.layout.task.case)


class RevisionConditions(Conditions):
    """A second review by someone who is not blind: all of it is a revision, and nothing is revealed after it."""

    allows_amending = False
    allows_guessing = False

    def stored_stage(self, stage: str, item: Item) -> str:
        return super().stored_stage(Answer.Stage.REVISED, item)

    def is_revision(self, answer: Answer, follows_another: bool) -> bool:
        return follows_another

    def build_reveal(self) -> Reveal:
        return Reveal((), ())


class TrialConditions(Conditions):
    """How answers are stored and suggestions shown in a trial.

    Answers are stored at their arm's stage, which no status reads, and the seat keeps step with the work.
    """

    allows_amending = False
    allows_guessing = False
    times_revision = True

    def __init__(self, layout: Layout, seat: TrialSeat) -> None:
        super().__init__(layout)
        self.seat = seat

    @property
    def origin(self) -> str:
        return Origin.RULE if self.seat.trial.simulated else Origin.HUMAN

    def stored_stage(self, stage: str, item: Item) -> str:
        return self.seat.arm

    def is_revision(self, answer: Answer, follows_another: bool) -> bool:
        return follows_another

    def note_stored(self, item_ids: list[int]) -> None:
        mark_changed(self.assignment.study)

    def note_progress(self) -> None:
        assignment, seat = self.assignment, self.seat
        due = assignment.awaiting and assignment.revealed_at is None
        _advance(assignment, seat, TrialSeat.State.LOCKED if due else TrialSeat.State.DONE)
        if not due and has_every_answer(seat.trial):
            finish_trial(seat.trial, timezone.now())
            mark_changed(assignment.reviewer.study)

    def require_changeable(self) -> None:
        """Refuse a change once the trial has ended, or once its reviewer may have seen the reference."""
        ended = Trial.objects.filter(pk=self.seat.trial_id, ended_at__isnull=False).exists()
        if ended or not still_blind_tasks(self.assignment.reviewer).filter(pk=self.layout.task.pk).exists():
            raise Conflict("These answers can no longer be changed.")

    def require_revealable(self) -> None:
        assignment, seat = self.assignment, self.seat
        if not (aids.is_assisted(assignment.study, seat) and (assignment.revealed_at or seat.trial.running)):
            raise Forbidden("This case is reviewed without suggestions.")

    def build_reveal(self) -> Reveal:
        return aids.build_aids(self.seat, self.layout.items, self.layout.schemes, suggesting=True)

    def is_news(self, shown: Reveal) -> bool:
        return bool(shown.suggestions) and not aids.assisted_from_the_start(self.assignment.study, self.seat)

    def note_suggestions_seen(self) -> None:
        exposures.log_suggestions(self.assignment.reviewer, self.layout.task.case)


def conditions_of(layout: Layout) -> Conditions:
    """The conditions under which this task is answered. Only a second review's cost a query."""
    if layout.seat:
        return TrialConditions(layout, layout.seat)
    return Conditions(layout) if is_given_blind(layout.assignment, layout.task) else RevisionConditions(layout)


def note_dealt(assignment: Assignment) -> None:
    """Open the task's seat in a trial, if it has one. There is no layout yet."""
    seat = aids.trial_seat(assignment.task)
    if seat and seat.state == TrialSeat.State.WAITING:
        _advance(assignment, seat, TrialSeat.State.OPENED)
    if seat and aids.assisted_from_the_start(assignment.reviewer.study, seat):
        exposures.log_suggestions(assignment.reviewer, assignment.task.case)


def _advance(assignment: Assignment, seat: TrialSeat, state: str) -> None:
    seconds = assignment.seconds if assignment.state == Assignment.State.LOCKED else None
    if TrialSeat.objects.filter(pk=seat.pk).exclude(state=state, seconds=seconds).update(state=state, seconds=seconds):
        mark_changed(assignment.reviewer.study)
