"""The scores again for each split, kind of case and value of a metadata column, the weakest first."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from evaluations.formats.writers import Sheet
from evaluations.reports.reading.columns import Codes
from evaluations.reports.reading.rows import Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, leading_keys, section_scopes, units
from evaluations.reports.sections import Section
from evaluations.reports.sections.models.figures import RunSummary
from evaluations.reports.sections.models.runs import SEEN, ScoredRun, scores_within
from evaluations.reports.sections.review.compute import agreement_within
from evaluations.reports.sections.review.figures import BasicAgreement
from evaluations.reports.sections.tools.figures import ToolScores
from evaluations.reports.sections.tools.scores import ToolTables
from evaluations.reports.values import ESTIMATE_COLUMNS, Figures, Range, Units, cells
from evaluations.reports.wording import count, decimal, figure, percent, span, unit_counts
from evaluations.schemes.label_words import spoken
from evaluations.stats.clusters import MIN_FAMILIES, Ints, group
from evaluations.stats.estimate import Estimate

if TYPE_CHECKING:
    from evaluations.reports.report import QuestionSection, Report


MAX_VALUES = 12
# Such as "unknown" and "n/a".
MOST_WORDS_AMONG_NUMBERS = 3
EMPTY, OTHERS = "(empty)", "(all others)"


class Slice(Figures):
    """The cases with one value in a column."""

    value: str
    rows: str
    units: Units
    models: list[RunSummary]
    tools: dict[str, ToolScores]
    """Each one's score on these cases, from the same table as the verdict."""
    agreement: BasicAgreement

    def ranking_runs(self, baselines: Collection[str]) -> list[RunSummary]:
        """The runs whose accuracy here rests on enough cases that they had not seen."""
        runs = (run for run in self.models if run.model not in baselines and run.training != SEEN)
        return [run for run in runs if run.accuracy.families >= MIN_FAMILIES]

    def weakness(self, baselines: Collection[str], lower_is_better: bool) -> float | None:
        """The worst score that has enough support, signed so that less is weaker. None if no score has."""
        scores = [tool.score for tool in self.tools.values()] or [run.accuracy for run in self.ranking_runs(baselines)]
        sign = -1 if lower_is_better and self.tools else 1
        known = [sign * each.value for each in scores if each.value is not None and each.families >= MIN_FAMILIES]
        # Rounded, so that equal scores tie whatever order they were summed in.
        return round(min(known), 9) if known else None


class SliceColumn(Figures):
    column: str
    """`split`, `kind`, or a column of the cases' metadata."""
    values: list[Slice]
    """The weakest first. Those with too little support to be ranked come last."""


@dataclass(frozen=True)
class Ranking:
    """A column's slices: the weakest first, and apart those with too little support. `gap` is from worst to best."""

    name: str
    ranked: list[Slice]
    unranked: list[Slice]
    gap: float

    @property
    def has_scores(self) -> bool:
        return any(one.tools or one.models for one in (*self.ranked, *self.unranked))


@dataclass(frozen=True)
class Column:
    """A way to divide the cases. `codes` gives each case's place in `values`."""

    name: str
    values: list[str]
    codes: Ints


def rank_slices(name: str, slices: Iterable[Slice], baselines: Collection[str], lower_is_better: bool) -> Ranking:
    weighed = [(one.weakness(baselines, lower_is_better), one) for one in slices]
    known = sorted(((score, one) for score, one in weighed if score is not None), key=itemgetter(0))
    gap = known[-1][0] - known[0][0] if known else 0
    return Ranking(name, [one for _, one in known], [one for score, one in weighed if score is None], gap)


def rank_columns(section: QuestionSection, baselines: Collection[str]) -> list[Ranking]:
    """Rank each column's slices. The column whose scores differ most comes first."""
    lower = bool(section.tool_comparison and section.tool_comparison.better == "lower")
    rankings = (rank_slices(each.column, each.values, baselines, lower) for each in section.slices)
    return sorted(rankings, key=lambda ranking: -ranking.gap)


def widest_column(section: QuestionSection, baselines: Collection[str]) -> Ranking | None:
    """The column whose scores differ most, if any differ. A report of 0.1.0 has no tools' scores to rank."""
    wanted = bool(section.tool_comparison)
    rankings = rank_columns(section, baselines)
    return next((each for each in rankings if each.gap and bool(each.ranked[0].tools) == wanted), None)


