"""Gives each tool its result under the rules, with and without the acts made after unblinding."""

from collections.abc import Callable, Sequence

from evaluations.reports.row_index import RowIndex
from evaluations.reports.sections.tools.figures import Decision, ResultMoved, RulesVersion, RuleTest, ToolResult
from evaluations.reports.sections.tools.gradebook import Gradebook
from evaluations.reports.sections.tools.late_acts import WithoutLateActs
from evaluations.reports.sections.tools.rule_tests import WORST_FIRST, Test, rule_tests
from evaluations.reports.sections.trial.figures import TrialResults
from evaluations.reports.values import with_every_field
from evaluations.studies.acts import LateAct, name_acts

BLIND_RULE = "The result holds without what was done after unblinding"
SAID = {"fails": "fails", "lacks_evidence": "lacks evidence", "passes": "passes"}
Tests = list[tuple[str, Callable[[int], Test | None]]]


def decide(
    gradebook: Gradebook,
    blind: dict[str, WithoutLateActs | None],
    history: list[RulesVersion],
    trial: TrialResults | None,
    row_index: RowIndex,
    blind_for: Sequence[str] = (),
) -> Decision | None:
    """Hold each tool in `blind` against the rules, or give None where none are recorded.

    `blind_for` names the later tools for which no change to the rules is late.
    """
    if gradebook.rules is None:
        return None
    tests, blind_tests, results = list(rule_tests(gradebook, trial, row_index)), dict[int, Tests](), {}
    for name, late in blind.items():
        results[name] = _applied(gradebook, tests, name)
        if late:
            earlier = late.gradebook
            if id(earlier) not in blind_tests:
                blind_tests[id(earlier)] = list(rule_tests(earlier, trial, RowIndex(earlier.rows.items.id)))
            results[name] = _both(
                results[name], _applied(earlier, blind_tests[id(earlier)], name), late.acts, earlier.rules is not None
            )
    changed = any(version.after_unblinding for version in history)
    return Decision(
        rules=with_every_field(gradebook.rules),
        history=history,
        changed_after_unblinding=changed,
        set_blind_for=list(blind_for) if changed else [],
        tools=results,
    )


def _applied(gradebook: Gradebook, tests: Tests, name: str) -> ToolResult:
    tools = gradebook.outputs.tools
    found = [(rule, test(tools.index(name))) for rule, test in tests if name in tools]
    applied = [RuleTest(rule=rule, **vars(test)) for rule, test in found if test]
    # The baseline passes where the only rule is one that it is exempt from.
    worst = min(
        (each.result for each in applied), key=WORST_FIRST.index, default="passes" if found else "lacks_evidence"
    )
    return ToolResult(result=worst, tests=applied, late_acts=None)


def _both(found: ToolResult, blind: ToolResult, acts: list[LateAct], had_rules: bool) -> ToolResult:
    """Join a tool's results with and without the late acts.

    A pass must hold both ways, and a fail either way stands. Where they differ, that is one more test.
    """
    now, without = found.result, blind.result
    if now == without:
        return found
    result = min(now, without, key=WORST_FIRST.index)
    text = f"With those acts it {SAID[now]}; without them it {SAID[without]}"
    if deciding := next((test for test in blind.tests if test.result == without != "passes"), None):
        text += f": {deciding.rule}. {deciding.text.removesuffix('.')}"
    text += f"{'' if had_rules else ', since no rules had been recorded'}. {name_acts(acts)}"
    test = RuleTest(rule=BLIND_RULE, **vars(Test("fails" if without == "fails" else "lacks_evidence", text)))
    return ToolResult(
        result=result, tests=[*found.tests, test], late_acts=ResultMoved(acts=acts, with_acts=now, without=without)
    )
