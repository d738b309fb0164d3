"""Fills in each section's `tools` and `winner`, and the report's `comparison`, which is null without outputs."""

import numpy as np

from evaluations.importers.cases import KINDS
from evaluations.models import Sample
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import Scope, sections
from evaluations.reports.figures.tools import bias, scores, service, verdict
from evaluations.reports.figures.tools.grades import Grades, grade, joined
from evaluations.reports.figures.tools.worst import worst_outputs
from evaluations.reports.ledger import query
from evaluations.reports.reading.outputs import Outputs, read_outputs
from evaluations.reports.sections import Json
from evaluations.schemes.decision import Rules, default_primary, score_range
from evaluations.schemes.questions import Choice, Preference, Rework, Scheme, Tags
from evaluations.stats.clusters import Ints, group
from evaluations.stats.estimate import Estimate
from evaluations.studies.terms import current_costs, current_rules

NO_PRIMARY = "No winner: no question that scores the tools is primary, and only a primary question can name one."
NO_VERDICT: Json = {
    "winner": None,
    "reason": NO_PRIMARY,
    "more_cases": None,
    "winner_before_late_rulings": None,
    "primary_edited_after_unblinding": False,
}
SAMPLED = "Not scored: only a sample of the outputs is reviewed, and it favours those that scorers dispute."
NO_SCORE = "Not scored: this question does not say which labels pass."


def compute(basis: Basis, report: Json) -> None:
    rows, outputs = basis.rows, read_outputs(basis.rows)
    report["comparison"] = None
    if not outputs:
        return
    if Sample.objects.filter(study=rows.study).exists():
        _from_the_audit(basis, report, outputs)
        return
    rules, rounds = current_rules(rows.study), verdict.rounds(rows)
    _record(basis, outputs, rounds)
    primary, chosen_by = _primary([question.scheme for question in rows.questions], rules)
    result = NO_VERDICT
    graded: dict[str, tuple[Scope, Grades]] = {}
    for scope, section in sections(rows, report):
        if scope.key is None:
            if graded:
                pooled = joined([grades for _, grades in graded.values()])
                scores.fill(scope, section, pooled, pooled.compared())
        elif score_range(scope.scheme):
            grades = grade(rows, basis.reference, outputs, scope)
            graded[scope.key], compared = (scope, grades), grades.compared()
            scores.fill(scope, section, grades, compared, decides=scope.key == primary)
            scores.describe(basis, scope, section, grades)
            if scope.key == primary:
                gap = rules.gap if rules else None
                result = verdict.verdict(basis, scope, grades, compared.outcome, gap)
        elif scope.scheme.about == "output" and scope.scheme.adjudicated:
            section["tools"] = {name: {"score": Estimate(reason=NO_SCORE).as_json()} for name in outputs.tools}
    if not graded:
        return
    # Without a primary question the first that rates outputs is shown in its place, and names no winner.
    leading = primary or min(graded, key=lambda key: isinstance(graded[key][0].scheme, Tags))
    scope, grades = graded[leading]
    scores.slices(basis, report["questions"][leading], grades, rounds)
    voted = next((one for one, _ in graded.values() if isinstance(one.scheme, Preference)), scope)
    kinds = [rows.cases.kinds[code] for code in group(rows.cases.kind).keys]
    report["comparison"] = result | {
        "question": leading,
        "primary": primary,
        "primary_chosen_by": chosen_by,
        "tools": _tools(basis, report, {key: each for key, (_, each) in graded.items()}, leading, rules),
        "costs": current_costs(rows.study).model_dump(),
        "kinds": [kind for kind in KINDS if kind in kinds],
        "missing_kinds": [kind for kind in KINDS if kind not in kinds],
        "rounds": [
            {"round": name, "cases": int(np.sum(rounds == number)), "rows": query(round=name)}
            for number, name in enumerate(scores.round_names(rounds))
        ],
        "bias": bias.leanings(basis, outputs, scope if isinstance(scope.scheme, Preference) else voted),
        "blinding": bias.blinding(rows, outputs),
    }


def _from_the_audit(basis: Basis, report: Json, outputs: Outputs) -> None:
    """A sample favours the outputs that scorers dispute. Only the audit's weighted rates are fair, and none can win."""
    for scope, section in sections(basis.rows, report):
        if scope.scheme.about == "output" and scope.scheme.type != "text":
            audited = report["scorers"].get(scope.key, {}).get("tools", {})
            section["tools"] = {
                name: {"score": audited[name]["pass_rate"] if name in audited else Estimate(reason=SAMPLED).as_json()}
                for name in outputs.tools
            }


def _primary(schemes: list[Scheme], rules: Rules | None) -> tuple[str | None, str | None]:
    """Its key, and what made it primary: "rules", "study", or "only" where there was no other."""
    if rules:
        still_scores = any(scheme.key == rules.primary and score_range(scheme) for scheme in schemes)
        return (rules.primary, "rules") if still_scores else (None, None)
    scheme = default_primary(schemes)
    return (scheme.key, "study" if scheme.primary else "only") if scheme else (None, None)


def _tools(basis: Basis, report: Json, graded: dict[str, Grades], leading: str, rules: Rules | None) -> Json:
    """In the order of the leading question. Rework says what is accepted; failing that, the leading question does."""
    outputs, costs = graded[leading].outputs, current_costs(basis.rows.study)
    rework = next((key for key, grades in graded.items() if isinstance(grades.scheme, Rework)), None)
    passes = next((key for key, grades in graded.items() if isinstance(grades.scheme, Choice)), leading)
    threshold = rules.threshold if rules and rules.primary == leading else None
    decides = isinstance(graded[leading].scheme, Choice) or (
        threshold is not None and not isinstance(graded[leading].scheme, Preference)
    )
    accepting = rework or (leading if decides else passes)
    tools = service.describe_tools(basis, outputs)
    for code, (name, tool) in enumerate(tools.items()):
        acceptance = service.accepted(graded[accepting].of_tool(code), threshold)
        minutes = service.rework_minutes(basis, graded[rework].of_tool(code), costs) if rework else None
        tool["cost"] = service.cost(tool, name, costs, acceptance, minutes) | {"accepted_on": accepting}
        tool["worst"] = worst_outputs(basis, graded[leading].of_tool(code))
    return {name: tools[name] for name in report["questions"][leading]["tools"]}


def _record(basis: Basis, outputs: Outputs, rounds: Ints) -> None:
    rows, ledger = basis.rows, basis.ledger
    shown = np.r_[outputs.of_item, outputs.other_of_item]
    items = np.tile(np.arange(len(rows.items)), 2)[shown >= 0]
    ledger.add("tool", "Tool", outputs.tool[shown[shown >= 0]], outputs.tools, items)
    ledger.add("output_run", "Run", outputs.run[shown[shown >= 0]], outputs.runs, items)
    ledger.add("case_kind", "Kind of case", rows.cases.kind[rows.items.case], rows.cases.kinds)
    ledger.add("round", "Round", rounds[rows.items.case], scores.round_names(rounds))
