"""Locks that an edit has voided. Their answers are kept, but they count neither as done nor towards a quota."""

from collections import Counter
from collections.abc import Collection

from evaluations.models import Assignment, Item, Study, Task
from evaluations.models.bulk import among
from evaluations.studies.questions import current_questions
from evaluations.studies.work_counts import add_to_reviewer


def void_locks(study: Study, case_ids: Collection[int]) -> None:
    """Mark these cases' locks that have a question to be answered again, or none left.

    Call it within `study_transaction`.
    """
    these = among(case_ids)
    retired = dict(Item.everything.filter(case__in=these, retired=True).values_list("pk", "question__key"))
    if not retired:
        return
    asked = {question.key for question in current_questions(study)}
    locks = Assignment.objects.filter(task__case__in=these, state=Assignment.State.LOCKED, voided=False)
    columns = ("pk", "reviewer", "task__purpose", "item_ids", "task__repeat_ids")
    voided = {
        pk: reviewer
        for pk, reviewer, purpose, every, repeats in locks.values_list(*columns)
        for shown in [set(every).difference(repeats)]
        if purpose != Task.Purpose.PRACTICE
        and (any(retired.get(item) in asked for item in shown) or all(item in retired for item in shown))
    }
    Assignment.objects.filter(pk__in=among(voided)).update(voided=True)
    for reviewer, count in Counter(voided.values()).items():
        add_to_reviewer(reviewer, voided_count=count)
