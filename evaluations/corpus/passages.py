"""A retriever's passages point into one text, so they go to the history when that text is replaced or corrected."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from evaluations.models import Case, Correction, Passage, PastEntry, Question, Study
from evaluations.models.bulk import among

ENTRY = "retired_passage"
_OWN = ("retriever", "rank", "start", "end", "metadata")


def retire_passages(study: Study, case_ids: Collection[int]) -> None:
    """Call it within `study_transaction`."""
    passages = Passage.everything.filter(case__in=among(case_ids))
    found = passages.order_by("pk").values_list("case__key", "question__key", *_OWN)
    entries = (dict(zip(("case", "question", *_OWN), each, strict=True), entry=ENTRY) for each in found)
    PastEntry.everything.bulk_create(PastEntry(study=study, entry=entry) for entry in entries)
    passages.delete()


def read_corrected_passages(study: Study) -> Iterator[dict[str, Any]]:
    """Those that corrections hold, to give them back if they are undone."""
    questions = dict(Question.objects.filter(study=study).values_list("pk", "key"))
    corrections = Correction.objects.filter(study=study, output=None, reopens=True).order_by("pk")
    for case, aside in corrections.values_list("case__key", "set_aside"):
        for each in (aside or {}).get("passages", ()):
            yield {"case": case, "question": questions.get(each["question_id"]), **{name: each[name] for name in _OWN}}


def find_cases_searched_before(study: Study) -> dict[str, list[int]]:
    """By retriever, the cases whose text has changed since it searched them."""
    keys = defaultdict(set)
    retired = PastEntry.objects.filter(study=study, entry__entry=ENTRY).values_list("entry", flat=True)
    for entry in chain(retired, read_corrected_passages(study)):
        keys[str(entry.get("retriever"))].add(str(entry.get("case")))
    cases = Case.objects.filter(study=study).values_list("pk", flat=True)
    return {name: list(cases.filter(key__in=among(own, "text"))) for name, own in keys.items()}
