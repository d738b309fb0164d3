"""Whether a label can be guessed from a text's length and layout, without reading a word of it."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.classification import balanced_accuracy
from evaluations.stats.clusters import Floats, Ints, group
from evaluations.stats.estimate import Estimate
from evaluations.stats.splits import deal_folds

FOLDS = 5
COUNTED = {
    "lines": re.compile(r"^[^\S\n]*\S", re.MULTILINE),
    "headings": re.compile(r"^(?:#{1,6} .*|[A-Z][A-Z0-9 &,.-]{2,78}|[^\n]{2,60}:)\r?$", re.MULTILINE),
    "bullets": re.compile(r"^[ \t]*(?:[-*•–]|\(?(?:\d{1,3}|[a-z])[.)])[ \t]", re.MULTILINE),
    "digits": re.compile(r"\d"),
    "punctuation": re.compile(r"[!-/:-@\[-`{-~\u2010-\u2027\u3001-\u3011]"),
}
FEATURES = ("length", *COUNTED)


@dataclass(frozen=True)
class Shortcut:
    """Balanced accuracy out of fold, against the `chance` of always giving one label."""

    accuracy: Estimate
    chance: float | None = None
    # The feature that differs most between the labels.
    strongest: str | None = None

    @property
    def flagged(self) -> bool:
        return self.accuracy.low is not None and self.chance is not None and self.accuracy.low > self.chance


def layout_of(text: str) -> tuple[float, ...]:
    """A value for each of FEATURES."""
    return (math.log1p(len(text)), *(len(pattern.findall(text)) for pattern in COUNTED.values()))


def find_shortcut(layouts: ArrayLike, labels: ArrayLike, families: ArrayLike) -> Shortcut:
    x, classes, clusters = np.asarray(layouts, float), group(labels), group(families)
    if len(classes) < 2 or len(clusters) < FOLDS:
        reason = f"Not tested: it takes two different labels and {FOLDS} labelled families."
        return Shortcut(Estimate(n=len(x), families=len(clusters), reason=reason))
    y = classes.index
    folds, guess = deal_folds(clusters.index, y, FOLDS, seed=0), np.empty_like(y)
    for fold in range(FOLDS):
        held = folds == fold
        guess[held] = _ridge(x[~held], y[~held], x[held], len(classes))
    means = np.array([classes.sum(column) / classes.sum() for column in _standardised(x, x).T])
    strongest = FEATURES[np.ptp(means, axis=1).argmax()]
    return Shortcut(balanced_accuracy(y, guess, clusters.index), 1 / len(classes), strongest)


def _ridge(x: Floats, y: Ints, unseen: Floats, classes: int) -> Ints:
    """Predict `unseen` by class-balanced ridge regression, with a penalty of 1 on everything but the intercept."""
    design, new = (np.column_stack([np.ones(len(rows)), _standardised(rows, x)]) for rows in (x, unseen))
    weighted = design * (len(y) / classes / np.bincount(y)[y])[:, None]
    penalty = np.diag(np.arange(design.shape[1]) > 0)
    targets = np.array([np.bincount(y, column, classes) for column in weighted.T])
    return (new @ np.linalg.solve(weighted.T @ design + penalty, targets)).argmax(axis=1)


def _standardised(rows: Floats, by: Floats) -> Floats:
    spread = by.std(axis=0)
    return (rows - by.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
