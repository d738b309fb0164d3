"""Takes a reviewer's unlocked work along when an edit moves its questions to another task."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from evaluations.models import Assignment, Item, Reviewer, Task
from evaluations.models.statements import Prepared

Entry = dict[str, Any]
PLACE = ("question", "slot", "field")
GROUNDS = ("note", "spans", "page_quotes")


def drop_labels(entries: Iterable[Entry]) -> list[Entry]:
    """What still holds of these draft entries once their questions mean something else."""
    grounded = (entry for entry in entries if any(entry.get(name) for name in GROUNDS))
    return [{name: entry[name] for name in (*PLACE, *GROUNDS) if name in entry} for entry in grounded]


def carry_draft(new: Assignment) -> None:
    """Start an unsaved assignment from what its reviewer had written on the same case and document."""
    task = new.task
    for old in _with_unlocked_work(new.reviewer, task.case_id) if task.purpose == Task.Purpose.REVIEW else ():
        if old.task.document_id != task.document_id:
            continue
        same_outputs = sorted(old.slots) == sorted(new.slots)
        items = Item.everything.filter(Q() if same_outputs else Q(output=None), pk__in=new.item_ids)
        asked = set(items.values_list("question__key", "field"))
        unchanged = set(items.filter(pk__in=old.item_ids).values_list("question__key", flat=True))
        entries = [
            *(entry for entry in old.draft if entry["question"] in unchanged),
            *drop_labels(entry for entry in old.draft if entry["question"] not in unchanged),
            *(old.left_over or ()),
        ]
        if draft := [entry for entry in entries if (entry["question"], entry.get("field", "")) in asked]:
            new.draft = draft
            if same_outputs:
                # The draft speaks of outputs by their letters, and of passages by their place in the masked text.
                new.slots, new.masked = old.slots, old.masked
            return


@Prepared
def _with_unlocked_work(reviewer: Reviewer, case: int) -> QuerySet[Assignment]:
    tasks = Task.objects.filter(case=case, purpose=Task.Purpose.REVIEW).values("pk")
    unlocked = Q(state=Assignment.State.EXPIRED) | Q(left_over__isnull=False)
    return Assignment.objects.filter(unlocked, reviewer=reviewer, task__in=tasks).order_by("-task")
