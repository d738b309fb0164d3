"""Seats and their leases. Every function here runs within `study_transaction`."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from evaluations.models import Assignment, Bar, Case, FirstReviewer, Reviewer, Study, Task
from evaluations.models.statements import Prepared, write
from evaluations.studies import work_counts

LEASE = timedelta(minutes=30)
SEAT_FIELDS = ("seats", "extra_seats", "taken", "closed", "vacant", "queued")
UNFINISHED = (Assignment.State.OPEN, Assignment.State.EXPIRED)


def lease_end() -> datetime:
    return timezone.now() + LEASE


def change_seats(study: Study, task: Task, taken: int = 0, extra: int = 0) -> None:
    """Add to a freshly read task's taken or extra seats, and move the counts of work left with them."""
    was_vacant, was_free, last = task.vacant, _free_seats(task), study.last_position
    task.taken, task.extra_seats = task.taken + taken, task.extra_seats + extra
    update_vacancy(study, task)
    write(task, *SEAT_FIELDS)
    numbered, study.last_position = study.last_position - last, last
    shared = task.reserved_for_id is None
    work_counts.add_to_study(
        study,
        last_position=numbered,
        vacant_count=shared * (task.vacant - was_vacant),
        free_seats=shared * (_free_seats(task) - was_free),
    )
    if shared and task.vacant != was_vacant:
        work_counts.count_vacancy(task)


def _free_seats(task: Task) -> int:
    return task.seats + task.extra_seats - task.taken if task.vacant else 0


def update_vacancy(study: Study, task: Task) -> None:
    """Work out whether a task has a free seat.

    A task that is newly started or newly vacant joins the queue of started tasks. The caller stores both.
    """
    was_vacant = task.vacant
    task.vacant = not task.closed and task.taken < task.seats + task.extra_seats
    if task.vacant and (not was_vacant or (task.taken and task.queued is None)):
        # Cursors have passed its old number, so it needs a new one.
        study.last_position += 1
        task.queued = study.last_position


def release_assignments(study: Study, assignments: Iterable[Assignment], state: str) -> None:
    """End unfinished assignments without a lock, and free the seats that they still hold."""
    for assignment in list(assignments):
        if assignment.state == Assignment.State.OPEN:
            change_seats(study, Task.objects.get(pk=assignment.task_id), taken=-1)
        assignment.state, assignment.ended_at = state, timezone.now()
        write(assignment, "state", "ended_at")


def end_leases_on(study: Study, case: Case) -> None:
    """Free the seats that are held on a case. Their drafts wait, in case it is dealt again."""
    release_assignments(
        study, Assignment.objects.filter(task__case=case, state=Assignment.State.OPEN), Assignment.State.EXPIRED
    )


def reclaim_leases(study: Study) -> None:
    release_assignments(study, _overdue(study, timezone.now()), Assignment.State.EXPIRED)


@Prepared
def _overdue(study: Study, now: datetime) -> QuerySet[Assignment]:
    return Assignment.objects.filter(study=study, state=Assignment.State.OPEN, expires_at__lte=now)


def unfinished_assignments(reviewer: Reviewer) -> QuerySet[Assignment]:
    return Assignment.objects.filter(reviewer=reviewer, state__in=UNFINISHED)


def unfinished_trial_work(reviewer: Reviewer) -> QuerySet[Assignment]:
    return unfinished_assignments(reviewer).filter(task__purpose=Task.Purpose.TRIAL, task__closed=False)


def still_blind_tasks(reviewer: Reviewer) -> QuerySet[Task]:
    """The tasks about which a reviewer has seen nothing hidden. A trial keeps its families to itself."""
    case, output = OuterRef("newest_case"), OuterRef("newest_output")
    bars = Bar.objects.filter(
        reviewer=reviewer, family=OuterRef("family"), newest_case__gte=case, newest_output__gte=output
    )
    tried = Exists(Task.objects.filter(reserved_for=reviewer, family=OuterRef("family"), purpose=Task.Purpose.TRIAL))
    # Subqueries, not `reviewer.unblinded_through`: dealing compiles this once for every reviewer.
    own = Reviewer.objects.filter(pk=reviewer.pk)
    unblinded = Q(
        newest_case__lte=Coalesce(Subquery(own.values("unblinded_through")), -1),
        newest_output__lte=Subquery(own.values("unblinded_through_output")),
    )
    return Task.objects.filter(~Exists(bars), ~unblinded, Q(purpose=Task.Purpose.TRIAL) | ~tried)


def eligible_tasks(reviewer: Reviewer) -> QuerySet[Task]:
    """The tasks that a reviewer could be given if they had a free seat."""
    return undealt_tasks(reviewer).filter(Q(reserved_for=None) | Q(reserved_for=reviewer))


def undealt_tasks(reviewer: Reviewer) -> QuerySet[Task]:
    """As `eligible_tasks`, for a caller that names the lane: shared tasks, or this reviewer's reserved ones."""
    return still_blind_tasks(reviewer).filter(
        ~Exists(Assignment.objects.filter(reviewer=reviewer, task=OuterRef("pk"))),
        ~Exists(FirstReviewer.objects.filter(reviewer=reviewer, task=OuterRef("pk"))),
    )


def open_extra_seat(study: Study, task: Task) -> None:
    """Make sure that one more answer is wanted. Asking about a second item of the task adds no second seat."""
    change_seats(study, task, extra=max(_answered(task) + 1 - task.seats - task.extra_seats, 0))


def _answered(task: Task) -> int:
    """The seats filled by a lock or an import, rather than held or kept for someone."""
    return task.taken - task.assignments.filter(state=Assignment.State.OPEN).count() - task.named_seats.count()
