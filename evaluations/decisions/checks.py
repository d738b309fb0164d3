"""Holding a release against the decision rules, for a pipeline."""

from dataclasses import dataclass

from evaluations.decisions.sign_offs import NO_RULES, decision_in
from evaluations.errors import Invalid
from evaluations.models import Output, Snapshot, Study
from evaluations.reports.report import read_report
from evaluations.reports.sections.tools.baseline_words import describe_changes
from evaluations.reports.sections.tools.changes import newest_tools
from evaluations.reports.sections.tools.figures import ToolResult
from evaluations.reports.sections.tools.layout import decision_lines
from evaluations.reports.sections.tools.rule_tests import WORST_FIRST
from evaluations.stats.verdicts import Result
from evaluations.studies.terms import current_rules
from evaluations.studies.tool_versions import find_tool, list_tools, read_tool_versions

NO_VERSION = "The newest tool is the baseline itself, so no version was checked."


@dataclass(frozen=True)
class ReleaseCheck:
    """The worst `result` of the `tools` that were checked in this `report`, and `lines` that say why."""

    result: Result
    report: int
    tools: dict[str, ToolResult]
    lines: list[str]
    fresh: bool = True


def choose_tools(study: Study, tool: str | None) -> list[str] | None:
    """The tool that is named; or else, with a baseline, those that came last. None stands for every tool."""
    if current_rules(study) is None:
        raise Invalid(NO_RULES)
    if tool is not None:
        exact = Output.objects.filter(study=study, tool=tool).exists()
        if not (found := tool if exact else find_tool(tool, list_tools(study))):
            raise Invalid(f'This study has no tool "{tool}".')
        return [found]
    versions = read_tool_versions(study)
    return newest_tools(versions, list_tools(study)) or [versions.baseline] if versions.baseline else None


def check_release(snapshot: Snapshot, tool: str | None) -> ReleaseCheck:
    """Read the results of the tools that `choose_tools` gives. An older version never stands in for one of them."""
    decision, report = decision_in(snapshot), read_report(snapshot.text)
    names = choose_tools(snapshot.study, tool) or list(decision.tools)
    if absent := [name for name in names if name not in decision.tools]:
        raise Invalid(f'Every output of "{absent[0]}" is in a case that is excluded or sealed.')
    tools, lines = {name: decision.tools[name] for name in names}, list(decision_lines(decision, names))
    result = min((each.result for each in tools.values()), key=WORST_FIRST.index)
    if tool is None and result == "passes" and not any(each.tests for each in tools.values()):
        result, lines = "lacks_evidence", [NO_VERSION]
    if report.comparison and (against := report.comparison.baseline):
        lines += [describe_changes(against, name) for name in names if name in against.tools]
    return ReleaseCheck(result, snapshot.number, tools, [line.replace("\n", " ") for line in lines])
