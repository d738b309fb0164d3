"""Bringing items, statuses and tasks in line with an edit: at once in a small study, and by a job in a large one."""

from enum import StrEnum

from evaluations.assignment.planning import plan
from evaluations.corpus.chunks import steps
from evaluations.corpus.items import add_missing_items
from evaluations.corpus.standing import refresh
from evaluations.jobs.queue import dotted_path, enqueue
from evaluations.models import Case, Item, Job, Study
from evaluations.studies.turns import mark_changed, turn

# More would hold the study's turn long enough for reviewers to notice.
MOST_CASES_AT_ONCE = 300


class Stale(StrEnum):
    ITEMS = "items"
    STATUSES = "statuses"


def catch_up(study: Study, stale: Stale) -> None:
    """Call it within the edit's turn, so that the job is stored with the edit."""
    mark_changed(study)
    if Case.with_exercises.filter(study=study)[MOST_CASES_AT_ONCE:].exists():
        enqueue(catch_up_job, study, stale)
    else:
        _catch_up(study, stale)


def is_catching_up(study: Study) -> bool:
    return Job.objects.filter(study=study, function=dotted_path(catch_up_job), finished_at=None).exists()


def catch_up_job(job: Job) -> None:
    assert job.study
    _catch_up(job.study, Stale(job.key))


def _catch_up(study: Study, stale: Stale) -> None:
    """In short turns, each of which can be repeated."""
    case_ids = list(Case.with_exercises.filter(study=study).values_list("pk", flat=True))
    if stale == Stale.ITEMS:
        for step in steps(case_ids):
            with turn(study):
                add_missing_items(study, step)
    else:
        for step in steps(Item.with_exercises.filter(study=study, retired=False).values_list("pk", flat=True)):
            with turn(study):
                refresh(study, step)
    plan(study, case_ids)
    mark_changed(study)
