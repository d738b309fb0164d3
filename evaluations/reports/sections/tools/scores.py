"""Each tool's score on a question, and how it spreads over runs, kinds of case and fields."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evaluations.models import Item
from evaluations.reports.reading.columns import Codes, integers, positions, read_columns
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope
from evaluations.reports.sections.models.figures import PairResult
from evaluations.reports.sections.tools.distributions import Severities, distribution, tag_counts
from evaluations.reports.sections.tools.figures import QuestionTools, ToolPairs, ToolScores
from evaluations.reports.sections.tools.gradebook import Gradebook
from evaluations.reports.sections.tools.grades import NO_ITEM, Grades, Results, ScoreUnits
from evaluations.reports.values import LinkedEstimate
from evaluations.stats.clusters import Ints, Mask, group
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate
from evaluations.stats.preferences import bradley_terry
from evaluations.stats.proportions import proportion
from evaluations.stats.table import Table, averaged
from evaluations.stats.verdicts import limits_of
from evaluations.stats.winner import Outcome, measure_lead
from evaluations.studies.stopping import is_decided, is_reviewed_no_more

MOST_RUNS_LISTED = 20
COUNTS = "Counts in the score"


@dataclass(frozen=True)
class ToolTables:
    """Each tool's table of verdicts on the questions with these `keys`, and the query for the cases that it scores."""

    keys: Sequence[str]
    units: ScoreUnits
    tables: dict[str, Table]
    scored: dict[str, str]

    def score(self, name: str, within: str, cases: Mask | None = None) -> ToolScores:
        """Score a tool on all its cases, or on those in a mask. `within` opens their items."""
        table, units, rows = self.tables[name], self.units, query(within, tool=name)
        table = table if cases is None else table.where(cases[table.case])
        limits = limits_of(table, units.estimate)
        return ToolScores(
            score=units.mean_of(table),
            score_bounds=units.span((table.lowest.mean(), table.highest.mean())) if table else None,
            score_bounds_interval=limits and units.span(limits),
            rows=rows,
            scored_rows=query(rows, self.scored[name]),
        )


def make_tables(data: ReportData, gradebook: Gradebook, keys: Sequence[str], scope: Scope) -> ToolTables:
    """Make the tables of one question, or of several together, and record which items each tool's score rests on."""
    tables, scored, case, outputs = {}, {}, data.rows.items.case[scope.at], gradebook.outputs
    for tool, name in enumerate(outputs.tools):
        table = tables[name] = averaged([gradebook.shown(key, tool).board.of_tool(tool) for key in keys])
        fact, known = f"scored-{tool}-{scope.key or ''}", np.isin(case, table.known().case)
        failed = _failed_cases(data, table, outputs, outputs.tool == tool)
        whole = known.all() and not len(failed)
        scored[name] = "" if whole else data.row_index.mark(fact, COUNTS, scope.at[known], failed)
    return ToolTables(keys, ScoreUnits.of(scope.scheme), tables, scored)


def _failed_cases(data: ReportData, table: Table, outputs: Outputs, among: Mask) -> Ints:
    """The ids of the cases that a table scores and in which one of these outputs failed."""
    return data.rows.cases.id[np.intersect1d(outputs.case[among & outputs.failed], table.known().case)]


def _mark_part(data: ReportData, grades: Grades, part: str, table: Table, among: Mask, own: Results) -> str:
    """Give the query for what a score on one run or field counts. A case can have a score while that part waits."""
    items = np.unique(own.item[(own.item != NO_ITEM) & ~np.isnan(own.value)])
    failed = _failed_cases(data, table, grades.outputs, among)
    return data.row_index.mark(f"graded-{part}-{grades.scheme.key}", COUNTS, items, failed)


