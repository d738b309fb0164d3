"""Brings items, statuses and tasks in line with an edit, and lets readers wait until that is done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.assignment.exercises import exercise_cases
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.chunks import chunks, steps
from evaluations.corpus.item_status import recompute
from evaluations.corpus.items import add_missing_items, count_items, item_counter
from evaluations.editing.right_answers import carry_right_answers
from evaluations.importers.recovery import wait_until_settled
from evaluations.models import Case, Item, Study, Task
from evaluations.models.bulk import among
from evaluations.studies.backlog import apply_later, catch_up, is_half_applied
from evaluations.studies.transactions import consistent_view, study_transaction
from evaluations.studies.work_counts import recounting


def follow_questions(study: Study, retiring: bool = False) -> None:
    """Have items and tasks follow the current questions. Call it within the edit's transaction."""
    items = count_items(study, _cases(study))
    if retiring:
        apply_later(study, retire_old_items, items // 10, hold_dealing=True)
        apply_later(study, carry_right_answers, count_items(study, exercise_cases(study)), hold_dealing=True)
    apply_later(study, add_items, items)


def follow_rules(study: Study) -> None:
    """Have statuses and seats follow a change in whose answers count, or how. Call it within the edit's transaction."""
    apply_later(study, recompute_statuses, count_items(study, _cases(study)))


def retire_old_items(study: Study) -> None:
    """Retire the items of questions that are no longer asked."""
    for step in case_steps(study, _cases(study)):
        with study_transaction(study):
            old = Item.everything.filter(case__in=among(step), retired=False, question__current=False)
            if old.update(retired=True, queue=""):
                close_empty_tasks(study, step)


def add_items(study: Study, document: int | None = None) -> None:
    """Give every case, or those with this document, the items and tasks that it lacks."""
    cases = _cases(study) if document is None else _cases(study).filter(document=document)
    plan_tasks(study, cases.values_list("pk", flat=True), add_missing_items)


def recompute_statuses(study: Study) -> None:
    plan_tasks(study, _cases(study).values_list("pk", flat=True), recompute_cases)


def close_empty_tasks(study: Study, case_ids: list[int]) -> None:
    """Keep these cases from being dealt with nothing to ask. Planning reopens the tasks that still have something."""
    asked = Item.everything.filter(case=OuterRef("case"), retired=False)
    emptied = ~Exists(asked) | (~Q(slots=[]) & ~Exists(asked.exclude(output=None)))
    with recounting(study, case_ids):
        Task.objects.filter(emptied, case__in=among(case_ids), closed=False).update(closed=True, vacant=False)


def case_steps(study: Study, cases: QuerySet[Case]) -> Iterator[list[int]]:
    """These cases' ids, in chunks for one transaction each."""
    case_ids = list(cases.order_by("pk").values_list("pk", flat=True))
    return steps(case_ids, item_counter(study, case_ids))


def wait_until_applied(study: Study, on_wait: Callable[[], object] = lambda: None) -> None:
    wait_until_settled(study, on_wait)
    catch_up(study)


@contextmanager
def settled_view(study: Study, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
    """A consistent view in which nothing is half applied. It waits for that, so never enter it within a request."""
    while True:
        wait_until_applied(study, on_wait)
        with consistent_view():
            if not is_half_applied(study):
                yield
                return


def _cases(study: Study) -> QuerySet[Case]:
    return Case.with_exercises.filter(study=study)


def recompute_cases(study: Study, case_ids: list[int]) -> None:
    live = Item.with_exercises.filter(case__in=among(case_ids), retired=False)
    for item_ids in chunks(live.values_list("pk", flat=True)):
        recompute(study, item_ids)
