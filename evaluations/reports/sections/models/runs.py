"""Scores one run of a model. Rows seen in training are never pooled with unseen rows."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from evaluations.reports.reading.rows import Rows, Run
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, units
from evaluations.reports.sections.models.figures import ClassScores, RunScores
from evaluations.reports.values import Range
from evaluations.schemes.scorers import is_pass_fail
from evaluations.stats.classification import EXTRA_COLUMNS, score
from evaluations.stats.clusters import Floats, Ints, Mask
from evaluations.stats.codes import NONE
from evaluations.stats.constant_answers import commonest_labels, median_ratings
from evaluations.stats.estimate import Estimate
from evaluations.stats.means import mean
from evaluations.stats.proportions import bounded_proportion, proportion

SEEN, UNSEEN, UNKNOWN = TRAINING = ["seen", "unseen", "unknown"]
RIGHT, WRONG = range(2)


@dataclass(frozen=True)
class ScoredRun:
    """A run with, for every item: whether it is right, whether it counts, and its place in TRAINING.

    An item counts if the run predicted it and its reference is resolved or pending.
    """

    run: Run
    right: Mask
    counts: Mask
    training: Ints

    @property
    def key(self) -> str:
        return f"run{self.run.number}"

    def within(self, scope: Scope) -> dict[str, Scope]:
        """The counted rows of a scope, apart by what the model had seen. Unseen rows come first, and lead."""
        parts = {
            name: scope.narrowed(
                self.counts & (self.training == TRAINING.index(name)), query(**{f"{self.key}-training": name})
            )
            for name in (UNSEEN, UNKNOWN, SEEN)
        }
        return {name: part for name, part in parts.items() if part.at.size}


def score_runs(data: ReportData) -> list[ScoredRun]:
    rows, reference = data.rows, data.reference
    judged = ((reference.label >= 0) | reference.pending) & ~needs_weights(rows)
    return [
        ScoredRun(run, _right(data, run), judged & (run.label != NONE), _training(rows, run)) for run in data.rows.runs
    ]


def _right(data: ReportData, run: Run) -> Mask:
    """Find where a run is right.

    On a scale, a prediction is right if it would have agreed with the reference as a reviewer's answer.
    """
    rows, truth = data.rows, data.reference.label
    right = (truth >= 0) & (run.label == truth)
    for place, question in enumerate(rows.questions):
        if question.scheme.numeric:
            at = np.flatnonzero(rows.items.question == place)
            right[at] = _gaps(data, run, at).round(9) <= question.scheme.widest_gap
    return right


def _gaps(data: ReportData, run: Run, at: Ints) -> Floats:
    return np.abs(data.rows.ratings(run.label[at]) - data.rows.ratings(data.reference.label[at]))


def _training(rows: Rows, run: Run) -> Ints:
    if run.trained_on is None or (run.trained_on and not any(rows.cases.splits)):
        return np.full(len(rows.items), TRAINING.index(UNKNOWN))
    seen = {split.casefold() for split in run.trained_on}
    places = [TRAINING.index(SEEN if split.casefold() in seen else UNSEEN) for split in rows.cases.splits]
    return np.array(places)[rows.items.split]


def index_run(data: ReportData, scored_run: ScoredRun) -> None:
    run, row_index = scored_run.run, data.row_index
    name = f"{run.model}, run {run.run}"
    scored = scored_run.counts & (data.reference.label >= 0)
    row_index.add(scored_run.key, name, run.label, data.rows.labels.names)
    row_index.add(
        f"{scored_run.key}-training",
        "In the model's training",
        np.where(scored_run.counts, scored_run.training, NONE),
        TRAINING,
    )
    row_index.add(
        f"{scored_run.key}-outcome",
        name,
        np.select([scored_run.right, scored], [RIGHT, WRONG], NONE),
        ["right", "wrong"],
    )
    row_index.mark(f"{scored_run.key}-scored", "", scored)
    row_index.mark(f"{scored_run.key}-unusable", f"No usable answer from {name}", scored & (run.label < 0))
    row_index.mark(
        f"{scored_run.key}-absent", f"Not predicted by {name}", (run.label == NONE) & (data.reference.label >= 0)
    )


def constant_errors(data: ReportData, scored_run: ScoredRun, scope: Scope) -> tuple[Floats, Floats, list[str]]:
    """On resolved rows: the error of each question's best constant, the run's error, and those constants."""
    rows, scheme, at = data.rows, scope.scheme, scope.at
    truth, asked = data.reference.label[at], rows.items.question[at]
    if scheme.numeric:
        ratings, (low, high) = rows.ratings(truth), scheme.bounds
        constant = median_ratings(ratings, asked)
        # A run that gives no rating is as far off as it could have been.
        own = np.fmin(_gaps(data, scored_run.run, at), np.maximum(ratings - low, high - ratings))
        return np.abs(constant - ratings), own, [f"{rating:g}" for rating in np.unique(constant)]
    classes = scope.classes(rows, truth)
    commonest = commonest_labels(classes, asked)
    answers = [scheme.vocabulary[place] for place in np.unique(commonest)]
    return (commonest != classes).astype(float), (~scored_run.right[at]).astype(float), answers


def needs_weights(rows: Rows) -> Mask:
    """The items on which a plain score would mislead, because a sample favours the outputs that scorers dispute."""
    sampled = rows.sample is not None
    return rows.items_where(lambda scheme: sampled and is_pass_fail(scheme))


def scores_within(data: ReportData, scored_run: ScoredRun, scope: Scope, training: str) -> RunScores:
    """Score a run on rows that all count for it. It is not held against a baseline or the reference's passages."""
    scheme, resolved = scope.scheme, data.reference.label[scope.at] >= 0
    scores = _on_scale(data, scored_run, scope) if scheme.numeric else _by_class(data, scored_run, scope)
    return RunScores(
        model=scored_run.run.model,
        model_run=scored_run.run.run,
        training=training,
        **scores,
        units=units(data.rows, scope.at[resolved]),
        pending=int(np.sum(~resolved)),
        rows_key=scored_run.key,
        rows=query(scope.query, f"{scored_run.key}-scored=yes"),
        pending_rows=query(scope.query, pending="yes"),
        citation_overlap=None,
        quotes=None,
        quote_rates=None,
        baseline=None,
    )


