"""Seats of shared tasks that are kept for a named reviewer. Every function here runs within the study's turn."""

from collections.abc import Sequence

from django.db.models import QuerySet

from evaluations.assignment.seats import save_seats, take_seat, undealt
from evaluations.models import NamedSeat, Reviewer, Task


def name_seats(reviewer: Reviewer, tasks: Sequence[Task]) -> None:
    """Each takes a free seat, so the case gets no more answers than it would have had."""
    for task in tasks:
        take_seat(reviewer.study, task)
    NamedSeat.objects.bulk_create(NamedSeat(study=reviewer.study, task=task, reviewer=reviewer) for task in tasks)
    _count(reviewer, len(tasks))


def free_seats(reviewer: Reviewer, seats: QuerySet[NamedSeat] | None = None) -> int:
    """Give some of their named seats, or all, back to everyone."""
    freed = list((NamedSeat.objects.filter(reviewer=reviewer) if seats is None else seats).select_related("task"))
    for named in freed:
        named.task.taken -= 1
        save_seats(reviewer.study, named.task)
        named.delete()
    _count(reviewer, -len(freed))
    return len(freed)


def next_named(reviewer: Reviewer, family: str | None = None) -> Task | None:
    """In the study's shuffled order. A seat that they can no longer take goes back to everyone."""
    if not reviewer.named_left:
        return None
    own = NamedSeat.objects.filter(reviewer=reviewer).order_by("pk")
    while named := (own if family is None else own.filter(task__family=family)).first():
        if task := undealt(reviewer).filter(pk=named.task_id, closed=False).first():
            return task
        free_seats(reviewer, own.filter(pk=named.pk))
    return None


def has_named_in(reviewer: Reviewer, family: str) -> bool:
    if not reviewer.named_left:
        return False
    return undealt(reviewer).filter(named_seats__reviewer=reviewer, family=family, closed=False).exists()


def hand_over(reviewer: Reviewer, task: Task) -> None:
    """If this task keeps a seat for them, let go of it in memory: the caller is about to seat them."""
    if reviewer.named_left and NamedSeat.objects.filter(reviewer=reviewer, task=task).delete()[0]:
        task.taken -= 1
        _count(reviewer, -1)


def _count(reviewer: Reviewer, change: int) -> None:
    reviewer.named_left += change
    reviewer.save(update_fields=["named_left"])
