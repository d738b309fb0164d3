"""Whether a lead's request for one more reviewer can still be met."""

from collections import defaultdict
from collections.abc import Callable, Collection

from evaluations.assignment import workload
from evaluations.assignment.seats import UNFINISHED, change_seats, eligible_tasks
from evaluations.models import Assignment, Item, NamedSeat, Reviewer, Study, Task
from evaluations.models.bulk import among
from evaluations.schemes.status import Queue, Status
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.members import reviewing_members
from evaluations.studies.stopping import is_decided
from evaluations.studies.transactions import mark_changed, study_transaction


def find_unanswerable(
    study: Study, task_ids: Collection[int], counts: Callable[[Reviewer], bool] = lambda member: True
) -> set[int]:
    """The tasks for which no other blind answer can come: nobody has a seat on them, or could be given one."""
    held = Assignment.objects.filter(task__in=among(task_ids), state__in=UNFINISHED, reviewer__active=True)
    named = NamedSeat.objects.filter(task__in=among(task_ids))
    left = set(task_ids) - {*held.values_list("task", flat=True), *named.values_list("task", flat=True)}
    if is_decided(study):
        return set(task_ids) - set(held.filter(state=Assignment.State.OPEN).values_list("task", flat=True))
    for member in reviewing_members(study).select_related("study"):
        if left and counts(member) and workload.is_below_quota(member) and not workload.failed_practice(member):
            left -= set(eligible_tasks(member).filter(pk__in=among(left)).values_list("pk", flat=True))
    return left


def return_stalled_items(study: Study) -> None:
    """Give leads back the items whose further reviewer cannot come, and close the seats that were added for those.

    A skip, a quota, a deactivation or something seen can each cause that, so whatever shows leads their work calls it.
    """
    if study.state not in (Study.State.OPEN, Study.State.PAUSED) or not _find_stalled(study) or is_half_applied(study):
        return
    with study_transaction(study):
        for task, item_ids in _find_stalled(study).items():
            free = task.seats + task.extra_seats - task.taken
            change_seats(study, task, extra=-max(min(task.extra_seats, free), 0))
            items = Item.everything.filter(pk__in=item_ids)
            items.update(queue=Queue.CHALLENGE)
            items.filter(status=Status.PENDING).update(queue=Queue.DISPUTE)
            items.filter(status=Status.OPEN).update(queue="")
        mark_changed(study)


def _find_stalled(study: Study) -> dict[Task, list[int]]:
    """The waiting items, by task, where that has no seat for them or nobody to take it."""
    asked = dict(Item.everything.filter(study=study, queue=Queue.ASKED).values_list("pk", "case"))
    if not asked:
        return {}
    waiting = defaultdict(list)
    for task in Task.objects.filter(case__in=among(set(asked.values())), purpose=Task.Purpose.REVIEW, closed=False):
        for pk in asked.keys() & task.item_ids:
            waiting[task].append(pk)
    task_ids = [task.pk for task in waiting]
    held = Assignment.objects.filter(task__in=among(task_ids), state=Assignment.State.OPEN)
    named = NamedSeat.objects.filter(task__in=among(task_ids))
    coming = {
        *held.values_list("task", flat=True),
        *(() if is_decided(study) else named.values_list("task", flat=True)),
    }
    vacant = {task.pk for task in waiting if task.vacant}
    coming |= vacant - find_unanswerable(study, vacant)
    return {task: item_ids for task, item_ids in waiting.items() if task.pk not in coming}
