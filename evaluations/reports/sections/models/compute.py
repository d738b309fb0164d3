"""Computes each section's models: their runs' scores, their ranges and their comparison."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from evaluations.reports.reading.rows import Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, section_scopes
from evaluations.reports.sections.citations import RunCitations
from evaluations.reports.sections.models.figures import (
    ConstantBaseline,
    ModelRange,
    ModelRunFacts,
    QuestionModels,
    RunScores,
)
from evaluations.reports.sections.models.runs import SEEN, ScoredRun, constant_errors, index_run, scores_within
from evaluations.reports.sections.models.verdicts import ModelContest, compare_models
from evaluations.reports.values import Range
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate


def compute(
    data: ReportData, runs: list[ScoredRun], contest: ModelContest, cited: RunCitations
) -> dict[str | None, QuestionModels]:
    for run in runs:
        index_run(data, run)
    sections = {}
    for scope in section_scopes(data.rows):
        found = [_entry(data, run, scope, contest, cited) for run in runs] if scope.scheme.adjudicated else []
        entries = [entry for entry in found if entry]
        ranges = _ranges(entries)
        comparison = compare_models(contest, scope) if len(ranges) > 1 else None
        sections[scope.key] = QuestionModels(models=entries, model_ranges=ranges, model_comparison=comparison)
    return sections


def describe_runs(rows: Rows) -> list[ModelRunFacts]:
    return [
        ModelRunFacts(
            model=run.model,
            model_run=run.run,
            trained_on=None if run.trained_on is None else list(run.trained_on),
            predictions=int(np.sum(run.label != NONE)),
            quotes=None,
            quote_rates=None,
        )
        for run in rows.runs
    ]


def _entry(
    data: ReportData, run: ScoredRun, scope: Scope, contest: ModelContest, cited: RunCitations
) -> RunScores | None:
    """Give the scores on unseen rows if there are any, with those on seen rows under them."""
    parts = []
    for training, part in run.within(scope).items():
        scores = scores_within(data, run, part, training)
        scores.baseline = _baseline(data, run, part, None if training == SEEN else contest)
        parts.append(scores)
    if not parts:
        return None
    entry, absent = parts[0], (run.run.label[scope.at] == NONE) & (data.reference.label[scope.at] >= 0)
    entry.not_predicted, entry.not_predicted_rows = int(absent.sum()), query(scope.query, f"{run.key}-absent=yes")
    entry.seen_in_training = parts[1] if len(parts) > 1 else None
    entry.citation_overlap = cited.get((scope.key, run.key))
    return entry


def _baseline(data: ReportData, run: ScoredRun, scope: Scope, contest: ModelContest | None) -> ConstantBaseline | None:
    """Hold a run against the best constant answer to each question. Without a `contest` it cannot beat it."""
    at = scope.at[data.reference.label[scope.at] >= 0]
    if not at.size:
        return None
    errors, own, answers = constant_errors(data, run, replace(scope, at=at))
    outscored = bool(round(errors.mean() - own.mean(), 9) > 0)
    return ConstantBaseline(
        answer=answers[0] if len(answers) == 1 else None,
        error=float(errors.mean()),
        model_error=float(own.mean()),
        outscored=outscored,
        beaten=outscored
        and contest is not None
        and all(each.beats_constant(scope.key, run.key) for each in contest.both()),
    )


def _ranges(entries: list[RunScores]) -> dict[str, ModelRange]:
    def extremes(estimates: Iterable[Estimate]) -> Range | None:
        values = [each.value for each in estimates if each.value is not None]
        return (min(values), max(values)) if values else None

    return {
        model: ModelRange(
            runs=len(own),
            accuracy=extremes(run.accuracy for run in own),
            macro_f1=extremes(run.macro_f1 for run in own),
        )
        for model in dict.fromkeys(entry.model for entry in entries)
        for own in [[entry for entry in entries if entry.model == model]]
    }
