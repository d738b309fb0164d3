"""The judgments that `overlap` and stopping spared."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from evaluations.formats.writers import Sheet
from evaluations.models import Task
from evaluations.reports.reading.columns import integers, positions
from evaluations.reports.reading.rows import Rows
from evaluations.reports.sections import Section
from evaluations.reports.values import Figures, Finding
from evaluations.reports.wording import count, listed
from evaluations.studies.overlap import Overlap
from evaluations.studies.stopping import is_decided, stops_when_decided

if TYPE_CHECKING:
    from evaluations.reports.report import Report


class Savings(Figures):
    """A judgment is one reviewer's answer to one item."""

    decided: bool
    """Whether the review has ended because it is decided."""
    planned: int
    """With every reviewer on every case."""
    by_overlap: int
    by_stopping: int
    """Of those that the overlap left."""
    waiting: int
    """Those that are still to be dealt."""

    @property
    def has_stopped(self) -> bool:
        """Whether stopping has spared all that is still open."""
        return self.by_stopping > 0 and not self.waiting


def read(rows: Rows) -> Savings | None:
    """Count over the items that are on a task. None for a study that uses neither setting."""
    overlap, decided = Overlap.of(rows.study), is_decided(rows.study)
    if not (overlap.is_partial or stops_when_decided(rows.study)):
        return None
    tasks = Task.objects.filter(study=rows.study, purpose=Task.Purpose.REVIEW)
    held, left_out = list[tuple[int, int]](), set[int]()
    for task, (item_ids, spared, closed) in enumerate(tasks.values_list("item_ids", "spared", "closed").iterator()):
        if spared or not closed:
            held += [(task, pk) for pk in item_ids]
            left_out.update(spared or ())
    task_of, ids = integers([task for task, _ in held]), integers([pk for _, pk in held])
    item = positions(rows.items.id, ids)
    task_of, item = task_of[item >= 0], item[item >= 0]
    answers = np.bincount(rows.blind.item, minlength=len(rows.items))[item]
    sides = np.isin([rows.items.output[item], rows.items.other[item]], list(left_out))
    spared = sides.any(axis=0) & (answers == 0)
    # An optional question, or a pair that a pick passed over, is done when its screen is.
    locks = np.zeros(task_of.max(initial=0) + 1, np.int64)
    np.maximum.at(locks, task_of, answers)
    given, wanted = np.where(spared, 0, locks[task_of]), rows.wanted[item]
    lacking, unasked = np.maximum(wanted - given, 0), spared | decided
    return Savings(
        decided=decided,
        planned=overlap.reviewers * len(item),
        by_overlap=int(np.maximum(overlap.reviewers - np.maximum(wanted, given), 0).sum()),
        by_stopping=int(lacking[unasked].sum()),
        waiting=int(lacking[~unasked].sum()),
    )


def lines(report: Report) -> Iterator[str]:
    if text := say_savings(report.savings):
        yield from ("", text)


def say_savings(savings: Savings | None) -> str:
    if savings is None or not (spared := savings.by_overlap + savings.by_stopping):
        return ""
    ways = {"by stopping once the result was known": savings.by_stopping, "by a partial overlap": savings.by_overlap}
    said = listed(f"{number:,} {way}" for way, number in ways.items() if number)
    return f"{spared:,} of {count(savings.planned, 'judgment')} were spared: {said}."


def findings(report: Report) -> Iterator[Finding]:
    if not (report.savings and report.comparison):
        return
    tools = report.questions[report.comparison.question].tools
    if early := [f"{name} on {count(tool.score.n, 'case')}" for name, tool in tools.items() if tool.spared]:
        text = f"Review stopped early, so these scores rest on the first cases of the random order: {listed(early)}."
        step = "A score at an early stop tends to overstate the gap. For an exact one, review every case."
        yield Finding("stopped_early", "note", text, step)


def sheets(report: Report) -> Iterator[Sheet]:
    if savings := report.savings:
        yield Sheet("Judgments spared", tuple(Savings.model_fields), [list(dict(savings).values())])


SAVINGS = Section(template="report/savings.html", fold="review", findings=findings, lines=lines, sheets=sheets)
