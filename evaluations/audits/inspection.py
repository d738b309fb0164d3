"""Reads a study and looks for overlap and shortcuts. It writes nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from evaluations.audits.labelled_items import QuestionRows, classed_questions, subject_texts
from evaluations.corpus.stamps import cases_stamp, labels_stamp
from evaluations.corpus.texts import case_texts, cases_with_text, counted_cases
from evaluations.models import Study
from evaluations.stats.clusters import group
from evaluations.stats.overlap import NOWHERE, TEMPLATE, Overlap, find_overlap
from evaluations.stats.shortcuts import find_shortcut, layout_of
from evaluations.studies.transactions import consistent_view

T = TypeVar("T")
Json = dict[str, Any]
# How many are done, of how many, and what is being done.
OnProgress = Callable[[int, int, str], None]


def ignore_progress(done: int, total: int, doing: str) -> None:
    """Progress for callers that show none."""


@dataclass(frozen=True)
class Inspection:
    """What an audit found, before it is stored. `overlap` names cases by their position in `case_ids`."""

    cases_stamp: str
    labels_stamp: str
    case_ids: list[int]
    overlap: Overlap
    summary: Json


def inspect_study(study: Study, on_progress: OnProgress = ignore_progress) -> Inspection:
    with consistent_view():
        study.refresh_from_db()
        stamps = cases_stamp(study), labels_stamp(study)
        cases = list(cases_with_text(study).order_by("pk").values_list("pk", "family", "split"))
        unread = counted_cases(study).count() - len(cases)
        asked = classed_questions(study)
    case_ids = [pk for pk, _, _ in cases]
    texts = with_progress(case_texts(case_ids), len(cases), "Comparing texts", on_progress)
    overlap = find_overlap(texts, _codes(case[1] for case in cases), _codes(case[2].casefold() for case in cases))
    summary = {
        "cases": len(cases),
        "unreadable": unread,
        "groups": dict(Counter(each.kind for each in overlap.groups)),
        "crossing": int(np.sum(overlap.across_splits >= TEMPLATE)),
        "shortcuts": _shortcuts(study, asked, on_progress),
    }
    return Inspection(*stamps, case_ids, overlap, summary)


def with_progress(values: Iterable[T], total: int, doing: str, on_progress: OnProgress) -> Iterator[T]:
    for done, value in enumerate(values):
        if done % 2_000 == 0:
            on_progress(done, total, doing)
        yield value


def _codes(names: Iterable[str]) -> list[int]:
    codes = {"": NOWHERE}
    return [codes.setdefault(name, len(codes)) for name in names]


def _shortcuts(study: Study, asked: list[QuestionRows], on_progress: OnProgress) -> list[Json]:
    """Test whether layout predicts each question's labels.

    A question about outputs is tested on the output's layout. A sealed split's labels are not looked at.
    """
    is_sealed = study.protocol.is_sealed
    labelled = [[row for row in each.rows if row.label and not is_sealed(row.split)] for each in asked]
    subjects = list(dict.fromkeys((row.case, row.output) for rows in labelled for row in rows))
    texts = with_progress(subject_texts(subjects), len(subjects), "Testing for shortcuts", on_progress)
    layouts = {
        subject: layout_of(output if subject[1] else document or prompt)
        for subject, (prompt, document, output) in zip(subjects, texts, strict=True)
    }
    tests = []
    for each, rows in zip(asked, labelled, strict=True):
        labels, families = _codes(row.label for row in rows), group(_codes(row.family for row in rows)).index
        found = find_shortcut([layouts[row.case, row.output] for row in rows], labels, families)
        tests.append(
            {"question": each.question.key, "balanced_accuracy": found.accuracy.as_json(), "chance": found.chance}
            | {"flagged": found.flagged, "strongest": found.strongest if found.flagged else None}
        )
    return tests
