"""Who held which roles, what each had seen, and each reviewer's pace."""

import numpy as np

from evaluations.models import Exposure, Ruling
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.workflow import visits
from evaluations.reports.ledger import query
from evaluations.reports.reading.columns import integers, places_in, positions, read_columns
from evaluations.reports.reading.rows import ORIGINS, Rows
from evaluations.reports.sections import Json
from evaluations.stats.agreement import agreement
from evaluations.stats.estimate import Estimate
from evaluations.stats.ratings import NO_PAIRS
from evaluations.stats.workflow import active_seconds


def compute(basis: Basis, report: Json) -> None:
    rows, blind, answers = basis.rows, basis.rows.blind, basis.rows.answers
    names = [reviewer.name for reviewer in rows.reviewers]
    basis.ledger.add("reviewer", "Answered blind by", blind.reviewer, names, blind.item)
    rulings = Ruling.objects.filter(study=rows.study, action=Ruling.Action.RULE)
    places = places_in(rows.reviewers)
    lead, item = read_columns(rulings.distinct(), reviewer=places, item=integers)
    item = positions(rows.items.id, item)
    basis.ledger.add("ruler", "Ruled on by", lead[item >= 0], names, item[item >= 0])
    ruled = np.bincount(lead[item >= 0], minlength=len(names))
    agreed = _agreement(rows, report)
    answered = np.bincount(blind.reviewer, minlength=len(rows.reviewers))
    origins = np.zeros((len(rows.reviewers), len(ORIGINS)), bool)
    origins[answers.reviewer, answers.origin] = True
    times = active_seconds(visits(rows, blind)[1])
    report["people"] = [
        {
            "name": reviewer.name,
            "role": reviewer.role or "imported",
            "origins": [origin for origin, used in zip(ORIGINS, origins[place], strict=True) if used],
            "answers": int(answered[place]),
            "rulings": int(ruled[place]),
            "agreement": agreed.get(reviewer.name) or Estimate(reason=NO_PAIRS, count=0).as_json(),
            "unblinded": reviewer.unblinded_through is not None,
            "median_seconds": float(np.median(seconds)) if seconds.size else None,
            "rows": query(reviewer=reviewer.name),
            "ruled_rows": query(ruler=reviewer.name),
        }
        for place, reviewer in enumerate(rows.reviewers)
        for seconds in [times.outcome[times.reviewer == place]]
    ]
    report["unblindings"] = Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED).count()


def _agreement(rows: Rows, report: Json) -> Json:
    """By name, the share of the others' answers that equal each reviewer's, over every question but free text."""
    if report["overall"]:
        return report["overall"]["reviewers"]
    given = rows.blind.where((rows.blind.label >= 0) & ~rows.of_type("text")[rows.blind.item])
    agreed = agreement(given.item, given.reviewer, given.label, rows.items.family[given.item], categories=2)
    return {rows.reviewers[code].name: share.as_json() for code, share in agreed.reviewers.items()}
