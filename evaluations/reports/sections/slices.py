"""The leading sections again for each split, kind of case and value of a metadata column."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evaluations.formats.writers import Sheet
from evaluations.reports.reading.columns import Codes
from evaluations.reports.reading.rows import Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, leading_keys, section_scopes, units
from evaluations.reports.sections import Section
from evaluations.reports.sections.models.figures import RunSummary
from evaluations.reports.sections.models.runs import ScoredRun, scores_within
from evaluations.reports.sections.review.compute import agreement_within
from evaluations.reports.sections.review.figures import BasicAgreement
from evaluations.reports.values import ESTIMATE_COLUMNS, Figures, Units, cells
from evaluations.stats.clusters import Ints

if TYPE_CHECKING:
    from evaluations.reports.report import Report


MAX_VALUES = 12
EMPTY, OTHERS = "(empty)", "(all others)"


class Slice(Figures):
    """The cases with one value in a column."""

    value: str
    rows: str
    units: Units
    models: list[RunSummary]
    agreement: BasicAgreement


class SliceColumn(Figures):
    column: str
    """`split`, `kind`, or a column of the cases' metadata."""
    values: list[Slice]


@dataclass(frozen=True)
class Column:
    """A way to divide the items. `codes` gives each item's place in `values`."""

    name: str
    values: list[str]
    codes: Ints


def compute(data: ReportData, runs: list[ScoredRun]) -> dict[str | None, list[SliceColumn]]:
    columns, leading = list(_columns(data.rows)), leading_keys(data.rows)
    for number, column in enumerate(columns):
        data.row_index.add(f"slice{number}", column.name, column.codes, column.values)
    return {
        scope.key: [
            SliceColumn(column=column.name, values=list(_slices(data, runs, scope, column, f"slice{number}")))
            for number, column in enumerate(columns)
            if scope.scheme.adjudicated and scope.key in leading
        ]
        for scope in section_scopes(data.rows)
    }


def _slices(data: ReportData, runs: list[ScoredRun], section: Scope, column: Column, fact: str) -> Iterator[Slice]:
    for code, value in enumerate(column.values):
        scope = section.narrowed(column.codes == code, query(**{fact: value}))
        if not scope.at.size:
            continue
        agreed = agreement_within(data.rows, scope)
        models = [
            RunSummary.taken_from(scores_within(data, run, part, training))
            for run in runs
            for training, part in run.within(scope).items()
        ]
        agreement = BasicAgreement(raw=agreed.raw, alpha=agreed.alpha)
        yield Slice(value=value, rows=scope.query, units=units(data.rows, scope.at), models=models, agreement=agreement)


def _columns(rows: Rows) -> Iterator[Column]:
    """Find the columns that tell cases apart."""
    cases, items = rows.cases, rows.items
    metadata = json.loads(f"[{','.join(cases.metadata_texts)}]")
    candidates = [("split", cases.splits, items.split), ("kind", cases.kinds, cases.kind[items.case])]
    for name in dict.fromkeys(name for each in metadata for name in each):
        values = ["" if each.get(name) is None else str(each[name]) for each in metadata]
        candidates.append((name, values, cases.metadata[items.case]))
    for name, values, codes in candidates:
        sizes = Counter[str]()
        for value, size in zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True):
            sizes[value] += size
        if len(+sizes) > 1 and (groups := _grouped(+sizes, len(cases.id))):
            names = Codes(groups.values())
            yield Column(name, names.names, names([groups.get(value, EMPTY) for value in values])[codes])


def _grouped(sizes: Counter[str], cases: int) -> dict[str, str]:
    """Each value's slice. Many numbers become quartiles; of many words, the commonest keep a slice of their own.

    Words that mostly belong to one case each, such as file names, make no slices.
    """
    given = [value for value in sizes if value]
    if len(given) <= MAX_VALUES:
        groups = {value: value for value in sorted(given)}
    elif not (groups := _quartiles(given, sizes)):
        if 2 * len(given) > cases:
            return {}
        groups = _commonest(given, sizes)
    return groups | ({"": EMPTY} if "" in sizes else {})


def _quartiles(values: list[str], sizes: Counter[str]) -> dict[str, str]:
    """Band numbers into quartiles. NaN is how many programs write a missing number, and has no place in an order."""
    try:
        missing = {value: EMPTY for value in values if math.isnan(float(value))}
    except ValueError:
        return {}
    values = sorted((value for value in values if value not in missing), key=float)
    weights = np.array([sizes[value] for value in values])
    quarter = (np.cumsum(weights) - weights) * 4 // weights.sum()
    bands = np.split(np.array(values, object), np.flatnonzero(np.diff(quarter)) + 1)
    named = {value: band[0] if len(band) == 1 else f"{band[0]} to {band[-1]}" for band in bands for value in band}
    return named | missing


def _commonest(values: list[str], sizes: Counter[str]) -> dict[str, str]:
    ranked = sorted(values, key=lambda value: -sizes[value])
    return {value: value if place < MAX_VALUES - 1 else OTHERS for place, value in enumerate(ranked)}


def sheets(report: Report) -> Iterator[Sheet]:
    rows = []
    for section in report.leading_sections:
        for column in section.slices:
            for one in column.values:
                about = [section.name, column.column, one.value]
                rows += [[*about, None, None, None, name, *cells(estimate)] for name, estimate in one.agreement]
                rows += [
                    [*about, entry.model, entry.model_run, entry.training, name, *cells(estimate)]
                    for entry in one.models
                    for name, estimate in (("accuracy", entry.accuracy), ("macro_f1", entry.macro_f1))
                ]
    yield Sheet(
        "Slices", ("question", "column", "slice", "model", "run", "training", "measure", *ESTIMATE_COLUMNS), rows
    )


SLICES = Section(template="report/slices.html", question_template="report/slices.html", sheets=sheets)
