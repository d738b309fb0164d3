"""Finds a reviewer's next task in constant time. Every function here runs within the study's turn.

Vacant tasks stand in two indexed lines: those that someone has started (`queued`), and all of them in shuffled
order (`position`). A reviewer has a cursor on each and never looks behind it. That loses nothing, because a task
that they passed can only become theirs by gaining a free seat, and it is then queued again under a new number.

Tasks reserved for one reviewer stand in neither line. Each reviewer has a third of their own, which comes first.
Before all of these come practice, a check that is due and named seats, each of which costs no query unless a counter
says that there is one.
"""

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.assignment import exercises, naming, workload
from evaluations.assignment.ordering import shuffled_slots
from evaluations.assignment.seats import eligible, lease_end, reclaim_leases, release, take_seat, undealt, unfinished
from evaluations.models import Assignment, Item, Reviewer, Task
from evaluations.models.statements import Parameter, Prepared, add, write


def continue_work(reviewer: Reviewer) -> Assignment | None:
    """What they hold, or held until their lease ended and can have back, or else more of the family they are in."""
    mine = sorted(_unfinished(reviewer), key=lambda assignment: assignment.pk)
    for assignment in mine:
        if assignment.state == Assignment.State.OPEN:
            assignment.expires_at = lease_end()
            write(assignment, "expires_at")
            return assignment
    reclaim_leases(reviewer.study)
    for assignment in mine:
        assignment.task.refresh_from_db()
        if assignment.task.vacant and may_return_to(reviewer, assignment.task):
            return resume(reviewer, assignment)
    if workload.is_held_back(reviewer):
        return None
    task = naming.next_named(reviewer, reviewer.last_family)
    if task is None and workload.has_room(reviewer):
        task = _first_in_family.first(reviewer, reviewer.study_id, reviewer.last_family)
    task = task or exercises.next_check(reviewer, reviewer.last_family)
    return seat(reviewer, task) if task else None


def start_work(reviewer: Reviewer) -> Assignment | None:
    """A task from another family: one reserved for them, or else one that others have started, or else any."""
    if workload.must_practise(reviewer) and (task := exercises.next_practice(reviewer)):
        return seat(reviewer, task)
    if workload.is_held_back(reviewer):
        return None
    if task := _next_reserved(reviewer) or exercises.next_check(reviewer) or naming.next_named(reviewer):
        return seat(reviewer, task)
    if not workload.has_room(reviewer):
        return None
    last = reviewer.study.last_position
    task = _first_started.first(reviewer, reviewer.study_id, reviewer.queued_cursor)
    reviewer.queued_cursor = task.queued if task and task.queued else last
    if task is None:
        task = _first_of_all.first(reviewer, reviewer.study_id, reviewer.position_cursor)
        reviewer.position_cursor = task.position if task else last
    reviewer.ran_out = task is None
    write(reviewer, "queued_cursor", "position_cursor", "ran_out")
    return seat(reviewer, task) if task else None


def may_return_to(reviewer: Reviewer, task: Task) -> bool:
    """Going back to a case is no way round a practice round."""
    return task.purpose == Task.Purpose.PRACTICE or not workload.is_held_back(reviewer)


def _next_reserved(reviewer: Reviewer) -> Task | None:
    task = _first_reserved.first(reviewer, reviewer.reserved_cursor)
    if task or reviewer.reserved_left:
        reviewer.reserved_cursor = task.queued if task and task.queued else reviewer.study.last_position
        reviewer.reserved_left = max(reviewer.reserved_left - 1, 0) if task else 0
        write(reviewer, "reserved_cursor", "reserved_left")
    return task


def seat(reviewer: Reviewer, task: Task) -> Assignment:
    study = reviewer.study
    assignment = Assignment(
        study=study,
        task=task,
        reviewer=reviewer,
        item_ids=sorted(_live_items(task.item_ids)),
        slots=shuffled_slots(task.slots, f"{study.seed}:{reviewer.name}", reviewer.dealt_count),
        expires_at=lease_end(),
    )
    add(assignment)
    naming.hand_over(reviewer, task)
    take_seat(study, task)
    reviewer.dealt_count += 1
    reviewer.last_family, reviewer.ran_out = task.family, False
    write(reviewer, "dealt_count", "last_family", "ran_out")
    return assignment


