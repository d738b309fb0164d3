"""The winner on the primary question, or what it would take to have one."""

import math
from dataclasses import replace

import numpy as np

from evaluations.models import Event, Exposure, Ruling
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import Scope
from evaluations.reports.figures.tools.grades import Grades, grade
from evaluations.reports.reading.columns import integers
from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import Rows
from evaluations.reports.sections import Json
from evaluations.schemes.questions import Preference
from evaluations.stats.clusters import MIN_FAMILIES, Ints, group
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate
from evaluations.stats.winner import Outcome, more_families

# Of the score's range, until the decision rules say which gap matters.
ASSUMED_GAP = 0.1


def verdict(basis: Basis, scope: Scope, grades: Grades, outcome: Outcome, gap: float | None) -> Json:
    late = basis.reference.rulings.get("after_unblinding", np.zeros(len(basis.rows.items), bool))
    before = outcome.winner
    if (ruled := scope.at[late[scope.at]]).size:
        reference = _without_late_rulings(basis.rows, basis.reference, ruled)
        before = grade(basis.rows, reference, grades.outputs, scope).compared().outcome.winner
    return {
        "winner": outcome.winner,
        "reason": outcome.reason,
        "more_cases": _more_cases(grades, outcome, gap),
        "winner_before_late_rulings": before,
        "primary_edited_after_unblinding": _edited_after_unblinding(basis.rows, scope.scheme.key),
    }


def rounds(rows: Rows) -> Ints:
    """Each case's round, from 0. A new one starts with the first case added after someone unblinded."""
    seen = Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED).exclude(case=None)
    return np.searchsorted(np.unique(integers(list(seen.values_list("case", flat=True)))), rows.cases.id)


def _more_cases(grades: Grades, outcome: Outcome, gap: float | None) -> Json | None:
    """Enough for each pair that the leading tool has not won, or None if only pending items are in the way.

    `families` and `cases` are None if no practical number would do. `planned` is false for the bare minimum.
    """
    if not outcome.unwon or outcome.failed == "pending":
        return None
    wanted = gap or ASSUMED_GAP * outcome.score_range
    planned = all(pair.difference.families >= MIN_FAMILIES for pair in outcome.unwon)
    plan = {"gap": wanted, "assumed": gap is None, "planned": planned}
    families = cases = 0
    for pair in outcome.unwon:
        more = more_families(outcome, pair, wanted) if planned else MIN_FAMILIES - pair.difference.families
        if more is None:
            return plan | {"families": None, "cases": None}
        families_each, cases_each = _cost_of_a_shared_family(grades, pair.difference)
        families, cases = max(families, math.ceil(more * families_each)), max(cases, math.ceil(more * cases_each))
    return plan | {"families": families, "cases": cases}


def _cost_of_a_shared_family(grades: Grades, shared: Estimate) -> tuple[float, float]:
    """The new families and cases that add one family to a pair. Among many tools, two meet in only some votes."""
    if not shared.families:
        return 1, 1
    if not isinstance(grades.scheme, Preference):
        return 1, shared.n / shared.families
    families, cases = (len(group(each[grades.output])) for each in (grades.outputs.family, grades.outputs.case))
    return families / shared.families, cases / shared.families


def _without_late_rulings(rows: Rows, reference: Reference, ruled: Ints) -> Reference:
    """These items as their blind answers, and any ruling made blind, had left them."""
    label, pending = reference.label.copy(), reference.pending.copy()
    rulings = Ruling.objects.filter(study=rows.study, after_unblinding=False).exclude(action=Ruling.Action.ASK)
    earlier = dict(rulings.order_by("pk").values_list("item", "label"))
    for item in ruled:
        ruling = earlier.get(rows.items.id[item])
        label[item] = rows.consensus(item, rows.blind) if ruling is None else rows.labels[ruling]
        pending[item] = label[item] == NONE
    return replace(reference, label=label, pending=pending)


def _edited_after_unblinding(rows: Rows, key: str) -> bool:
    """Which question is primary, what passes and the tolerance can all be edited without reopening any item."""
    first = Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED).order_by("at").first()
    edits = Event.objects.filter(study=rows.study, action="question changed", detail__question=key)
    return first is not None and edits.filter(at__gt=first.at).exists()
