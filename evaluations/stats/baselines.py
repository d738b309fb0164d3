"""Two plain text classifiers for a real model to beat. scikit-learn is slow to import, so only jobs load this."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from evaluations.stats.clusters import Floats, Ints, Mask
from evaluations.stats.splits import deal_folds

FOLDS, WORDS, HIDDEN = 5, 3_000, 32


@dataclass(frozen=True)
class Guesses:
    """One model's label and confidence for each of `rows`."""

    model: str
    rows: Ints
    label: Ints
    confidence: Floats


def count_words(texts: Iterable[str]) -> sparse.csr_matrix:
    """Count each text's words. Hashing needs no vocabulary, so one text's counts owe nothing to any other."""
    counter = HashingVectorizer(n_features=2**18, alternate_sign=False, norm=None, dtype=np.float32)
    return counter.transform(texts)


def rounds(families: Ints, labels: Ints, training: Mask | None, seed: int) -> Iterator[tuple[Ints, Ints]]:
    """The rows to fit on and the rows to predict, which never share a family. A negative label is not to be used.

    With `training`, there is one round, which predicts all other rows. Without, each row is predicted in one fold.
    """
    if training is None:
        folds = deal_folds(families, labels, FOLDS, seed)
        held = [folds == fold for fold in range(FOLDS)]
    else:
        held = [~training]
    for tested in held:
        fitted = (labels >= 0) & ~np.isin(families, families[tested])
        if tested.any() and fitted.any():
            yield np.flatnonzero(fitted), np.flatnonzero(tested)


def fit_and_guess(counts: sparse.csr_matrix, labels: Ints, fitted: Ints, tested: Ints, seed: int) -> Iterator[Guesses]:
    """Fit both models, and predict the `tested` rows.

    The words, their weights and both models come from the `fitted` rows alone.
    """
    known, y = counts[fitted], labels[fitted]
    words, documents = np.unique(known.indices, return_counts=True)
    words = np.sort(words[np.argsort(-documents, kind="stable")[:WORDS]])
    models = {
        "logistic": LogisticRegression(C=10, class_weight="balanced", max_iter=200, random_state=seed),
        # About as many steps whatever the size, which is many passes over a small study and few over a large one.
        "network": MLPClassifier(
            (HIDDEN,), learning_rate_init=0.01, max_iter=int(np.clip(40_000 // len(y), 3, 40)), random_state=seed
        ),
    }
    if not words.size or np.ptp(y) == 0:
        commonest = np.full(len(tested), np.bincount(y).argmax())
        yield from (
            Guesses(name, tested, commonest, np.full(len(tested), np.mean(y == commonest[0]))) for name in models
        )
        return
    weights = TfidfTransformer(sublinear_tf=True)
    x, unseen = weights.fit_transform(known[:, words]), weights.transform(counts[tested][:, words])
    for name, model in models.items():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            chances = model.fit(x, y).predict_proba(unseen)
        yield Guesses(name, tested, model.classes_[chances.argmax(axis=1)], chances.max(axis=1))
