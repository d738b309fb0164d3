"""Keeps a trial's seat in step with the work on its task. Every function here runs within the study's turn."""

from django.utils import timezone

from evaluations.assignment.seats import still_blind
from evaluations.blinding import aids, sight
from evaluations.blinding.layout import Layout
from evaluations.corpus.trial_cases import finish_trial, has_every_answer
from evaluations.errors import Conflict
from evaluations.models import Assignment, Trial, TrialSeat
from evaluations.studies.turns import mark_changed


def note_dealt(assignment: Assignment) -> None:
    seat = aids.trial_seat(assignment.task)
    if seat and seat.state == TrialSeat.State.WAITING:
        _advance(assignment, seat, TrialSeat.State.OPENED)
    if seat and aids.assisted_from_the_start(assignment.reviewer.study, seat):
        sight.log_suggestions(assignment.reviewer, assignment.task.case)


def note_progress(layout: Layout) -> None:
    """After a lock, a reveal or a revision."""
    assignment = layout.assignment
    if layout.seat:
        due = assignment.awaiting and assignment.revealed_at is None
        _advance(assignment, layout.seat, TrialSeat.State.LOCKED if due else TrialSeat.State.DONE)
        if not due and has_every_answer(layout.seat.trial):
            finish_trial(layout.seat.trial, timezone.now())
            mark_changed(assignment.reviewer.study)


def require_changeable(layout: Layout) -> None:
    """A trial's answers are final once it has ended, or once their reviewer may have seen the reference."""
    if layout.seat is None:
        return
    ended = Trial.objects.filter(pk=layout.seat.trial_id, ended_at__isnull=False).exists()
    if ended or not still_blind(layout.assignment.reviewer).filter(pk=layout.task.pk).exists():
        raise Conflict("These answers can no longer be changed.")


def _advance(assignment: Assignment, seat: TrialSeat, state: str) -> None:
    seconds = assignment.seconds if assignment.state == Assignment.State.LOCKED else None
    if TrialSeat.objects.filter(pk=seat.pk).exclude(state=state, seconds=seconds).update(state=state, seconds=seconds):
        mark_changed(assignment.reviewer.study)
