"""Fills in each section's `tools` and `winner`, and the report's `comparison` and `decision`."""

from dataclasses import replace

import numpy as np

from evaluations.corpus.selection import is_skewed_by_sample
from evaluations.importers.cases import KINDS
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import sections
from evaluations.reports.figures.tools import bias, gates, scores, service, verdict
from evaluations.reports.figures.tools.grades import Units
from evaluations.reports.figures.tools.grounds import Grounds
from evaluations.reports.figures.tools.late_acts import LateActs
from evaluations.reports.figures.tools.worst import worst_outputs
from evaluations.reports.ledger import query
from evaluations.reports.reading.outputs import Outputs, read_outputs
from evaluations.reports.sections import Json
from evaluations.schemes.questions import Choice, Preference, Rework, Tags
from evaluations.stats.clusters import Ints, group
from evaluations.stats.estimate import Estimate
from evaluations.studies.terms import current_costs, current_rules

SAMPLED = "Not scored: only a sample of the outputs is reviewed, and it favours those that scorers dispute."
NO_SCORE = "Not scored: this question does not say which labels pass."


def compute(basis: Basis, report: Json) -> None:
    rows, outputs = basis.rows, read_outputs(basis.rows)
    report["comparison"] = report["decision"] = None
    if not outputs:
        return
    if is_skewed_by_sample(rows.study):
        _from_the_audit(basis, report, outputs)
        return
    grounds, rounds = Grounds(rows, basis.reference, outputs, current_rules(rows.study)), verdict.rounds(rows)
    _record(basis, outputs, rounds)
    late, (primary, chosen_by), scored = LateActs(grounds), grounds.primary, grounds.scopes
    result, outcome = verdict.verdict(late, verdict.contest(grounds, primary) if primary else None)
    for scope, section in sections(rows, report):
        if scope.key in scored:
            scores.fill(grounds, [scope.key], scope, section, outcome if scope.key == primary else None)
            scores.describe(basis, grounds, scope, section)
        elif scope.key is None:
            # Scales that run opposite ways have no common mean.
            if len({Units.of(each.scheme) for each in scored.values()}) == 1:
                scores.fill(grounds, list(scored), replace(scope, scheme=next(iter(scored.values())).scheme), section)
        elif scope.scheme.about == "output" and scope.scheme.adjudicated:
            section["tools"] = {name: {"score": Estimate(reason=NO_SCORE).as_json()} for name in outputs.tools}
    if not scored:
        return
    # Without a primary question the first that rates outputs is shown in its place, and names no winner.
    leading = primary or min(scored, key=lambda key: isinstance(scored[key].scheme, Tags))
    section = report["questions"][leading]
    scores.slices(basis, grounds, leading, section, rounds)
    voted = next((each for each in (scored[leading], *scored.values()) if isinstance(each.scheme, Preference)), None)
    kinds = [rows.cases.kinds[code] for code in group(rows.cases.kind).keys]
    report["comparison"] = result | {
        "question": leading,
        "primary": primary,
        "primary_chosen_by": chosen_by,
        "tools": _tools(basis, grounds, leading, list(section["tools"])),
        "costs": current_costs(rows.study).model_dump(),
        "kinds": [kind for kind in KINDS if kind in kinds],
        "missing_kinds": [kind for kind in KINDS if kind not in kinds],
        "rounds": [
            {"round": name, "cases": int(np.sum(rounds == number)), "rows": query(round=name)}
            for number, name in enumerate(scores.round_names(rounds))
        ],
        "bias": bias.leanings(basis, outputs, voted or scored[leading]),
        "blinding": bias.blinding(rows, outputs),
    }
    report["decision"] = gates.decision(late, list(section["tools"]), report["trial"], basis.ledger)


def _from_the_audit(basis: Basis, report: Json, outputs: Outputs) -> None:
    """A sample favours the outputs that scorers dispute. Only the audit's weighted rates are fair, and none can win."""
    for scope, section in sections(basis.rows, report):
        if scope.scheme.about == "output" and scope.scheme.type != "text":
            audited = report["scorers"].get(scope.key, {}).get("tools", {})
            section["tools"] = {
                name: {"score": audited[name]["pass_rate"] if name in audited else Estimate(reason=SAMPLED).as_json()}
                for name in outputs.tools
            }


def _tools(basis: Basis, grounds: Grounds, leading: str, order: list[str]) -> Json:
    """Rework says what is accepted; failing that, the leading question does."""
    schemes, rules = {key: scope.scheme for key, scope in grounds.scopes.items()}, grounds.rules
    rework = next((key for key, scheme in schemes.items() if isinstance(scheme, Rework)), None)
    passes = next((key for key, scheme in schemes.items() if isinstance(scheme, Choice)), leading)
    threshold = rules.threshold if rules and rules.primary == leading else None
    decides = isinstance(schemes[leading], Choice) or (
        threshold is not None and not isinstance(schemes[leading], Preference)
    )
    accepting = rework or (leading if decides else passes)
    tools, costs = service.describe_tools(basis, grounds.outputs), current_costs(basis.rows.study)
    for code, (name, tool) in enumerate(tools.items()):
        own = {key: grounds.shown(key, code).results(code) for key in {accepting, leading}}
        acceptance = service.accepted(own[accepting], threshold)
        minutes = service.rework_minutes(basis, own[rework], costs) if rework else None
        tool["cost"] = service.cost(tool, name, costs, acceptance, minutes) | {"accepted_on": accepting}
        tool["worst"] = worst_outputs(basis, own[leading])
    return {name: tools[name] for name in order}


def _record(basis: Basis, outputs: Outputs, rounds: Ints) -> None:
    rows, ledger = basis.rows, basis.ledger
    shown = np.r_[outputs.of_item, outputs.other_of_item]
    items = np.tile(np.arange(len(rows.items)), 2)[shown >= 0]
    ledger.add("tool", "Tool", outputs.tool[shown[shown >= 0]], outputs.tools, items)
    ledger.add("output_run", "Run", outputs.run[shown[shown >= 0]], outputs.runs, items)
    ledger.add("case_kind", "Kind of case", rows.cases.kind[rows.items.case], rows.cases.kinds)
    ledger.add("round", "Round", rounds[rows.items.case], scores.round_names(rounds))
