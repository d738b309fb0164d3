"""The pictures of cases and outputs, each only through something that shows it.

A picture's address is the digest of its pixels, which tells nothing that the picture does not.
"""

from collections.abc import Iterable

from django.db.models import QuerySet

from evaluations.blinding import exposures
from evaluations.corpus.pictures import NO_PICTURE, read_picture
from evaluations.errors import NotFound
from evaluations.models import Assignment, Case, Item, Message, Output, Reviewer, Task


def assignment_image(assignment: Assignment, digest: str) -> bytes:
    return _image(assignment.task.case, _among(pks[0] for pks in assignment.slots), digest)


def message_image(message: Message, digest: str) -> bytes:
    slots = message.assignment.slots if message.assignment else ()
    return _image(message.case, _among(pks[0] for pks in slots), digest)


def task_image(task: Task, digest: str) -> bytes:
    return _image(task.case, Output.with_exercises.filter(case=task.case_id, error=""), digest)


def item_image(item: Item, digest: str) -> bytes:
    return _image(item.case, _among([item.output_id, item.other_id]), digest)


def case_image(lead: Reviewer, case: Case, digest: str) -> bytes:
    outputs = Output.objects.filter(case=case)
    return _image(case, outputs if exposures.is_unblinded(lead) else outputs.filter(error=""), digest)


def _among(ids: Iterable[int | None]) -> QuerySet[Output]:
    return Output.with_exercises.filter(pk__in=list(filter(None, ids)))


def _image(case: Case, outputs: QuerySet[Output], digest: str) -> bytes:
    for parts in (case.parts, *outputs.values_list("parts", flat=True)):
        if any(part["kind"] == "picture" and part["digest"] == digest for part in parts):
            return read_picture(case.study_id, digest)
    raise NotFound(NO_PICTURE)
