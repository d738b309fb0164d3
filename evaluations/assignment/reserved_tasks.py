"""Tasks that are kept for one reviewer. Every function here runs within `study_transaction`."""

from collections.abc import Sequence

from evaluations.assignment.named_seats import give_up_seen_work
from evaluations.assignment.seats import UNFINISHED, release_assignments
from evaluations.corpus.chunks import chunks
from evaluations.models import Assignment, Reviewer, Study, Task
from evaluations.studies.work_counts import cases_of, recounting


def reserve(study: Study, reviewer: Reviewer, tasks: Sequence[Task]) -> None:
    """Store new tasks with one seat each. They are dealt in this order, to this reviewer, before any shared work."""
    for task in tasks:
        study.last_position += 1
        task.study, task.reserved_for, task.seats = study, reviewer, 1
        task.position = task.queued = study.last_position
    for chunk in chunks(tasks, 500):
        # A trial's task shuts its reviewer out of the whole family.
        with recounting(study, cases_of(study, {task.family for task in chunk})):
            Task.objects.bulk_create(chunk)
    study.save(update_fields=["last_position"])
    reviewer.study = study
    give_up_seen_work(reviewer)


def unreserve(study: Study, task_ids: Sequence[int]) -> None:
    """Take unfinished tasks back for good. One that was never dealt is deleted, as if it had never been there."""
    owners: set[int] = set()
    for chunk in chunks(task_ids):
        tasks = Task.objects.filter(pk__in=chunk)
        owners.update(tasks.values_list("reserved_for", flat=True))
        release_assignments(
            study, Assignment.objects.filter(task__in=chunk, state__in=UNFINISHED), Assignment.State.WITHDRAWN
        )
        with recounting(study, cases_of(study, set(tasks.values_list("family", flat=True)))):
            tasks.filter(assignments=None).delete()
            tasks.update(seats=0, vacant=False)
    # Their cursors may have passed shared tasks that these ones kept from them.
    Reviewer.objects.filter(pk__in=owners).update(position_cursor=0, queued_cursor=0)
