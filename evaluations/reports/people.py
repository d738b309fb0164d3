"""Who held which roles, what each had seen, and each reviewer's pace."""

import numpy as np
from django.db.models import Count

from evaluations.models import Exposure, Ruling
from evaluations.reports.ledger import query
from evaluations.reports.parts import Basis, Json
from evaluations.reports.rows import ORIGINS
from evaluations.reports.workflow import visits
from evaluations.stats.workflow import active_seconds


def compute(basis: Basis, report: Json) -> None:
    rows, blind, answers = basis.rows, basis.rows.blind, basis.rows.answers
    basis.ledger.add("reviewer", "Answered blind by", blind.reviewer, [one.name for one in rows.reviewers], blind.item)
    rulings = Ruling.objects.filter(study=rows.study, action=Ruling.Action.RULE)
    ruled = dict(rulings.values_list("reviewer").annotate(Count("item", distinct=True)))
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
            "rulings": ruled.get(reviewer.pk, 0),
            "unblinded": reviewer.unblinded_through is not None,
            "median_seconds": float(np.median(seconds)) if seconds.size else None,
            "rows": query(reviewer=reviewer.name),
        }
        for place, reviewer in enumerate(rows.reviewers)
        for seconds in [times.outcome[times.reviewer == place]]
    ]
    report["unblindings"] = Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED).count()