def compare(gradebook: Gradebook, own: ToolTables, scope: Scope, outcome: Outcome | None = None) -> QuestionTools:
    """Score the tools and their pairs."""
    names, units, keys = gradebook.outputs.tools, own.units, own.keys
    leads = {
        both: averaged([gradebook.shown(key, *both).board.of_pair(*both) for key in keys]) for both in gradebook.pairs
    }
    decided = {(pair.first, pair.second): pair for pair in outcome.pairs} if outcome else {}
    votes, pairs = scope.scheme.paired, []
    for (first, second), table in leads.items():
        attempted = [gradebook.outputs.case[gradebook.outputs.tool == tool] for tool in (first, second)]
        pair = decided.get((names[first], names[second]))
        pairs.append(
            PairResult(
                first=names[first],
                second=names[second],
                difference=units.converted(measure_lead(table), difference=True),
                p_holm=pair.p_holm if pair else None,
                winner=pair.winner if pair else None,
                unmet=pair.failed if pair else None,
                unshared=len(np.setxor1d(*attempted)),
            )
        )
    means = {name: float(table.known().value.mean()) if table.known() else -1 for name, table in own.tables.items()}
    results = ((*both, (table.known().value + 1) / 2) for both, table in leads.items())
    rank = (bradley_terry(results, names) if votes else None) or means
    tools = {name: own.score(name, scope.query) for name in sorted(names, key=lambda name: -round(rank[name], 9))}
    limits, measure = scope.scheme.score_range, scope.scheme.measure
    assert limits, "only a question that scores tools compares them"
    assert measure, "a type that scores tools names its measure"
    about = ToolPairs(measure=measure.key, range=limits, better="lower" if units.step < 0 else "higher", pairs=pairs)
    return QuestionTools(tools=tools, tool_comparison=about, winner=outcome.winner if outcome else None)


def add_details(
    data: ReportData,
    gradebook: Gradebook,
    scope: Scope,
    section: QuestionTools,
    fields: "Fields | None",
    tagged: Severities | None,
) -> None:
    """Add what only a single question's section has."""
    outputs, key, about = gradebook.outputs, scope.scheme.key, section.tool_comparison
    assert about
    if fields:
        data.row_index.add(f"field-{key}", "Field", fields.of_item, fields.names)
    tags = {} if tagged is None else tag_counts(data, scope, outputs, tagged)
    waiting, planned = [], gradebook.grades(key)
    cases, unreviewed, rejected = np.zeros((3, len(data.rows.cases.id)), bool)
    stopped = np.array([is_reviewed_no_more(data.rows.study, name) for name in outputs.tools])[outputs.tool]
    for code, name in enumerate(outputs.tools):
        grades, entry = gradebook.shown(key, code), section.tools[name]
        own, judgments, table = grades.results(code), grades.board.judgments, grades.board.of_tool(code)
        lacking = grades.sides(code) & judgments.open
        spared = lacking & (stopped[judgments.run] | (grades.board.votes & stopped[judgments.other]))
        waiting.append(grades.item[lacking & ~spared & (not grades.board.closed)])
        entry.spared = int(spared.sum())
        failed = own.output[own.item == NO_ITEM]
        entry.unjudged, entry.unjudged_rows = len(waiting[-1]), query(tool=name, **{f"unjudged-{key}": "yes"})
        entry.pending = int(data.reference.pending[own.item[own.item != NO_ITEM]].sum())
        entry.failed_runs, entry.won_by_default = len(failed), _won_by_default(grades, code, table)
        entry.distribution = distribution(data, grades, code, f"grade-{key}-{code}", entry.rows)
        entry.tags = tags.get(name, {})
        entry.by_field, entry.no_intervention = (
            _by_field(data, grades, code, fields, entry.rows) if fields else ({}, None)
        )
        cases[outputs.case[planned.board.judgments.run[planned.sides(code)]]] = True
        unreviewed[outputs.case[judgments.run[lacking & (~spared | is_decided(data.rows.study))]]] = True
    unfinished = np.concatenate(waiting)
    data.row_index.mark(f"unjudged-{key}", "Not yet judged", np.unique(unfinished[unfinished != NO_ITEM]))
    judgments = planned.board.judgments
    voted = group(outputs.case[judgments.run[judgments.begun]])
    rejected[voted.keys] = voted.sum(judgments.rejected[judgments.begun] < 1) == 0
    data.row_index.mark(f"rejected-{key}", "No output was picked", scope.at[rejected[data.rows.items.case[scope.at]]])
    about.cases, about.reviewed_cases, about.rejected_cases = (
        int(mask.sum()) for mask in (cases, cases & ~unreviewed, rejected)
    )