class _Measures(TypedDict):
    """The fields of `RunScores` that are computed differently for labels and for ratings."""

    accuracy: Estimate
    accuracy_bounds: Range
    accuracy_bounds_interval: Range
    mean_absolute_error: Estimate | None
    macro_f1: Estimate
    macro_f1_bounds: Range | None
    weighted_f1: float | None
    majority_baseline: float | None
    one_row: float | None
    classes: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]


def _by_class(data: ReportData, scored_run: ScoredRun, scope: Scope) -> _Measures:
    rows, labels, at = data.rows, scope.scheme.vocabulary, scope.at
    truth, guess = scope.classes(rows, data.reference.label[at]), scope.classes(rows, scored_run.run.label[at])
    scores = score(truth, guess, rows.items.family[at], len(labels), rows.items.question[at])
    bounds = scores.bounds
    assert bounds, "a scope is scored only if it has rows"
    columns = [*labels, *(f"({name})" if name in labels else name for name in EXTRA_COLUMNS)]
    return _Measures(
        accuracy=scores.accuracy,
        accuracy_bounds=bounds.accuracy,
        accuracy_bounds_interval=bounds.accuracy_interval,
        mean_absolute_error=None,
        macro_f1=scores.macro_f1,
        macro_f1_bounds=bounds.macro_f1,
        weighted_f1=scores.weighted_f1,
        majority_baseline=scores.majority_baseline,
        one_row=scores.one_row,
        classes={
            label: ClassScores(**vars(one), bounds=limits)
            for label, one, limits in zip(labels, scores.classes, bounds.classes, strict=True)
        },
        confusion={
            label: dict(zip(columns, row, strict=True)) for label, row in zip(labels, scores.confusion, strict=True)
        },
    )


def _on_scale(data: ReportData, scored_run: ScoredRun, scope: Scope) -> _Measures:
    at, family = scope.at, data.rows.items.family[scope.at]
    resolved, right, gaps = data.reference.label[at] >= 0, scored_run.right[at], _gaps(data, scored_run.run, at)
    bounds = bounded_proportion(right, right | (~resolved & (scored_run.run.label[at] >= 0)), family)
    assert bounds, "a scope is scored only if it has rows"
    rated = ~np.isnan(gaps)
    return _Measures(
        accuracy=proportion(right[resolved], family[resolved]),
        accuracy_bounds=bounds[0],
        accuracy_bounds_interval=bounds[1],
        mean_absolute_error=mean(gaps[rated], family[rated], (0, scope.scheme.width)),
        macro_f1=Estimate(reason="A scale has no classes."),
        macro_f1_bounds=None,
        weighted_f1=None,
        majority_baseline=None,
        one_row=1 / int(resolved.sum()) if resolved.any() else None,
        classes={},
        confusion={},
    )