def compute(
    data: ReportData, runs: list[ScoredRun], tables: dict[str | None, ToolTables]
) -> dict[str | None, list[SliceColumn]]:
    columns, leading, baselines = list(_columns(data.rows)), leading_keys(data.rows), data.rows.study.protocol.baselines
    for number, column in enumerate(columns):
        data.row_index.add(f"slice{number}", spoken(column.name), column.codes[data.rows.items.case], column.values)
        if tables:
            data.row_index.add_to_cases(f"slice{number}", column.codes, column.values, data.rows.cases.id)

    def sliced(scope: Scope, number: int, column: Column) -> SliceColumn:
        tools = tables.get(scope.key)
        slices = _slices(data, runs, tools, scope, column, f"slice{number}")
        ranking = rank_slices(column.name, slices, baselines, tools is not None and tools.units.step < 0)
        return SliceColumn(column=column.name, values=ranking.ranked + ranking.unranked)

    return {
        scope.key: [sliced(scope, *each) for each in enumerate(columns)]
        if scope.key in tables or (scope.scheme.adjudicated and scope.key in leading)
        else []
        for scope in section_scopes(data.rows)
    }


def _slices(
    data: ReportData, runs: list[ScoredRun], tables: ToolTables | None, section: Scope, column: Column, fact: str
) -> Iterator[Slice]:
    for code, value in enumerate(column.values):
        cases = column.codes == code
        scope = section.narrowed(cases[data.rows.items.case], query(**{fact: value}))
        tools = {name: tables.score(name, scope.query, cases) for name in tables.tables} if tables else {}
        # Where every run failed there are scores, and no items.
        if not scope.at.size and not any(tool.score.n for tool in tools.values()):
            continue
        agreed = agreement_within(data.rows, scope)
        models = [
            RunSummary.taken_from(scores_within(data, run, part, training))
            for run in runs
            if scope.scheme.adjudicated
            for training, part in run.within(scope).items()
        ]
        agreement, size = BasicAgreement(raw=agreed.raw, alpha=agreed.alpha), units(data.rows, scope.at)
        yield Slice(value=value, rows=scope.query, units=size, models=models, tools=tools, agreement=agreement)


def _columns(rows: Rows) -> Iterator[Column]:
    """Find the columns that tell cases apart."""
    cases = rows.cases
    metadata = json.loads(f"[{','.join(cases.metadata_texts)}]")
    candidates = [("split", cases.splits, cases.split), ("kind", cases.kinds, cases.kind)]
    for name in dict.fromkeys(name for each in metadata for name in each):
        values = ["" if each.get(name) is None else str(each[name]) for each in metadata]
        candidates.append((name, values, cases.metadata))
    for name, values, codes in candidates:
        sizes = Counter[str]()
        for value, size in zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True):
            sizes[value] += size
        if len(+sizes) > 1 and (groups := _grouped(+sizes, len(cases.id))):
            names = Codes(groups.values())
            yield Column(name, names.names, names([groups.get(value, EMPTY) for value in values])[codes])


def _grouped(sizes: Counter[str], cases: int) -> dict[str, str]:
    """Each value's slice. Many numbers become quartiles; of many words, the commonest keep a slice of their own.

    Words that mostly belong to one case each, such as file names, make no slices.
    """
    given = [value for value in sizes if value]
    numbers = {value: number for value in given if (number := _number(value)) is not None}
    words = sorted(value for value in given if value not in numbers)
    if len(given) <= MAX_VALUES:
        groups = {value: value for value in (*sorted(numbers, key=numbers.__getitem__), *words)}
    elif len(words) <= MOST_WORDS_AMONG_NUMBERS:
        # NaN is how many programs write a missing number.
        groups = _quartiles(numbers, sizes) | {word: EMPTY if word.lower() == "nan" else word for word in words}
    elif 2 * len(given) > cases:
        return {}
    else:
        groups = _commonest(given, sizes)
    return groups | ({"": EMPTY} if "" in sizes else {})


def _number(value: str) -> float | None:
    try:
        return None if math.isnan(number := float(value)) else number
    except ValueError:
        return None


def _quartiles(numbers: dict[str, float], sizes: Counter[str]) -> dict[str, str]:
    """Band numbers into quarters of the cases. Equal numbers share a band, however they are written."""
    distinct = group(np.array(list(numbers.values())))
    weights = distinct.sum(np.array([sizes[value] for value in numbers]))
    quarter = (np.cumsum(weights) - weights) * 4 // weights.sum()
    ends = {each: distinct.keys[quarter == each][[0, -1]].tolist() for each in set(quarter.tolist())}
    written = _written({end for both in ends.values() for end in both})
    names = {each: " to ".join(dict.fromkeys(map(written.__getitem__, both))) for each, both in ends.items()}
    bands = dict(zip(numbers, quarter[distinct.index].tolist(), strict=True))
    return {value: names[bands[value]] for value in sorted(numbers, key=numbers.__getitem__)}


