"""Takes the families of examples out of blind work."""

from collections.abc import Collection

from evaluations.assignment.seats import UNFINISHED, release_assignments
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.example_cases import example_families, is_closed_by_example
from evaluations.models import Assignment, Study, Task
from evaluations.studies.work_counts import cases_of


def close_example_tasks(study: Study, families: Collection[str]) -> None:
    """Close the tasks of those of these families that have an example, and hand a lead what they leave unanswered.

    Call it within `study_transaction`.
    """
    if not (case_ids := cases_of(study, set(example_families(study)).intersection(families))):
        return
    plan_tasks(study, case_ids)
    shared = (Task.Purpose.REVIEW, *Task.SECOND_REVIEWS)
    held = Assignment.objects.filter(task__case__in=case_ids, task__purpose__in=shared, state__in=UNFINISHED)
    ended = [each for each in held.select_related("task") if is_closed_by_example(each.task)]
    release_assignments(study, ended, Assignment.State.WITHDRAWN)
