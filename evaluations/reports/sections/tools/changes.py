"""Each version against the baseline: its verdict, and the cases that got better or worse."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evaluations.reports.reading.columns import integers
from evaluations.reports.row_index import YES, query
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections.tools.figures import AgainstBaseline, Standing, VersionChanges
from evaluations.reports.sections.tools.gradebook import STATES, GateFlags, Gradebook
from evaluations.reports.sections.tools.grades import Grades
from evaluations.reports.values import LinkedCount
from evaluations.stats.changes import CHANGES, classify_changes
from evaluations.stats.clusters import Ints
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate
from evaluations.stats.table import Table
from evaluations.stats.winner import Outcome, Pair, measure_lead
from evaluations.studies.tool_versions import ToolVersions


def change_fact(version: str) -> str:
    """The row index's fact that says how each case changed."""
    return f"change-{version}"


def new_error_fact(version: str) -> str:
    """The row index's fact that marks the cases with an error that trips a gate, and that the baseline is free of."""
    return f"new_error-{version}"


def version_of(fact: str) -> str:
    """The tool that one of those two facts is about."""
    return fact.partition("-")[2]


def newest_tools(versions: ToolVersions, tools: Sequence[str]) -> list[str]:
    """Those of these tools that came last, without the baseline."""
    last = max(map(versions.round_of, tools), default=0)
    return [tool for tool in tools if versions.round_of(tool) == last and tool != versions.baseline]


def compare_with_baseline(data: ReportData, gradebook: Gradebook, outcome: Outcome) -> AgainstBaseline | None:
    """Count every other tool's changes on the leading question, and record their cases. None without a baseline."""
    names, baseline = gradebook.outputs.tools, gradebook.baseline
    if baseline not in names:
        return None
    order = sorted(names, key=lambda name: (gradebook.versions.round_of(name), name != baseline))
    return AgainstBaseline(
        tool=baseline,
        order=order,
        newest=newest_tools(gradebook.versions, order),
        tools={name: _compare(data, gradebook, name, outcome) for name in order if name != baseline},
    )


def _compare(data: ReportData, gradebook: Gradebook, name: str, outcome: Outcome) -> VersionChanges:
    both = version, baseline = [gradebook.outputs.tools.index(each) for each in (name, gradebook.baseline)]
    grades, index, case_ids = gradebook.shown(gradebook.leading, *both), data.row_index, data.rows.cases.id
    changes, leads = classify_changes(grades.board, *both), grades.board.of_pair(*both)
    items = _items_of(gradebook, [gradebook.leading], both)
    title = f"{name} against {gradebook.baseline}"
    index.add_whole_cases(change_fact(name), title, changes, CHANGES, case_ids, items, data.rows.items.case)
    counts = {
        change: LinkedCount(count=int(np.sum(changes == code)), rows=query(**{change_fact(name): change}))
        for code, change in enumerate(CHANGES)
    }
    score, baseline_score = score_both(grades, leads, version, baseline)
    pair = next((pair for pair in outcome.pairs if {pair.first, pair.second} == {name, gradebook.baseline}), None)
    rounds = gradebook.in_rounds(leads, both, gradebook.first_addition[both].max(axis=0)).round
    return VersionChanges(
        **counts,
        new_errors=_new_errors(data, gradebook, version, baseline),
        verdict=_standing(pair, name),
        added_since=int(np.sum(rounds > pair.proof.round)) if pair and pair.proof else 0,
        score=score,
        baseline_score=baseline_score,
        difference=grades.units.converted(measure_lead(leads), difference=True),
    )


def score_both(grades: Grades, leads: Table, first: int, second: int) -> list[Estimate]:
    """Two tools' scores on the cases of their table of leads. For a preference they are head to head."""
    if grades.board.votes:
        tables = [replace(each, scores=(each.scores + 1) / 2) for each in (leads, leads.mirrored())]
    else:
        tables = [each.where(np.isin(each.case, leads.case)) for each in map(grades.board.of_tool, (first, second))]
    return [grades.units.mean_of(table) for table in tables]


def _standing(pair: Pair | None, version: str) -> Standing:
    if pair and pair.winner:
        return "better" if pair.winner == version else "worse"
    return "too_close" if pair and pair.close else "undecided"


def _new_errors(data: ReportData, gradebook: Gradebook, version: int, baseline: int) -> LinkedCount:
    outputs, fact = gradebook.outputs, new_error_fact(gradebook.outputs.tools[version])

    def confirmed(flags: GateFlags, tool: int) -> Ints:
        return flags.output[(flags.state == STATES.index("confirmed")) & (outputs.tool[flags.output] == tool)]

    found = np.full(len(data.rows.cases.id), NONE)
    for flags in gradebook.flags.values():
        own, theirs = (outputs.case[confirmed(flags, tool)] for tool in (version, baseline))
        found[np.setdiff1d(own, theirs)] = 0
    items = _items_of(gradebook, sorted({gate.question for gate in gradebook.flags}), [version, baseline])
    title = f"A confirmed error of {outputs.tools[version]} that {gradebook.baseline} is free of"
    data.row_index.add_whole_cases(fact, title, found, [YES], data.rows.cases.id, items, data.rows.items.case)
    return LinkedCount(count=int(np.sum(found == 0)), rows=query(**{fact: YES}))


def _items_of(gradebook: Gradebook, keys: list[str], tools: list[int]) -> Ints:
    """The items of these questions that are about two tools and no other, the first tool's first."""
    outputs, at = gradebook.outputs, np.concatenate([integers([]), *(gradebook.scopes[key].at for key in keys)])
    one, other = outputs.of_item[at], outputs.other_of_item[at]
    first, second = outputs.tool[one], outputs.tool[np.where(other >= 0, other, one)]
    theirs = np.isin(first, tools) & np.isin(second, tools) & ((other < 0) | (first != second))
    return at[theirs][np.argsort(first[theirs] != tools[0], kind="stable")]
