"""The leading sections again for each split, kind of case and value of a metadata column."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.models import Marked, mark_runs, scores_within
from evaluations.reports.figures.review import agreement_within
from evaluations.reports.figures.scopes import Scope, sections, units
from evaluations.reports.ledger import query
from evaluations.reports.reading.columns import Codes
from evaluations.reports.reading.rows import Rows
from evaluations.reports.sections import Json, leading_sections
from evaluations.stats.clusters import Ints

MAX_VALUES = 12
EMPTY, OTHERS = "(empty)", "(all others)"
FIGURES = ("model", "model_run", "accuracy", "macro_f1", "majority_baseline", "units", "rows_key", "rows")


@dataclass(frozen=True)
class Column:
    """`codes` gives each item's place in `values`."""

    name: str
    values: list[str]
    codes: Ints


def compute(basis: Basis, report: Json) -> None:
    marked, columns = mark_runs(basis), list(_columns(basis.rows))
    for number, column in enumerate(columns):
        basis.ledger.add(f"slice{number}", column.name, column.codes, column.values)
    for scope, section in sections(basis.rows, report):
        if scope.scheme.adjudicated and any(section is leading for leading in leading_sections(report)):
            section["slices"] = [
                {"column": column.name, "values": _slices(basis, marked, scope, column, f"slice{number}")}
                for number, column in enumerate(columns)
            ]


def _slices(basis: Basis, marked: list[Marked], whole: Scope, column: Column, fact: str) -> list[Json]:
    slices = []
    for code, value in enumerate(column.values):
        scope = whole.narrowed(column.codes == code, query(**{fact: value}))
        if not scope.at.size:
            continue
        agreed = agreement_within(basis.rows, scope)
        models = [
            {name: scores[name] for name in FIGURES} | {"training": training}
            for each in marked
            for training, part in each.within(scope).items()
            for scores in [scores_within(basis, each, part)]
        ]
        slices.append(
            {"value": value, "rows": scope.query, "units": units(basis.rows, scope.at), "models": models}
            | {"agreement": {"raw": agreed.raw.as_json(), "alpha": agreed.alpha.as_json()}}
        )
    return slices


def _columns(rows: Rows) -> Iterator[Column]:
    """Those that tell cases apart."""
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
    """NaN is how many programs write a missing number, and has no place in an order."""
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
