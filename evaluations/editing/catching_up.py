"""Bringing items, statuses and tasks in line with an edit: at once in a small study, and by a job in a large one."""

from enum import StrEnum

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.assignment.planning import plan
from evaluations.corpus.bulk import among
from evaluations.corpus.chunks import chunks, steps
from evaluations.corpus.items import add_missing_items
from evaluations.corpus.standing import refresh
from evaluations.jobs.queue import dotted_path, enqueue
from evaluations.models import Case, Item, Job, Study, Task
from evaluations.studies.turns import mark_changed, turn

# More would hold the study's turn long enough for reviewers to notice.
MOST_CASES_AT_ONCE = 300


class Stale(StrEnum):
    ITEMS = "items"
    STATUSES = "statuses"


def catch_up(study: Study, stale: Stale, cases: QuerySet[Case] | None = None) -> None:
    """For these cases, or else all. Call it within the edit's turn, so that a job is stored with the edit."""
    mark_changed(study)
    cases = _all_cases(study) if cases is None else cases
    case_ids = list(cases.values_list("pk", flat=True)[: MOST_CASES_AT_ONCE + 1])
    if len(case_ids) <= MOST_CASES_AT_ONCE:
        _catch_up(study, stale, case_ids)
        return
    if stale == Stale.ITEMS:
        # Until the job reaches them, these could be dealt with nothing to ask. It reopens those that still have some.
        asked = Item.everything.filter(case=OuterRef("case"), retired=False)
        emptied = ~Exists(asked) | (~Q(slots=[]) & ~Exists(asked.exclude(output=None)))
        Task.objects.filter(emptied, study=study, closed=False).update(closed=True, vacant=False)
    enqueue(catch_up_job, study, stale)


def is_catching_up(study: Study) -> bool:
    return Job.objects.filter(study=study, function=dotted_path(catch_up_job), finished_at=None).exists()


def catch_up_job(job: Job) -> None:
    assert job.study
    _catch_up(job.study, Stale(job.key), list(_all_cases(job.study).values_list("pk", flat=True)))


def _all_cases(study: Study) -> QuerySet[Case]:
    return Case.with_exercises.filter(study=study)


def _catch_up(study: Study, stale: Stale, case_ids: list[int]) -> None:
    """In short turns, each of which can be repeated."""
    for step in steps(case_ids):
        with turn(study):
            if stale == Stale.ITEMS:
                add_missing_items(study, step)
            else:
                live = Item.with_exercises.filter(case__in=among(step), retired=False)
                for item_ids in chunks(live.values_list("pk", flat=True)):
                    refresh(study, item_ids)
    plan(study, case_ids)
    mark_changed(study)
