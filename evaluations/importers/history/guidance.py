"""Restores the guidance's versions, its examples and the inbox from history.jsonl.

Only a new study reads these, and it is deleted whole if its import fails, so the rows need no batch.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db.models import Model

from evaluations.corpus import batches
from evaluations.formats import cells, limits
from evaluations.importers.history.records import whole_number
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.models import Advice, ExampleCase, GuidanceVersion, Message, Output, Reviewer
from evaluations.schemes.guidance import Guidance
from evaluations.schemes.messages import Attachment
from evaluations.schemes.validation import validated


def guidance_readers(load: Load) -> dict[str, Callable[[list[Row]], None]]:
    readers = {"guidance": _versions, "example_case": _example_cases, "message": _messages, "advice": _advice}
    return {kind: partial(read, load) for kind, read in readers.items()}


def _versions(load: Load, rows: list[Row]) -> None:
    new = []
    for row in rows:
        load.guidance_versions += 1
        if whole_number(row, "number") != load.guidance_versions and row.sound:
            row.refuse("number", f"versions count up from 1, so this must be {load.guidance_versions}")
        content = row.read("content", partial(_stored, Guidance)) if row.need("content", limits.ROW_LENGTH) else None
        said = {"content": content, "cause": row.need_one_of("cause", GuidanceVersion.Cause.values)}
        by, at = load.reviewer_id(row) if row.has("reviewer") else None, load.moment(row)
        if row.sound:
            new.append(GuidanceVersion(study=load.study, number=load.guidance_versions, reviewer_id=by, at=at, **said))
    _store(load, GuidanceVersion, new)


def _example_cases(load: Load, rows: list[Row]) -> None:
    outputs = [0, *Output.everything.filter(batch=load.batch).order_by("pk").values_list("pk", flat=True)]
    new = []
    for row, case in zip(rows, load.case_ids(rows), strict=True):
        count, at = whole_number(row, "outputs"), load.moment(row)
        if row.sound and case:
            through = outputs[min(count, len(outputs) - 1)]
            new.append(ExampleCase(study=load.study, case_id=case, outputs_through=through, at=at))
    _store(load, ExampleCase, new)


def _messages(load: Load, rows: list[Row]) -> None:
    new = []
    for row, case in zip(rows, load.case_ids(rows), strict=True):
        said = {
            "kind": row.need_one_of("kind", Message.Kind.values),
            "text": row.text("text"),
            "about": row.read("about", partial(_stored, Attachment)) or {},
            "at": load.moment(row),
            "waiting": row.flag("waiting"),
            "reply": row.text("reply"),
            "replied_at": row.read("replied_at", cells.moment),
            "guidance_version": whole_number(row, "guidance_version") if row.has("guidance_version") else None,
            "reviewer_id": load.reviewer_id(row),
            "replied_by_id": load.reviewer_id(row, "replied_by") if row.has("replied_by") else None,
        }
        if row.sound and case:
            # No assignment has the id 0, so an old reply is not announced again.
            new.append(Message(study=load.study, case_id=case, shown_with=0 if said["reply"] else None, **said))
    _store(load, Message, new)
    askers = {each.reviewer_id for each in new if each.reply or each.kind == Message.Kind.QUESTION}
    Reviewer.objects.filter(pk__in=askers).update(has_messages=True)


def _advice(load: Load, rows: list[Row]) -> None:
    new = {}
    for row, case in zip(rows, load.case_ids(rows), strict=True):
        at, reviewer = load.moment(row), load.reviewer_id(row)
        if row.sound and case and reviewer:
            new[reviewer, case] = Advice(study=load.study, reviewer_id=reviewer, case_id=case, at=at)
    _store(load, Advice, list(new.values()), ignore_conflicts=True)
    Reviewer.objects.filter(pk__in={reviewer for reviewer, _ in new}).update(has_advice=True)


def _stored(shape: type[Guidance] | type[Attachment], cell: Any) -> dict[str, Any]:
    return validated(shape, cell).model_dump(mode="json", exclude_unset=True)


def _store(load: Load, model: type[Model], rows: Sequence[Model], **options: Any) -> None:
    with batches.batch_transaction(load.batch):
        model._default_manager.bulk_create(rows, batch_size=500, **options)