def add_slices(data: ReportData, gradebook: Gradebook, section: QuestionTools, rounds: Ints) -> None:
    """Add the leading question's scores by run, kind and round. `rounds` numbers each case's round from 0."""
    outputs, cases, key = gradebook.outputs, data.rows.cases, gradebook.leading
    for code, name in enumerate(outputs.tools):
        grades, entry = gradebook.shown(key, code), section.tools[name]
        table, own = grades.board.of_tool(code).known(), outputs.tool == code
        runs = group(outputs.run[own]).keys
        by_run = {
            outputs.runs[run]: grades.of_runs(~own | (outputs.run == run)).of_tool(code).known()
            if len(runs) > 1
            else table
            for run in (runs if len(runs) <= MOST_RUNS_LISTED else ())
        }
        entry.by_kind = _means(
            grades, _split(table, cases.kind[table.case], cases.kinds), entry.scored_rows, "case_kind"
        )
        entry.by_round = _means(
            grades, _split(table, rounds[table.case], round_names(rounds)), entry.scored_rows, "round"
        )
        results, entry.by_run = grades.results(code), {}
        for run in runs:
            if part := by_run.get(outputs.runs[run]):
                among = own & (outputs.run == run)
                counted = _mark_part(
                    data, grades, f"{code}-run{run}", part, among, results.where(among[results.output])
                )
                entry.by_run |= _means(grades, {outputs.runs[run]: part}, query(entry.rows, counted), "output_run")
        entry.run_spread = None if grades.board.votes else _run_spread(results, grades.units)


def round_names(rounds: Ints) -> list[str]:
    return [str(number + 1) for number in range(rounds.max(initial=0) + 1)]


def _won_by_default(grades: Grades, tool: int, table: Table) -> int:
    """The meetings of one of its outputs with a rival's failed run."""
    outputs, size = grades.outputs, len(grades.board.cases.family)
    own = outputs.tool == tool
    ran, failed = (
        np.bincount(outputs.case[each], minlength=size) for each in (own & ~outputs.failed, ~own & outputs.failed)
    )
    return int((ran * failed)[table.known().case].sum()) if grades.board.votes else 0


def _split(table: Table, codes: Ints, names: list[str]) -> dict[str, Table]:
    return {names[code]: table.where(codes == code) for code in group(codes).keys if names[code]}


def _run_spread(own: Results, units: ScoreUnits) -> float | None:
    """The mean distance from a case's worst run to its best, over the cases with several."""
    known = own.where(~np.isnan(own.value))
    runs = group(known.output)
    value, cases = runs.sum(known.value) / runs.sum(), group(own.outputs.case[runs.keys])
    lowest, highest = np.full(len(cases), np.inf), np.full(len(cases), -np.inf)
    np.minimum.at(lowest, cases.index, value)
    np.maximum.at(highest, cases.index, value)
    repeated = cases.sum() > 1
    return float((highest - lowest)[repeated].mean() * abs(units.step)) if repeated.any() else None


@dataclass(frozen=True)
class Fields:
    names: list[str]
    of_item: Ints


def read_fields(rows: Rows, scope: Scope) -> Fields:
    names = Codes(scope.scheme.fields)
    items = Item.objects.filter(study=rows.study, question__key=scope.key, retired=False)
    ids, field = read_columns(items, pk=integers, field=names)
    of_item, at = np.full(len(rows.items), NONE), positions(rows.items.id, ids)
    of_item[at[at >= 0]] = field[at >= 0]
    return Fields(names.names, of_item)


def _by_field(
    data: ReportData, grades: Grades, tool: int, fields: Fields, within: str
) -> tuple[dict[str, LinkedEstimate], Estimate]:
    """Score each field, and the share of outputs with the best score in all. A failed run is wrong in every field."""
    field, fact = np.append(fields.of_item, NONE)[grades.item], f"field-{grades.scheme.key}"
    own, means = grades.results(tool), dict[str, LinkedEstimate]()
    for code, name in enumerate(fields.names):
        table = grades.of_items(field == code).of_tool(tool)
        results = own.where(np.append(fields.of_item, NONE)[own.item] == code)
        counted = _mark_part(data, grades, f"{tool}-field{code}", table, own.outputs.tool == tool, results)
        means |= _means(grades, {name: table}, query(within, counted), fact)
    runs = group(own.output)
    wrong = runs.sum(own.value < 1)
    known = (wrong > 0) | own.in_every_field(runs, own.value == 1)
    untouched = proportion(wrong[known] == 0, own.outputs.family[runs.keys[known]])
    return means, untouched


def _means(grades: Grades, tables: dict[str, Table], within: str, fact: str) -> dict[str, LinkedEstimate]:
    return {
        value: LinkedEstimate(**vars(grades.units.mean_of(table)), rows=query(within, **{fact: value}))
        for value, table in tables.items()
    }
