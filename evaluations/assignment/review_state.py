"""Where a study's review stands as a whole. It says nothing of any result."""

from enum import StrEnum

from django.db.models import Sum

from evaluations.assignment.work_left import count_unanswered_seats
from evaluations.models import Assignment, Reviewer, Study, Task
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.stopping import awaits_look, is_decided


class ReviewState(StrEnum):
    DRAFT = "draft"
    UPDATING = "updating"
    REVIEWING = "reviewing"
    PAUSED = "paused"
    FINISHED = "finished"
    DECIDED = "decided"
    CLOSED = "closed"
    # There is nothing to review yet.
    EMPTY = "empty"


ENDED = (ReviewState.FINISHED, ReviewState.DECIDED, ReviewState.CLOSED)


def read_review_state(study: Study) -> ReviewState:
    """Call it with a freshly read study. It writes nothing."""
    if is_half_applied(study):
        return ReviewState.UPDATING
    if study.state in (Study.State.DRAFT, Study.State.CLOSED):
        return ReviewState(study.state)
    if not is_decided(study) and (count_unanswered_seats(study) or _has_trial_work(study)):
        return ReviewState.PAUSED if study.state == Study.State.PAUSED else ReviewState.REVIEWING
    if awaits_look(study):
        return ReviewState.UPDATING
    if is_decided(study):
        return ReviewState.DECIDED
    return ReviewState.FINISHED if Task.objects.filter(study=study).exists() else ReviewState.EMPTY


def _has_trial_work(study: Study) -> bool:
    held = Assignment.objects.filter(study=study, state=Assignment.State.OPEN, task__purpose=Task.Purpose.TRIAL)
    waiting = Reviewer.objects.filter(study=study, active=True).aggregate(left=Sum("reserved_left", default=0))
    return waiting["left"] > 0 or held.filter(task__closed=False).exists()
