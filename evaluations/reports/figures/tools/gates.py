"""The report's `decision`: each tool's result under the rules, with and without the acts made after unblinding."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from evaluations.models import Terms
from evaluations.reports.figures.tools.grounds import Grounds
from evaluations.reports.figures.tools.late_acts import LateActs
from evaluations.reports.figures.tools.rule_tests import Test, rule_tests
from evaluations.reports.figures.tools.rule_wording import history
from evaluations.reports.ledger import Ledger
from evaluations.reports.sections import Json
from evaluations.stats.verdicts import Result
from evaluations.studies.acts import name_acts
from evaluations.studies.terms import versions

WORST_FIRST: tuple[Result, ...] = ("fails", "lacks_evidence", "passes")
BLIND_RULE = "The result holds without what was done after unblinding"
SAID = {"fails": "fails", "lacks_evidence": "lacks evidence", "passes": "passes"}
Tests = list[tuple[str, Callable[[int], Test]]]


def decision(late: LateActs, order: Sequence[str], trial: Json | None, ledger: Ledger) -> Json | None:
    """None where no rules are recorded."""
    grounds = late.grounds
    if grounds.rules is None:
        return None
    tests, blind_tests, results = list(rule_tests(grounds, trial, ledger)), dict[int, Tests](), {}
    for name in order:
        results[name] = found = _applied(grounds, tests, name) | {"late_acts": None}
        if undone := late.without([grounds.outputs.tools.index(name)]):
            blind, acts = undone
            if id(blind) not in blind_tests:
                blind_tests[id(blind)] = list(rule_tests(blind, trial, Ledger(blind.rows.items.id)))
            found |= _both(found, _applied(blind, blind_tests[id(blind)], name), acts, blind.rules is not None)
    recorded = list(versions(grounds.rows.study, Terms.Kind.RULES))
    return {
        "rules": grounds.rules.model_dump(mode="json"),
        "history": history(grounds.rows.study, recorded),
        "changed_after_unblinding": any(version.after_unblinding for version in recorded),
        "tools": results,
    }


def _applied(grounds: Grounds, tests: Tests, name: str) -> Json:
    tools = grounds.outputs.tools
    applied = [{"rule": rule} | asdict(test(tools.index(name))) for rule, test in tests if name in tools]
    found = (each["result"] for each in applied)
    return {"result": min(found, key=WORST_FIRST.index, default="lacks_evidence"), "tests": applied}


def _both(found: Json, blind: Json, acts: list[Json], had_rules: bool) -> Json:
    """A pass must hold both ways, and a fail either way stands. Where they differ, that is one more test."""
    now, without = found["result"], blind["result"]
    if now == without:
        return {}
    result = min(now, without, key=WORST_FIRST.index)
    text = f"With those acts it {SAID[now]}; without them it {SAID[without]}"
    if deciding := next((test for test in blind["tests"] if test["result"] == without != "passes"), None):
        text += f": {deciding['rule']}. {deciding['text'].removesuffix('.')}"
    text += f"{'' if had_rules else ', since no rules had been recorded'}. {name_acts(acts)}"
    test = {"rule": BLIND_RULE} | asdict(Test("fails" if without == "fails" else "lacks_evidence", text))
    late_acts = {"acts": acts, "with": now, "without": without}
    return {"result": result, "tests": [*found["tests"], test], "late_acts": late_acts}
