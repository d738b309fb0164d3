"""Seats of shared tasks that are kept for a named reviewer.

Functions run within `study_transaction`, unless they say.
"""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from evaluations.assignment.seats import (
    change_seats,
    release_assignments,
    still_blind_tasks,
    undealt_tasks,
    unfinished_assignments,
)
from evaluations.corpus.chunks import chunks
from evaluations.models import Assignment, NamedSeat, Reviewer, Study, Task
from evaluations.models.statements import Prepared
from evaluations.studies.backlog import apply_later
from evaluations.studies.transactions import study_transaction
from evaluations.studies.work_counts import recounting

# Seats that are named or freed in one transaction. The backlog does the rest.
SEATS_AT_ONCE = 200


def name_seats(reviewer: Reviewer, tasks: Sequence[Task]) -> None:
    """Keep a free seat of each task for this reviewer, so the case gets no more answers than it would have had."""
    study = reviewer.study
    for task in tasks:
        change_seats(study, task, taken=1)
    with recounting(study, {task.case_id for task in tasks}):
        NamedSeat.objects.bulk_create(NamedSeat(study=study, task=task, reviewer=reviewer) for task in tasks)


def free_seats(reviewer: Reviewer, freed: Sequence[NamedSeat]) -> None:
    """Give some of their named seats back to everyone."""
    with recounting(reviewer.study, {named.task.case_id for named in freed}):
        for named in freed:
            named.delete()
    for named in freed:
        change_seats(reviewer.study, named.task, taken=-1)


def name_many_seats(reviewer: Reviewer, tasks: Sequence[Task]) -> None:
    """As `name_seats`. Dealing is held until the last is named, so that nobody takes one first."""
    name_seats(reviewer, tasks[:SEATS_AT_ONCE])
    if rest := [task.pk for task in tasks[SEATS_AT_ONCE:]]:
        apply_later(reviewer.study, name_rest, len(rest), hold_dealing=True, reviewer_id=reviewer.pk, task_ids=rest)


def free_all_seats(reviewer: Reviewer) -> int:
    """Give back every seat that is named for them, and say how many those are."""
    named = NamedSeat.objects.filter(reviewer=reviewer)
    count = named.count()
    free_seats(reviewer, list(named.select_related("task")[:SEATS_AT_ONCE]))
    if count > SEATS_AT_ONCE:
        apply_later(reviewer.study, free_rest, count, reviewer_id=reviewer.pk)
    return count


def name_rest(study: Study, reviewer_id: int, task_ids: list[int]) -> None:
    """Name the seats that can still be had, in transactions of its own."""
    for chunk in chunks(task_ids, SEATS_AT_ONCE):
        with study_transaction(study):
            reviewer = Reviewer.objects.get(pk=reviewer_id)
            reviewer.study = study
            free = undealt_tasks(reviewer).filter(pk__in=chunk, vacant=True).exclude(named_seats__reviewer=reviewer)
            name_seats(reviewer, list(free.order_by("position")) if reviewer.active else [])


def free_rest(study: Study, reviewer_id: int) -> None:
    """Free a reviewer's named seats, in transactions of its own."""
    reviewer = Reviewer.objects.get(pk=reviewer_id)
    reviewer.study = study
    named = NamedSeat.objects.filter(reviewer=reviewer).select_related("task")
    while named.exists():
        with study_transaction(study):
            free_seats(reviewer, list(named[:SEATS_AT_ONCE]))


def give_up_seen_work(reviewer: Reviewer) -> None:
    """Withdraw what they hold, and free what is kept for them, wherever they can no longer answer blind."""
    release_assignments(reviewer.study, _seen_assignments(reviewer), Assignment.State.WITHDRAWN)
    free_seats(reviewer, _seen_seats(reviewer))


@Prepared
def _seen_assignments(reviewer: Reviewer) -> QuerySet[Assignment]:
    # A practice case is taken again after its feedback.
    return unfinished_assignments(reviewer).filter(~_is_blind(reviewer)).exclude(task__purpose=Task.Purpose.PRACTICE)


@Prepared
def _seen_seats(reviewer: Reviewer) -> QuerySet[NamedSeat]:
    return NamedSeat.objects.filter(~_is_blind(reviewer), reviewer=reviewer).select_related("task")


def _is_blind(reviewer: Reviewer) -> Exists:
    return Exists(still_blind_tasks(reviewer).filter(pk=OuterRef("task")))


def next_named(reviewer: Reviewer, family: str | None = None) -> Task | None:
    """The first task that keeps a seat for them. One whose case is excluded waits, in case that is undone."""
    if not reviewer.named_left:
        return None
    own = undealt_tasks(reviewer).filter(named_seats__reviewer=reviewer, closed=False).order_by("named_seats")
    return (own if family is None else own.filter(family=family)).first()


def use_named_seat(reviewer: Reviewer, task: Task) -> bool:
    """Let go of the seat that this task keeps for them, if it does. The caller is about to put them in it."""
    if not (reviewer.named_left and (named := NamedSeat.objects.filter(reviewer=reviewer, task=task).first())):
        return False
    with recounting(reviewer.study, [task.case_id]):
        named.delete()
    return True
