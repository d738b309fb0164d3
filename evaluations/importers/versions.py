"""Puts corrected rows in the place of the old ones, and back again. Old items are retired, and keep their answers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import Q, QuerySet

from evaluations.assignment.output_order import slot_name
from evaluations.corpus.chunks import steps
from evaluations.corpus.items import add_missing_items
from evaluations.models import (
    Assignment,
    Batch,
    Case,
    Correction,
    Item,
    Output,
    Passage,
    Prediction,
    ProbeVerdict,
    Scorer,
    Study,
    Task,
)
from evaluations.models.bulk import among
from evaluations.studies.transactions import mark_changed, study_transaction
from evaluations.studies.work_counts import add_to_reviewer, recounting

# Correcting a row takes about as long as writing this many items.
ITEMS_FOR_A_CORRECTION = 100
_PASSAGE = ("batch_id", "question_id", "retriever", "rank", "start", "end", "metadata")


def find_reopened_items(corrections: Sequence[Correction]) -> dict[int, set[int]]:
    """The live items that each of these reopens, by its id.

    For a case that is all of them. For an output it is its own, those of outputs that were shown as one with it, and
    every pair on its screens, since picking the best is one judgment.
    """
    cases, items, tasks = among({each.case_id for each in corrections}), defaultdict(list), defaultdict(list)
    live = Item.with_exercises.filter(case__in=cases, retired=False)
    for case, *item in live.values_list("case", "pk", "output", "other"):
        items[case].append(item)
    for case, *task in Task.objects.filter(case__in=cases).values_list("case", "item_ids", "slots"):
        tasks[case].append(task)
    reopened = {}
    for each in corrections:
        screens = [(ids, slot) for ids, slots in tasks[each.case_id] for slot in slots if each.output_id in slot]
        alike = {each.output_id}.union(*(slot for _, slot in screens))
        beside = {pk for ids, _ in screens for pk in ids}
        reopened[each.pk] = {
            pk
            for pk, output, other in items[each.case_id]
            if each.output_id is None or output in alike or other in alike or (other and pk in beside)
        }
    return reopened


def apply_corrections(batch: Batch) -> set[int]:
    """Apply a visible batch's corrections in short transactions, and give the cases to plan again."""
    study, every = batch.study, Correction.everything.filter(batch=batch)
    waiting = list(every.filter(set_aside=None).order_by("case", "pk").values_list("case", "pk"))
    # A case's corrections stay together, so that none retires the items that another has just made.
    by_case = [[pk for _, pk in group] for _, group in groupby(waiting, lambda pair: pair[0])]
    for step in steps(by_case, lambda ids: ITEMS_FOR_A_CORRECTION * len(ids)):
        with study_transaction(study):
            corrections = list(every.filter(pk__in=among([pk for ids in step for pk in ids])).order_by("pk"))
            for correction in corrections:
                _set_values(correction, correction.after)
                correction.set_aside = _set_aside(study, correction) if correction.reopens else {}
                correction.save(update_fields=["set_aside"])
            add_missing_items(study, sorted({each.case_id for each in corrections if each.reopens}))
            mark_changed(study)
    return set(every.filter(reopens=True).values_list("case", flat=True))


def revert_corrections(batch: Batch, case_ids: Collection[int]) -> None:
    """Give these cases back what a batch's corrections replaced, once the items made since then are retired.

    Call it within `study_transaction`.
    """
    corrections = Correction.everything.filter(batch=batch, case__in=among(case_ids)).exclude(set_aside=None)
    reopened = set()
    for correction in corrections.order_by("-pk"):
        _set_values(correction, correction.before)
        if correction.reopens:
            _take_up_again(correction)
            reopened.add(correction.case_id)
    corrections.update(set_aside=None)
    retired = set(Item.everything.filter(case__in=among(reopened), retired=True).values_list("pk", flat=True))
    locks = Assignment.objects.filter(task__case__in=among(reopened), voided=True)
    sound = [each for each in locks.only("reviewer", "item_ids") if retired.isdisjoint(each.item_ids)]
    Assignment.objects.filter(pk__in=among([each.pk for each in sound])).update(voided=False)
    for reviewer, count in Counter(map(attrgetter("reviewer_id"), sound)).items():
        add_to_reviewer(reviewer, voided_count=-count)


