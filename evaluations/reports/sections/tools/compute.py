"""Puts together each section's `tools` and `winner`, and the report's `comparison` and `decision`."""

from dataclasses import dataclass, field, replace

import numpy as np

from evaluations.importers.cases import KINDS
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, section_scopes
from evaluations.reports.sections.scorers.figures import ScorerAudit
from evaluations.reports.sections.tools import bias, changes, decision, scores, service, verdict
from evaluations.reports.sections.tools.figures import (
    Comparison,
    Decision,
    QuestionTools,
    Round,
    ToolScores,
    ToolVerdict,
)
from evaluations.reports.sections.tools.grades import ScoreUnits
from evaluations.reports.sections.tools.reading import ComparisonRecords, ToolRecords
from evaluations.reports.sections.trial.figures import TrialResults
from evaluations.reports.values import with_every_field
from evaluations.stats.clusters import Ints, group
from evaluations.stats.estimate import Estimate
from evaluations.stats.winner import Outcome

SAMPLED = "Not scored: only a sample of the outputs is reviewed, and it favours those that scorers dispute."
NO_SCORE = "Not scored: this question does not say which labels pass."


@dataclass(frozen=True)
class Compared:
    questions: dict[str | None, QuestionTools]
    comparison: Comparison | None = None
    decision: Decision | None = None
    # Of the sections that compare tools.
    tables: dict[str | None, scores.ToolTables] = field(default_factory=dict)


def compute(
    data: ReportData, records: ToolRecords | None, audits: dict[str, ScorerAudit], trial: TrialResults | None
) -> Compared:
    scopes, names = section_scopes(data.rows), records.outputs.tools if records else []
    questions = {scope.key: _not_compared(data.rows, scope, names, audits) for scope in scopes}
    if records and not data.rows.sample:
        _index(data, records.outputs, records.rounds)
    if records is None or (details := records.details) is None:
        return Compared(questions)
    gradebook = details.gradebook
    found, outcome = verdict.verdict(gradebook, details.blind, details.primary_edited)
    tables: dict[str | None, scores.ToolTables] = {}
    for key, scope in gradebook.scopes.items():
        tables[key] = scores.make_tables(data, gradebook, [key], scope)
        section = questions[key] = scores.compare(
            gradebook, tables[key], scope, outcome if key == gradebook.primary[0] else None
        )
        scores.add_details(data, gradebook, scope, section, details.fields.get(key), details.tags.get(key))
    schemes = [scope.scheme for scope in gradebook.scopes.values()]
    # Scales that run opposite ways have no common mean.
    if scopes[-1].key is None and len({ScoreUnits.of(scheme) for scheme in schemes}) == 1:
        pool = replace(scopes[-1], scheme=schemes[0])
        tables[None] = scores.make_tables(data, gradebook, list(gradebook.scopes), pool)
        questions[None] = scores.compare(gradebook, tables[None], pool)
    leading = questions[gradebook.leading]
    scores.add_slices(data, gradebook, leading, records.rounds)
    order = list(leading.tools)
    decided = decision.decide(
        gradebook,
        {name: details.blind_by_tool.get(name) for name in order},
        details.history,
        trial,
        data.row_index,
        details.rules_blind_for,
    )
    return Compared(questions, _comparison(data, details, records.rounds, found, outcome, order), decided, tables)


def _not_compared(rows: Rows, scope: Scope, names: list[str], audits: dict[str, ScorerAudit]) -> QuestionTools:
    """Give the scores of a section that compares no tools, or the reason for having none.

    A sample favours the outputs that scorers dispute. Only the audit's weighted rates are then fair, and none can win.
    """
    scheme, rates = scope.scheme, {}
    if scheme.about == "output" and rows.sample and not scheme.free_text:
        weighted = audits[scope.key].tools if scope.key in audits else {}
        rates = {name: weighted[name].pass_rate if name in weighted else Estimate(reason=SAMPLED) for name in names}
    elif scheme.about == "output" and scheme.adjudicated and scope.key is not None:
        rates = dict.fromkeys(names, Estimate(reason=NO_SCORE))
    return QuestionTools(
        tools={name: ToolScores(score=rate) for name, rate in rates.items()}, tool_comparison=None, winner=None
    )


def _comparison(
    data: ReportData, details: ComparisonRecords, rounds: Ints, found: ToolVerdict, outcome: Outcome, order: list[str]
) -> Comparison:
    gradebook, cases = details.gradebook, data.rows.cases
    kinds = [cases.kinds[code] for code in group(cases.kind).keys]
    tools = service.describe_tools(data, gradebook, details.costs, details.failed_runs, details.worst)
    return Comparison(
        **dict(found),
        question=gradebook.leading,
        primary=gradebook.primary[0],
        primary_chosen_by=gradebook.primary[1],
        tools={name: tools[name] for name in order},
        baseline=changes.compare_with_baseline(data, gradebook, outcome),
        costs=with_every_field(details.costs),
        kinds=[kind for kind in KINDS if kind in kinds],
        missing_kinds=[kind for kind in KINDS if kind not in kinds],
        rounds=[
            Round(round=name, cases=int(np.sum(rounds == number)), rows=query(round=name))
            for number, name in enumerate(scores.round_names(rounds))
        ],
        bias=bias.measure_bias(data.rows, gradebook.outputs, details.places),
        blinding=bias.blinding(gradebook.outputs, details.guesses),
    )


def _index(data: ReportData, outputs: Outputs, rounds: Ints) -> None:
    rows, row_index = data.rows, data.row_index
    shown = np.r_[outputs.of_item, outputs.other_of_item]
    items = np.tile(np.arange(len(rows.items)), 2)[shown >= 0]
    row_index.add("tool", "Tool", outputs.tool[shown[shown >= 0]], outputs.tools, items)
    row_index.add("output_run", "Run", outputs.run[shown[shown >= 0]], outputs.runs, items)
    row_index.add("case_kind", "Kind of case", rows.cases.kind[rows.items.case], rows.cases.kinds)
    row_index.add("round", "Round", rounds[rows.items.case], scores.round_names(rounds))
    row_index.add_to_cases("case_kind", rows.cases.kind, rows.cases.kinds, rows.cases.id)
    row_index.add_to_cases("round", rounds, scores.round_names(rounds), rows.cases.id)
