"""Finds a reviewer's next task in constant time. Every function here runs within `study_transaction`.

Vacant tasks stand in two indexed lines: those that someone has started (`queued`), and all of them in shuffled
order (`position`). A reviewer has a cursor on each and never looks behind it. That loses nothing, because a task
that they passed can only become theirs by gaining a free seat, and it is then queued again under a new number.

Tasks reserved for one reviewer stand in neither line. Each reviewer has a third of their own, which comes first.
Before all of these come practice, a check that is due and named seats, each of which costs no query unless a counter
says that there is one. `work_left` says how much all of these hold.
"""

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.assignment import exercises, named_seats, workload
from evaluations.assignment.carried_drafts import carry_draft, drop_labels
from evaluations.assignment.output_order import shuffled_slots
from evaluations.assignment.seats import (
    change_seats,
    eligible_tasks,
    lease_end,
    reclaim_leases,
    release_assignments,
    undealt_tasks,
    unfinished_assignments,
    unfinished_trial_work,
)
from evaluations.assignment.spared_outputs import leave_out_spared
from evaluations.models import Assignment, Item, Reviewer, Task
from evaluations.models.statements import Parameter, Prepared, add, write
from evaluations.studies.stopping import is_decided
from evaluations.studies.work_counts import add_to_reviewer

CURSORS = ("queued_cursor", "position_cursor", "reserved_cursor")


def continue_work(reviewer: Reviewer) -> Assignment | None:
    """Give a reviewer what they hold, or else more of the family that they are in."""
    mine = _unfinished(reviewer)
    for assignment in mine:
        if assignment.state == Assignment.State.OPEN and assignment.task.closed:
            release_assignments(reviewer.study, [assignment], Assignment.State.EXPIRED)
        elif assignment.state == Assignment.State.OPEN:
            return _renew(assignment)
    reclaim_leases(reviewer.study)
    if mine and (lapsed := _next_lapsed(reviewer, reviewer.last_family)):
        return resume_assignment(reviewer, lapsed)
    if workload.is_held_back(reviewer):
        return None
    task = named_seats.next_named(reviewer, reviewer.last_family)
    if task is None and workload.has_room(reviewer):
        task = _first_in_family.first(reviewer, reviewer.study_id, reviewer.last_family)
    task = task or exercises.next_check(reviewer, reviewer.last_family)
    return assign_task(reviewer, task) if task else None


def start_work(reviewer: Reviewer) -> Assignment | None:
    """Deal a task of another family, or with nothing else left, the one that they parked first."""
    if assignment := _deal_another(reviewer):
        return assignment
    mine = _unfinished(reviewer) if reviewer.has_messages else ()
    parked = [each for each in mine if each.parking and _can_have_back(reviewer, each)]
    return resume_assignment(reviewer, min(parked, key=lambda each: each.ended_at or each.dealt_at)) if parked else None


def _deal_another(reviewer: Reviewer) -> Assignment | None:
    """Deal a task whose lease ended or whose reply came, one kept for them, one that others have started, or any."""
    if lapsed := _next_lapsed(reviewer):
        return resume_assignment(reviewer, lapsed)
    if workload.must_practise(reviewer) and (task := exercises.next_practice(reviewer)):
        return assign_task(reviewer, task)
    if workload.is_held_back(reviewer):
        return None
    if task := _next_reserved(reviewer) or exercises.next_check(reviewer) or named_seats.next_named(reviewer):
        return assign_task(reviewer, task)
    if not workload.has_room(reviewer):
        return None
    last = reviewer.study.last_position
    task = _first_started.first(reviewer, reviewer.study_id, reviewer.queued_cursor)
    reviewer.queued_cursor = task.queued if task and task.queued else last
    if task is None:
        task = _first_of_all.first(reviewer, reviewer.study_id, reviewer.position_cursor)
        reviewer.position_cursor = task.position if task else last
    if task is None:
        write(reviewer, *CURSORS)
    return assign_task(reviewer, task) if task else None


def continue_trial(reviewer: Reviewer) -> Assignment | None:
    """Deal only a trial's tasks, which go on once the review has ended. What else they hold can still be locked."""
    mine = list(unfinished_trial_work(reviewer).order_by("-state", "ended_at"))
    held = next((each for each in mine if each.parking != Assignment.Parking.WAITING), None)
    if held and held.state == Assignment.State.OPEN:
        return _renew(held)
    task = held.task if held else _next_reserved(reviewer) or next((parked.task for parked in mine), None)
    return switch_to(reviewer, task) if task else None


def may_return_to(reviewer: Reviewer, task: Task) -> bool:
    """Whether a reviewer may have this task back. Going back to a case is no way round a practice round."""
    return task.purpose == Task.Purpose.PRACTICE or not workload.is_held_back(reviewer)


def _next_lapsed(reviewer: Reviewer, family: str | None = None) -> Assignment | None:
    """The oldest assignment that they held until its lease ended, and can have back."""
    for assignment in sorted(_unfinished(reviewer), key=lambda assignment: assignment.pk):
        is_due = assignment.parking != Assignment.Parking.WAITING and family in (None, assignment.task.family)
        if is_due and _can_have_back(reviewer, assignment):
            return assignment
    return None