def _set_values(correction: Correction, values: dict[str, Any]) -> None:
    rows: QuerySet[Any] = Case.everything.filter(pk=correction.case_id)
    if correction.output_id:
        rows = Output.everything.filter(pk=correction.output_id)
    elif correction.prediction:
        rows = Prediction.everything.filter(pk=correction.prediction)
    rows.update(**values)
    if "family" in values:
        Task.objects.filter(case=correction.case_id).update(family=values["family"])
    if correction.reopens:
        _forget_places(correction)


def _set_aside(study: Study, correction: Correction) -> dict[str, Any]:
    """Retire what was asked of the old text. Its tasks are closed until they are planned again."""
    case, [reopened] = correction.case_id, find_reopened_items([correction]).values()
    items = Item.everything.filter(case=case)
    own = Q(output=correction.output_id) | Q(other=correction.output_id) if correction.output_id else Q(case=case)
    items.filter(own | Q(pk__in=reopened), correction=None).update(correction=correction)
    items.filter(pk__in=reopened).update(retired=True, queue="")
    if "document" in correction.before:
        items.filter(former_document=None).update(former_document=correction.before["document"])
    slots = {}
    with recounting(study, [case]):
        for task in Task.objects.filter(case=case):
            left = [slot for slot in task.slots if correction.output_id not in slot]
            if left != task.slots or not reopened.isdisjoint(task.item_ids):
                slots[task.pk], task.slots, task.closed, task.vacant = task.slots, left, True, False
                task.save(update_fields=["slots", "closed", "vacant"])
    passages = []
    if correction.output_id is None:
        built_in = Scorer.objects.filter(study=study).values("name")
        ProbeVerdict.everything.filter(probe__output__case=case, model__in=built_in).delete()
        # A retriever's offsets are into the document, or into the prompt where there is none.
        if "document" in correction.before or ("prompt" in correction.before and not correction.case.document_id):
            passages = list(Passage.everything.filter(case=case).values(*_PASSAGE))
            Passage.everything.filter(case=case).delete()
    return {"items": sorted(reopened), "slots": slots, "passages": passages}


def _take_up_again(correction: Correction) -> None:
    aside, items = correction.set_aside, Item.everything.filter(case=correction.case_id)
    assert aside is not None
    items.filter(pk__in=aside["items"], question__current=True).update(retired=False)
    items.filter(correction=correction).update(correction=None)
    if document := correction.before.get("document"):
        items.filter(former_document=document).update(former_document=None)
    for task, slots in aside["slots"].items():
        Task.objects.filter(pk=task).update(slots=slots)
    place = {"study_id": correction.study_id, "case_id": correction.case_id}
    Passage.everything.bulk_create(Passage(**place, **each) for each in aside["passages"])


def _forget_places(correction: Correction) -> None:
    """Take the masks and citations that point into the old text out of unlocked work. Labels and notes stay."""
    unlocked = Assignment.objects.filter(task__case=correction.case_id).exclude(state=Assignment.State.LOCKED)
    for assignment in unlocked:
        shown = [slot_name(index) for index, slot in enumerate(assignment.slots) if correction.output_id in slot]
        if changed := shown if correction.output_id else [""]:
            for entry in (*assignment.draft, *(assignment.left_over or ())):
                if entry.get("slot", "") in changed:
                    for name in ("spans", "marks", "page_quotes"):
                        entry.pop(name, None)
            assignment.masked = None
            assignment.save(update_fields=["draft", "left_over", "masked"])
