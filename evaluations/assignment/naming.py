"""Seats of shared tasks that are kept for a named reviewer. Every function here runs within the study's turn."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from evaluations.assignment.seats import change_seats, release, still_blind, undealt, unfinished
from evaluations.models import Assignment, NamedSeat, Reviewer, Task
from evaluations.models.statements import Prepared
from evaluations.studies.work_counts import recounting


def name_seats(reviewer: Reviewer, tasks: Sequence[Task]) -> None:
    """Keep a free seat of each task for this reviewer, so the case gets no more answers than it would have had."""
    study = reviewer.study
    for task in tasks:
        change_seats(study, task, taken=1)
    with recounting(study, {task.case_id for task in tasks}):
        NamedSeat.objects.bulk_create(NamedSeat(study=study, task=task, reviewer=reviewer) for task in tasks)


def free_seats(reviewer: Reviewer, seats: Sequence[NamedSeat] | None = None) -> int:
    """Give some of their named seats, or all, back to everyone."""
    freed = list(NamedSeat.objects.filter(reviewer=reviewer).select_related("task")) if seats is None else seats
    with recounting(reviewer.study, {named.task.case_id for named in freed}):
        for named in freed:
            named.delete()
    for named in freed:
        change_seats(reviewer.study, named.task, taken=-1)
    return len(freed)


def give_up_seen_work(reviewer: Reviewer) -> None:
    """Withdraw what they hold, and free what is kept for them, wherever they can no longer answer blind."""
    release(reviewer.study, _seen_assignments(reviewer), Assignment.State.WITHDRAWN)
    free_seats(reviewer, _seen_seats(reviewer))


@Prepared
def _seen_assignments(reviewer: Reviewer) -> QuerySet[Assignment]:
    # A practice case is taken again after its feedback.
    return unfinished(reviewer).filter(~_is_blind(reviewer)).exclude(task__purpose=Task.Purpose.PRACTICE)


@Prepared
def _seen_seats(reviewer: Reviewer) -> QuerySet[NamedSeat]:
    return NamedSeat.objects.filter(~_is_blind(reviewer), reviewer=reviewer).select_related("task")


def _is_blind(reviewer: Reviewer) -> Exists:
    return Exists(still_blind(reviewer).filter(pk=OuterRef("task")))


def next_named(reviewer: Reviewer, family: str | None = None) -> Task | None:
    """The first task that keeps a seat for them. One whose case is excluded waits, in case that is undone."""
    if not reviewer.named_left:
        return None
    own = undealt(reviewer).filter(named_seats__reviewer=reviewer, closed=False).order_by("named_seats")
    return (own if family is None else own.filter(family=family)).first()


def hand_over(reviewer: Reviewer, task: Task) -> bool:
    """Let go of the seat that this task keeps for them, if it does. The caller is about to put them in it."""
    if not (reviewer.named_left and (named := NamedSeat.objects.filter(reviewer=reviewer, task=task).first())):
        return False
    with recounting(reviewer.study, [task.case_id]):
        named.delete()
    return True