def resume(reviewer: Reviewer, assignment: Assignment) -> Assignment:
    assignment.state, assignment.expires_at, assignment.ended_at = Assignment.State.OPEN, lease_end(), None
    write(assignment, "state", "expires_at", "ended_at")
    take_seat(reviewer.study, assignment.task)
    reviewer.last_family = assignment.task.family
    write(reviewer, "last_family")
    return assignment


def switch_to(reviewer: Reviewer, task: Task) -> Assignment:
    """Seat a reviewer on this task, free seat or not. What they held waits for them with its draft."""
    release(reviewer.study, unfinished(reviewer).filter(state=Assignment.State.OPEN), Assignment.State.EXPIRED)
    task.refresh_from_db()
    earlier = task.assignments.filter(reviewer=reviewer).first()
    return resume(reviewer, earlier) if earlier else seat(reviewer, task)


def has_work_in(reviewer: Reviewer, family: str) -> bool:
    held = unfinished(reviewer).filter(task__family=family).exclude(state=Assignment.State.EXPIRED, task__vacant=False)
    if held.exists() or naming.has_named_in(reviewer, family) or exercises.check_pattern(reviewer, family):
        return True
    if workload.has_room(reviewer) and _first_in_family(reviewer, reviewer.study_id, family):
        return True
    return _reserved(reviewer).filter(family=family).exists()


def seconds_until_a_lease_ends(reviewer: Reviewer) -> int | None:
    """Of the leases that others hold on tasks which this reviewer could take over; None if there are none."""
    if not workload.has_room(reviewer):
        return None
    leases = Assignment.objects.filter(study=reviewer.study_id, state=Assignment.State.OPEN)
    ends = dict(leases.order_by("-expires_at").values_list("task", "expires_at"))
    wanted = [
        *eligible(reviewer).filter(pk__in=ends, closed=False).values_list("pk", flat=True),
        *unfinished(reviewer).filter(task__in=ends, task__closed=False).values_list("task", flat=True),
    ]
    return max(1, round((min(ends[pk] for pk in wanted) - timezone.now()).total_seconds())) if wanted else None


@Prepared
def _unfinished(reviewer: Reviewer) -> QuerySet[Assignment]:
    # Unordered, or SQLite would walk all of a reviewer's assignments to save itself the sorting.
    return unfinished(reviewer).select_related("task")


@Prepared
def _first_in_family(reviewer: Reviewer, study: int, family: str) -> QuerySet[Task]:
    return _vacant(reviewer, study).filter(family=family).order_by("position")[:1]


@Prepared
def _first_started(reviewer: Reviewer, study: int, cursor: int) -> QuerySet[Task]:
    return _vacant(reviewer, study).filter(queued__gt=cursor).order_by("queued")[:1]


@Prepared
def _first_of_all(reviewer: Reviewer, study: int, cursor: int) -> QuerySet[Task]:
    return _vacant(reviewer, study).filter(position__gt=cursor).order_by("position")[:1]


@Prepared
def _first_reserved(reviewer: Reviewer, cursor: int) -> QuerySet[Task]:
    return _reserved(reviewer).filter(queued__gt=cursor).order_by("queued")[:1]


@Prepared
def _live_items(ids: Parameter) -> QuerySet[Item, int]:
    return Item.everything.filter(pk__in=ids.each, retired=False).values_list("pk", flat=True)


def _vacant(reviewer: Reviewer, study: int) -> QuerySet[Task]:
    return undealt(reviewer).filter(study=study, vacant=True, reserved_for=None)


def _reserved(reviewer: Reviewer) -> QuerySet[Task]:
    return undealt(reviewer).filter(reserved_for=reviewer, vacant=True)
