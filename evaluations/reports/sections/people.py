"""Who held which roles, what each had seen, and each reviewer's pace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from django.db.models import Q

from evaluations.formats.writers import Sheet
from evaluations.models import Answer, Exposure, Ruling
from evaluations.reports.reading.columns import integers, places_in, positions, read_columns
from evaluations.reports.reading.rows import ORIGINS, Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections import Section
from evaluations.reports.sections.review.figures import QuestionReview
from evaluations.reports.sections.workflow import visits
from evaluations.reports.values import ESTIMATE_COLUMNS, Figures, Finding, cells
from evaluations.reports.wording import listed
from evaluations.stats.agreement import agreement
from evaluations.stats.clusters import Ints
from evaluations.stats.estimate import Estimate
from evaluations.stats.ratings import NO_PAIRS
from evaluations.stats.workflow import active_seconds
from evaluations.studies.tool_sight import read_tool_sight

if TYPE_CHECKING:
    from evaluations.reports.report import Report


class Person(Figures):
    name: str
    role: str
    """Or `imported`."""
    origins: list[str]
    """Who made their answers: `human`, `model` or `rule`."""
    answers: int
    """The blind ones."""
    rulings: int
    agreement: Estimate
    """With the others."""
    unblinded: bool
    judged_after_results: list[str]
    """The later tools whose outputs they judged after reading earlier results, when they could know the baseline's."""
    median_seconds: float | None
    rows: str
    ruled_rows: str


@dataclass(frozen=True)
class PeopleRecords:
    """Who ruled on which item, as positions in the rows, and how many unblindings were logged."""

    lead: Ints
    item: Ints
    unblindings: int
    # By reviewer's id.
    judged_after_results: dict[int, list[str]]


def read(rows: Rows) -> PeopleRecords:
    rulings = Ruling.objects.filter(study=rows.study, action=Ruling.Action.RULE)
    lead, item = read_columns(rulings.distinct(), reviewer=places_in(rows.reviewers), item=integers)
    item, looks = (
        positions(rows.items.id, item),
        Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED),
    )
    return PeopleRecords(lead[item >= 0], item[item >= 0], looks.count(), _read_judged_after_results(rows))


def _read_judged_after_results(rows: Rows) -> dict[int, list[str]]:
    sight, judged = read_tool_sight(rows.study), defaultdict(list)
    answers = Answer.objects.filter(study=rows.study, stage=Answer.Stage.BLIND, item__retired=False)
    for tool in sorted(sight.first_output, key=sight.first_output.__getitem__):
        for reviewer, at in sight.earlier_looks(tool).items():
            of_tool = Q(item__output__tool=tool) | Q(item__other__tool=tool)
            if answers.filter(of_tool, reviewer=reviewer, at__gt=at).exists():
                judged[reviewer].append(tool)
    return dict(judged)


def compute(data: ReportData, records: PeopleRecords, pool: QuestionReview | None) -> list[Person]:
    rows, blind, answers = data.rows, data.rows.blind, data.rows.answers
    names = [reviewer.name for reviewer in rows.reviewers]
    data.row_index.add("reviewer", "Answered blind by", blind.reviewer, names, blind.item)
    data.row_index.add("ruler", "Ruled on by", records.lead, names, records.item)
    ruled = np.bincount(records.lead, minlength=len(names))
    agreed = pool.reviewers if pool else _agreement(rows)
    answered = np.bincount(blind.reviewer, minlength=len(rows.reviewers))
    origins = np.zeros((len(rows.reviewers), len(ORIGINS)), bool)
    origins[answers.reviewer, answers.origin] = True
    times = active_seconds(visits(rows, blind)[1])
    return [
        Person(
            name=reviewer.name,
            role=reviewer.role or "imported",
            origins=[origin for origin, used in zip(ORIGINS, origins[place], strict=True) if used],
            answers=int(answered[place]),
            rulings=int(ruled[place]),
            agreement=agreed.get(reviewer.name) or Estimate(reason=NO_PAIRS, count=0),
            unblinded=reviewer.unblinded_through is not None,
            judged_after_results=records.judged_after_results.get(reviewer.pk, []),
            median_seconds=float(np.median(seconds)) if seconds.size else None,
            rows=query(reviewer=reviewer.name),
            ruled_rows=query(ruler=reviewer.name),
        )
        for place, reviewer in enumerate(rows.reviewers)
        for seconds in [times.outcome[times.reviewer == place]]
    ]


def _agreement(rows: Rows) -> dict[str, Estimate]:
    """By name, the share of the others' answers that equal each reviewer's, over every question but free text."""
    given = rows.independent.where(rows.comparable[rows.independent.item])
    agreed = agreement(given.item, given.reviewer, given.label, rows.items.family[given.item], categories=2)
    return {rows.reviewers[code].name: share for code, share in agreed.reviewers.items()}


def findings(report: Report) -> Iterator[Finding]:
    said = [
        f"{one.name} ({one.role}) judged {listed(one.judged_after_results)}"
        for one in report.people
        if one.judged_after_results
    ]
    if said:
        text = f"{'; '.join(said)} after reading earlier results, and so could recognise the baseline."
        step = "For a close call, have someone who has read no results review the new version."
        yield Finding("baseline_known", "caution", text, step)


def sheets(report: Report) -> Iterator[Sheet]:
    columns = ("name", "role", "origins", "answers", "rulings", "unblinded", "median_seconds")
    people = [
        [one.name, one.role, one.origins, one.answers, one.rulings, one.unblinded, one.median_seconds]
        for one in report.people
    ]
    yield Sheet("People", columns, people)
    rows = [[key, name, *cells(share)] for key, each in report.named_sections for name, share in each.reviewers.items()]
    yield Sheet("Reviewer agreement", ("question", "reviewer", *ESTIMATE_COLUMNS), rows)


PEOPLE = Section(template="report/people.html", fold="review", findings=findings, sheets=sheets)
