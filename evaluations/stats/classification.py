"""A model's predictions scored against a reference. Labels are coded as in `codes`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.clusters import Floats, Ints, divide, group, guarded_estimate
from evaluations.stats.codes import ABSTAIN, ERROR, NONE, OFF_VOCABULARY
from evaluations.stats.constant_answers import commonest_labels
from evaluations.stats.estimate import Estimate
from evaluations.stats.pending import PendingBounds, pending_bounds
from evaluations.stats.proportions import proportion, proportion_of_sums

EXTRA_COLUMNS = ("off_vocabulary", "abstain", "error")
MIN_FAMILIES_PER_CLASS = 3
NO_REFERENCE = "Not tested: no prediction has a resolved reference."


@dataclass(frozen=True)
class ClassScores:
    support: int
    predicted: int
    precision: Estimate
    recall: Estimate
    f1: float | None
    status: Literal["tested", "failed", "untested"]


@dataclass(frozen=True)
class Scores:
    """Scores on the resolved rows, with `bounds` for what the pending rows could make of them.

    `confusion` has a row for each reference class, and a column for each class and then each of EXTRA_COLUMNS.
    """

    accuracy: Estimate
    macro_f1: Estimate
    weighted_f1: float | None
    majority_baseline: float | None
    one_row: float | None
    classes: tuple[ClassScores, ...]
    confusion: tuple[tuple[int, ...], ...]
    bounds: PendingBounds | None
    pending: int
    not_predicted: int


@dataclass(frozen=True)
class _Tallies:
    """Counts for each class and family that occur together, in class order."""

    label: Ints
    family: Ints
    found: Floats
    support: Floats
    predicted: Floats


def score(
    reference: ArrayLike, predicted: ArrayLike, families: ArrayLike, classes: int, questions: ArrayLike = 0
) -> Scores:
    """Score one run. A negative reference is pending, and a prediction of NONE leaves its row out.

    Where rows are pooled, `questions` gives each one's, since each question has a commonest label of its own.
    """
    truth, guess, family = np.asarray(reference, np.int64), np.asarray(predicted, np.int64), np.asarray(families)
    attempted = guess != NONE
    asked = np.broadcast_to(questions, truth.shape)[attempted & (truth >= 0)]
    truth, guess, family = truth[attempted], guess[attempted], family[attempted]
    bounds = pending_bounds(truth, guess, family, classes)
    resolved = truth >= 0
    truth, guess, family = truth[resolved], guess[resolved], family[resolved]

    n, tallies = len(truth), _tally(truth, guess, family)
    per_class = tuple(_class_scores(tallies, label) for label in range(classes))
    return Scores(
        accuracy=proportion(truth == guess, family, if_empty=NO_REFERENCE),
        macro_f1=_class_average(tallies, _f1),
        weighted_f1=sum(one.f1 * one.support for one in per_class if one.f1) / n if n else None,
        majority_baseline=float(np.mean(truth == commonest_labels(truth, asked))) if n else None,
        one_row=1 / n if n else None,
        classes=per_class,
        confusion=_confusion(truth, guess, classes),
        bounds=bounds,
        pending=len(resolved) - n,
        not_predicted=len(attempted) - len(resolved),
    )


def balanced_accuracy(reference: ArrayLike, predicted: ArrayLike, families: ArrayLike) -> Estimate:
    """The mean recall over tested classes, for resolved rows, with the guard and refusals of macro-F1."""
    tallies = _tally(np.asarray(reference, np.int64), np.asarray(predicted, np.int64), families)
    return _class_average(tallies, lambda found, support, _: divide(found, support))


def _f1(found: Floats, support: Floats, predicted: Floats) -> Floats:
    return divide(2 * found, support + predicted)


def _tally(truth: Ints, guess: Ints, families: ArrayLike) -> _Tallies:
    clusters, named = group(families), guess >= 0
    width = max(len(clusters), 1)
    cells = group(np.concatenate([truth * width + clusters.index, (guess * width + clusters.index)[named]]))
    of_truth, of_guess = np.split(cells.index, [len(truth)])
    found, support, predicted = (
        np.bincount(rows, minlength=len(cells)).astype(float) for rows in (of_truth[truth == guess], of_truth, of_guess)
    )
    return _Tallies(cells.keys // width, cells.keys % width, found, support, predicted)


def _class_scores(tallies: _Tallies, label: int) -> ClassScores:
    cells = slice(*np.searchsorted(tallies.label, [label, label + 1]))
    found, support, predicted = tallies.found[cells], tallies.support[cells], tallies.predicted[cells]
    tested = support.any()
    return ClassScores(
        support=int(support.sum()),
        predicted=int(predicted.sum()),
        precision=proportion_of_sums(found, predicted, if_empty="This class was never predicted."),
        recall=proportion_of_sums(found, support, if_empty="Not tested: this class is never in the reference."),
        f1=float(_f1(found.sum(), support.sum(), predicted.sum())) if tested else None,
        status="tested" if found.any() else "failed" if tested else "untested",
    )


def _class_average(tallies: _Tallies, metric: Callable[[Floats, Floats, Floats], Floats]) -> Estimate:
    """Average a per-class metric over the classes with support. Leaving a family out moves only its own classes."""
    if not tallies.label.size:
        return Estimate(reason=NO_REFERENCE)
    label, counts = tallies.label, (tallies.found, tallies.support, tallies.predicted)
    totals = [np.bincount(label, count).astype(float) for count in counts]
    supporting = np.bincount(label, tallies.support > 0)
    tested = supporting > 0
    whole = metric(*totals)
    without = metric(*(total[label] - count for total, count in zip(totals, counts, strict=True)))
    shift = np.bincount(tallies.family, np.where(tested[label], without - whole[label], 0)) / tested.sum()

    value, refusal = whole[tested].mean(), None
    if supporting[tested].min() < MIN_FAMILIES_PER_CLASS:
        refusal = f"No interval: a tested label occurs in fewer than {MIN_FAMILIES_PER_CLASS} independent cases."
    guard = 0.5 * np.sum(1 / (tested.sum() * supporting[tested]) ** 2)
    n = int(tallies.support.sum())
    return guarded_estimate(value, value + shift, n=n, guard=guard, limits=(0, 1), refusal=refusal)


def _confusion(truth: Ints, guess: Ints, classes: int) -> tuple[tuple[int, ...], ...]:
    """Build the confusion matrix.

    A model that calls the text unreadable has declined to answer, so it shares the abstain column.
    """
    width = classes + len(EXTRA_COLUMNS)
    extra = {OFF_VOCABULARY: classes, ABSTAIN: classes + 1, ERROR: classes + 2}
    column = np.select([guess >= 0, *(guess == code for code in extra)], [guess, *extra.values()], extra[ABSTAIN])
    matrix = np.bincount(truth * width + column, minlength=classes * width).reshape(classes, width)
    return tuple(map(tuple, matrix.tolist()))