def _written(numbers: set[float]) -> dict[float, str]:
    """Write numbers with three digits, or as many more as tell them apart. Whole ones are written whole."""
    for digits in range(3, 18):
        written = {
            number: np.format_float_positional(
                number, max(digits, len(f"{abs(number):.0f}")), fractional=False, trim="-"
            )
            for number in numbers
        }
        if len(set(written.values())) == len(numbers):
            break
    return written


def _commonest(values: list[str], sizes: Counter[str]) -> dict[str, str]:
    ranked = sorted(values, key=lambda value: -sizes[value])
    return {value: value if place < MAX_VALUES - 1 else OTHERS for place, value in enumerate(ranked)}


def sheets(report: Report) -> Iterator[Sheet]:
    rows = []
    for section in report.leading_sections:
        for column in section.slices:
            for one in column.values:
                about = [section.name, column.column, one.value]
                rows += [[*about, None, None, None, name, *cells(estimate)] for name, estimate in one.agreement]
                rows += [
                    [*about, entry.model, entry.model_run, entry.training, name, *cells(estimate)]
                    for entry in one.models
                    for name, estimate in (("accuracy", entry.accuracy), ("macro_f1", entry.macro_f1))
                ]
    yield Sheet(
        "Slices", ("question", "column", "slice", "model", "run", "training", "measure", *ESTIMATE_COLUMNS), rows
    )
    scores = [
        [key, column.column, one.value, name, *cells(tool.score)]
        for key, section in report.named_sections
        for column in section.slices
        for one in column.values
        for name, tool in one.tools.items()
    ]
    yield Sheet("Tool slices", ("question", "column", "slice", "tool", *ESTIMATE_COLUMNS), scores)


def sliced_sections(report: Report) -> list[QuestionSection]:
    """The sections whose slices the report itself shows: that of the verdict on tools, and those of the models."""
    compared = [report.questions[report.comparison.question]] if report.comparison else []
    compared = [section for section in compared if section.slices]
    leading = [each for each in report.leading_sections if each.slices and (each.models or not compared)]
    return list({section.key: section for section in compared + leading}.values())


@dataclass(frozen=True)
class SliceScore:
    """A tool's or a run's score on a slice, as it is shown. `rows` opens its `support`."""

    name: str
    score: Estimate
    support: str
    rows: str
    axis: Range = (0, 1)
    bounds: str = ""
    seen: bool = False


def list_scores(one: Slice, section: QuestionSection) -> list[SliceScore]:
    """List a slice's tools in the order of the verdict, and then its models."""
    scores, say = [], decimal if section.kind.numeric else percent
    for name in (name for name in section.tools if name in one.tools and section.tool_comparison):
        tool, axis = one.tools[name], section.scale or (0, 1)
        bounds = span(tool.score_bounds or (), say) if len(set(map(say, tool.score_bounds or ()))) > 1 else ""
        scores.append(SliceScore(name, tool.score, count(tool.score.n, "case"), tool.scored_rows, axis, bounds))
    for run in one.models:
        several = run.model in section.model_ranges and section.model_ranges[run.model].runs > 1
        name, support = run.model + f", run {run.model_run}" * several, count(run.accuracy.n, "answer")
        scores.append(SliceScore(name, run.accuracy, support, run.rows, seen=run.training == SEEN))
    return scores


def lines(report: Report) -> Iterator[str]:
    for section in sliced_sections(report):
        for column in rank_columns(section, report.baselines):
            slices = [(one, "") for one in column.ranked] + [(one, ", not ranked") for one in column.unranked]
            if column.has_scores:
                yield from ("", f"By {column.name.replace('_', ' ')}, the weakest first: {section.prompt}")
            for one, remark in slices:
                scores = list_scores(one, section)
                if said := ", ".join(f"{s.name} {figure(s.score)}" + " (seen in training)" * s.seen for s in scores):
                    yield f"  {one.value} ({unit_counts(one.units)}{remark}): {said}"


SLICES = Section(
    template="report/slices.html", fold="slices", lines=lines, question_template="report/slices.html", sheets=sheets
)