def _can_have_back(reviewer: Reviewer, assignment: Assignment) -> bool:
    """A parked case comes back even if a colleague took its seat. A check always would, and must not stand out."""
    task = assignment.task
    return (not task.closed if assignment.parking else task.vacant) and may_return_to(reviewer, task)


def _next_reserved(reviewer: Reviewer) -> Task | None:
    task = _first_reserved.first(reviewer, reviewer.reserved_cursor) if reviewer.reserved_left else None
    if task and task.queued:
        reviewer.reserved_cursor = task.queued
    return task


def assign_task(reviewer: Reviewer, task: Task) -> Assignment:
    """Give a reviewer a task that they have never had and can answer blind, and store their cursors."""
    study = reviewer.study
    if not named_seats.use_named_seat(reviewer, task):
        change_seats(study, task, taken=1)
    item_ids, slots = leave_out_spared(task, _live_items(task.item_ids + task.repeat_ids))
    assignment = Assignment(
        study=study,
        task=task,
        reviewer=reviewer,
        item_ids=item_ids,
        slots=shuffled_slots(slots, f"{study.seed}:{reviewer.name}", reviewer.dealt_count),
        expires_at=lease_end(),
    )
    carry_draft(assignment)
    add(assignment)
    if task.reserved_for_id is None:
        add_to_reviewer(reviewer.pk, shut_out_count=int(task.vacant))
    elif task.purpose not in (Task.Purpose.PRACTICE, Task.Purpose.CHECK):
        add_to_reviewer(reviewer.pk, reserved_left=-1)
    exercises.note_dealt(reviewer, task)
    reviewer.dealt_count, reviewer.last_family = reviewer.dealt_count + 1, task.family
    write(reviewer, "dealt_count", "last_family", "checks_dealt", "unchecked_count", *CURSORS)
    return assignment


def resume_assignment(reviewer: Reviewer, assignment: Assignment) -> Assignment:
    assignment.state, assignment.ended_at, assignment.parking = Assignment.State.OPEN, None, ""
    write(assignment, "state", "ended_at", "parking")
    change_seats(reviewer.study, assignment.task, taken=1)
    reviewer.last_family = assignment.task.family
    write(reviewer, "last_family")
    return _renew(assignment)


def _renew(assignment: Assignment) -> Assignment:
    """Extend the lease, and drop the questions that an edit has retired since the deal. The rest keep their draft."""
    live = sorted(_live_items(assignment.item_ids))
    if live != assignment.item_ids:
        asked = set(Item.everything.filter(pk__in=live).values_list("question__key", flat=True))
        assignment.item_ids = live
        moved = drop_labels(given for given in assignment.draft if given["question"] not in asked)
        assignment.left_over = [*(assignment.left_over or ()), *moved] or None
        assignment.draft = [given for given in assignment.draft if given["question"] in asked]
        write(assignment, "item_ids", "draft", "left_over")
    assignment.expires_at = lease_end()
    write(assignment, "expires_at")
    return assignment


def switch_to(reviewer: Reviewer, task: Task) -> Assignment:
    """Seat a reviewer on this task, free seat or not. What they held waits for them with its draft."""
    release_assignments(
        reviewer.study, unfinished_assignments(reviewer).filter(state=Assignment.State.OPEN), Assignment.State.EXPIRED
    )
    task.refresh_from_db()
    earlier = task.assignments.filter(reviewer=reviewer).first()
    return resume_assignment(reviewer, earlier) if earlier else assign_task(reviewer, task)


def has_work_in(reviewer: Reviewer, family: str) -> bool:
    held = unfinished_assignments(reviewer).filter(task__family=family, task__closed=False)
    held = held.exclude(state=Assignment.State.EXPIRED, task__vacant=False, parking="")
    if held.exists() or named_seats.next_named(reviewer, family) or exercises.check_pattern(reviewer, family):
        return True
    if workload.has_room(reviewer) and _first_in_family(reviewer, reviewer.study_id, family):
        return True
    return _reserved(reviewer).filter(family=family).exists()


def seconds_until_a_lease_ends(reviewer: Reviewer) -> int | None:
    """Of the leases that others hold on tasks which this reviewer could take over; None if there are none."""
    if is_decided(reviewer.study) or not workload.has_room(reviewer):
        return None
    leases = Assignment.objects.filter(study=reviewer.study_id, state=Assignment.State.OPEN)
    ends = dict(leases.order_by("-expires_at").values_list("task", "expires_at"))
    wanted = [
        *eligible_tasks(reviewer).filter(pk__in=ends, closed=False).values_list("pk", flat=True),
        *unfinished_assignments(reviewer).filter(task__in=ends, task__closed=False).values_list("task", flat=True),
    ]
    return max(1, round((min(ends[pk] for pk in wanted) - timezone.now()).total_seconds())) if wanted else None


@Prepared
def _unfinished(reviewer: Reviewer) -> QuerySet[Assignment]:
    # Unordered, or SQLite would walk all of a reviewer's assignments to save itself the sorting.
    return unfinished_assignments(reviewer).select_related("task")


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
    return undealt_tasks(reviewer).filter(study=study, vacant=True, reserved_for=None)


def _reserved(reviewer: Reviewer) -> QuerySet[Task]:
    return undealt_tasks(reviewer).filter(reserved_for=reviewer, vacant=True)
