"""Finds a reviewer's next task in constant time. Every function here runs within the study's turn.

Vacant tasks stand in two indexed lines: those that someone has started (`queued`), and all of them in shuffled
order (`position`). A reviewer has a cursor on each and never looks behind it. That loses nothing, because a task
that they passed can only become theirs by gaining a free seat, and it is then queued again under a new number.

Tasks reserved for one reviewer stand in neither line. Each reviewer has a third of their own, which comes first.
"""

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.assignment.ordering import shuffled_slots
from evaluations.assignment.seats import eligible, lease_end, reclaim_leases, release, take_seat, undealt, unfinished
from evaluations.models import Assignment, Item, Reviewer, Task


def continue_work(reviewer: Reviewer) -> Assignment | None:
    """What they hold, or held until their lease ended and can have back, or else more of the family they are in."""
    mine = list(unfinished(reviewer).select_related("task").order_by("pk"))
    for assignment in mine:
        if assignment.state == Assignment.State.OPEN:
            assignment.expires_at = lease_end()
            assignment.save(update_fields=["expires_at"])
            return assignment
    reclaim_leases(reviewer.study)
    for assignment in mine:
        assignment.task.refresh_from_db()
        if assignment.task.vacant:
            return resume(reviewer, assignment)
    task = _vacant(reviewer).filter(family=reviewer.last_family).order_by("position").first()
    return seat(reviewer, task) if task else None


def start_work(reviewer: Reviewer) -> Assignment | None:
    """A task from another family: one reserved for them, or else one that others have started, or else any."""
    if task := _next_reserved(reviewer):
        return seat(reviewer, task)
    vacant, last = _vacant(reviewer), reviewer.study.last_position
    task = vacant.filter(queued__gt=reviewer.queued_cursor).order_by("queued").first()
    reviewer.queued_cursor = task.queued if task and task.queued else last
    if task is None:
        task = vacant.filter(position__gt=reviewer.position_cursor).order_by("position").first()
        reviewer.position_cursor = task.position if task else last
    reviewer.save(update_fields=["queued_cursor", "position_cursor"])
    return seat(reviewer, task) if task else None


def _next_reserved(reviewer: Reviewer) -> Task | None:
    task = _reserved(reviewer).filter(queued__gt=reviewer.reserved_cursor).order_by("queued").first()
    if task or reviewer.reserved_left:
        reviewer.reserved_cursor = task.queued if task and task.queued else reviewer.study.last_position
        reviewer.reserved_left = max(reviewer.reserved_left - 1, 0) if task else 0
        reviewer.save(update_fields=["reserved_cursor", "reserved_left"])
    return task


def seat(reviewer: Reviewer, task: Task) -> Assignment:
    study = reviewer.study
    live = Item.everything.filter(pk__in=task.item_ids, retired=False)
    assignment = Assignment.objects.create(
        study=study,
        task=task,
        reviewer=reviewer,
        item_ids=sorted(live.values_list("pk", flat=True)),
        slots=shuffled_slots(task.slots, f"{study.seed}:{reviewer.name}", reviewer.dealt_count),
        expires_at=lease_end(),
    )
    take_seat(study, task)
    reviewer.dealt_count += 1
    reviewer.last_family = task.family
    reviewer.save(update_fields=["dealt_count", "last_family"])
    return assignment


def resume(reviewer: Reviewer, assignment: Assignment) -> Assignment:
    assignment.state, assignment.expires_at, assignment.ended_at = Assignment.State.OPEN, lease_end(), None
    assignment.save(update_fields=["state", "expires_at", "ended_at"])
    take_seat(reviewer.study, assignment.task)
    reviewer.last_family = assignment.task.family
    reviewer.save(update_fields=["last_family"])
    return assignment


def switch_to(reviewer: Reviewer, task: Task) -> Assignment:
    """Seat a reviewer on this task, free seat or not. What they held waits for them with its draft."""
    release(reviewer.study, unfinished(reviewer).filter(state=Assignment.State.OPEN), Assignment.State.EXPIRED)
    task.refresh_from_db()
    earlier = task.assignments.filter(reviewer=reviewer).first()
    return resume(reviewer, earlier) if earlier else seat(reviewer, task)


def has_work_in(reviewer: Reviewer, family: str) -> bool:
    held = unfinished(reviewer).filter(task__family=family).exclude(state=Assignment.State.EXPIRED, task__vacant=False)
    return held.exists() or any(lane(reviewer).filter(family=family).exists() for lane in (_vacant, _reserved))


def seconds_until_a_lease_ends(reviewer: Reviewer) -> int | None:
    """Of the leases that others hold on tasks which this reviewer could take over; None if there are none."""
    leases = Assignment.objects.filter(study=reviewer.study_id, state=Assignment.State.OPEN)
    ends = dict(leases.order_by("-expires_at").values_list("task", "expires_at"))
    wanted = [
        *eligible(reviewer).filter(pk__in=ends, closed=False).values_list("pk", flat=True),
        *unfinished(reviewer).filter(task__in=ends, task__closed=False).values_list("task", flat=True),
    ]
    return max(1, round((min(ends[pk] for pk in wanted) - timezone.now()).total_seconds())) if wanted else None


def _vacant(reviewer: Reviewer) -> QuerySet[Task]:
    return undealt(reviewer).filter(study=reviewer.study_id, vacant=True, reserved_for=None)


def _reserved(reviewer: Reviewer) -> QuerySet[Task]:
    return undealt(reviewer).filter(reserved_for=reviewer, vacant=True)
