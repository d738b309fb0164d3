"""Tasks that are kept for one reviewer. Every function here runs within the study's turn."""

from collections.abc import Sequence

from evaluations.assignment.seats import UNFINISHED, release, save_seats
from evaluations.corpus.chunks import chunks
from evaluations.models import Assignment, Reviewer, Study, Task


def reserve(study: Study, reviewer: Reviewer, tasks: Sequence[Task]) -> None:
    """Store new tasks with one seat each. They are dealt in this order, to this reviewer, before any shared work."""
    for task in tasks:
        study.last_position += 1
        task.study, task.reserved_for, task.seats = study, reviewer, 1
        task.position = task.queued = study.last_position
    Task.objects.bulk_create(tasks, batch_size=500)
    study.save(update_fields=["last_position"])
    _recount(reviewer.pk)


def unreserve(study: Study, task_ids: Sequence[int]) -> None:
    """Take unfinished tasks back for good. One that was never dealt is deleted, as if it had never been there."""
    owners: set[int] = set()
    for chunk in chunks(task_ids):
        tasks = Task.objects.filter(pk__in=chunk)
        owners.update(tasks.values_list("reserved_for", flat=True))
        release(study, Assignment.objects.filter(task__in=chunk, state__in=UNFINISHED), Assignment.State.WITHDRAWN)
        tasks.filter(assignments=None).delete()
        for task in tasks:
            task.seats = 0
            save_seats(study, task)
    # Their cursors may have passed shared tasks that these ones kept from them.
    Reviewer.objects.filter(pk__in=owners).update(position_cursor=0, queued_cursor=0)
    for owner in owners:
        _recount(owner)


def _recount(reviewer_id: int) -> None:
    left = Task.objects.filter(reserved_for=reviewer_id, vacant=True, assignments=None).count()
    Reviewer.objects.filter(pk=reviewer_id).update(reserved_left=left)
