import itertools

import numpy as np
import pytest
from sklearn import metrics

from evaluations.stats.classification import balanced_accuracy, score
from evaluations.stats.codes import ABSTAIN, ERROR, NONE, OFF_VOCABULARY
from tests.stats.support import close, limits, lopsided_families, seeded, slow_interval


def letters(text):
    return [{"?": NONE, "!": ERROR}.get(letter, ord(letter) - ord("a")) for letter in text]


def rows_of(matrix):
    matrix = np.array(matrix)
    return np.divmod(np.repeat(np.arange(matrix.size), matrix.ravel()), len(matrix))


def test_forty_rows(vectors):
    forty = vectors["forty_rows"]
    assumed, determined, code = forty["assumed_rows"], forty["determined"], forty["labels"].index
    documents, _, reference, predicted = zip(*assumed["rows"], strict=True)
    reference, predicted = list(map(code, reference)), list(map(code, predicted))
    scores = score(reference, predicted, documents, 4)

    assert [scores.accuracy.value, *limits(scores.accuracy)] == close([0.9, *assumed["accuracy"]["ci"]])
    assert [one.support for one in scores.classes] == determined["support"]
    assert [one.recall.value for one in scores.classes] == determined["recall"]
    assert [one.status for one in scores.classes] == ["failed", "tested", "untested", "tested"]
    assert (scores.classes[0].f1, scores.classes[0].precision.value, scores.classes[2].f1) == (0, None, None)
    assert limits(scores.classes[0].recall) == close(determined["documented_recall_ci"])
    assert scores.majority_baseline == determined["majority_baseline"]
    assert (scores.macro_f1.value, scores.macro_f1.low) == (close(assumed["macro_f1_tested"]), None)
    assert "fewer than 3 independent cases" in scores.macro_f1.reason
    assert balanced_accuracy(reference, predicted, documents).value == determined["balanced_accuracy"]

    errors_together = score([0] * 40, [1] * 4 + [0] * 36, np.arange(40) // 4, 2)
    assert limits(errors_together.accuracy) == close(forty["accuracy_if_all_4_errors_in_one_document"]["ci"])
    for completion in forty["completions"]:
        scores = score(*rows_of([*forty["matrix_stated"][:3], completion["ambiguous_row"]]), range(40), 4)
        assert scores.macro_f1.value == close(completion["macro_f1_tested"])
        assert scores.classes[1].precision.value == close(completion["not_located_precision"])


def test_three_class_report(vectors):
    vector = vectors["three_class_report"]
    reference, predicted = rows_of(vector["matrix"])
    scores, report = score(reference, predicted, range(90), 3), vector["report"]
    for label, one in zip(vector["labels"], scores.classes, strict=True):
        assert [one.precision.value, one.recall.value, one.f1, one.support] == close(list(report[label].values()))
    assert scores.macro_f1.value == close(report["macro avg"]["f1-score"])
    assert scores.weighted_f1 == close(report["weighted avg"]["f1-score"])

    predicted[0] = OFF_VOCABULARY
    scores = score(reference, predicted, range(90), 3)
    assert scores.accuracy.value == close(vector["off_vocabulary"]["accuracy"])
    assert scores.macro_f1.value == close(vector["off_vocabulary"]["macro_f1"])


def test_macro_f1_interval(vectors):
    vector = vectors["item2_macro_f1"]
    reference, predicted = letters("".join(vector["reference"])), letters("".join(vector["prediction"]))
    estimate = score(reference, predicted, np.arange(48) // 4, 4).macro_f1
    assert [estimate.value, *limits(estimate)] == close([vector["expected"]["macro_f1"], *vector["expected"]["ci"]])


def test_pending_vector(vectors):
    vector = vectors["item6_pending"]
    scores, expected = (
        score(letters(vector["reference"]), letters(vector["prediction"]), range(13), 3),
        vector["expected"],
    )
    assert (scores.accuracy.value, scores.pending) == (close(expected["resolved_only_accuracy"]), 4)
    assert scores.bounds.accuracy == close(expected["accuracy_bounds"])
    assert scores.bounds.accuracy_interval == close(expected["accuracy_outer_ci"])
    assert scores.bounds.macro_f1 == close(expected["macro_f1_bounds"])
    for (label, bounds), name in itertools.product(
        zip("abc", scores.bounds.classes, strict=True), ("precision", "recall", "f1")
    ):
        assert getattr(bounds, name) == close(expected[f"{name}_bounds"][label])


@seeded
def test_bounds_are_the_extremes_over_every_resolution(rng):
    resolved, predicted = rng.integers(3, size=4).tolist(), rng.choice([0, 1, 2, ERROR], 6)
    bounds = score([*resolved, NONE, NONE], predicted, range(6), 3).bounds
    outcomes = [score([*resolved, *rest], predicted, range(6), 3) for rest in itertools.product(range(3), repeat=2)]
    accuracies = [outcome.accuracy.value for outcome in outcomes]
    assert bounds.accuracy == close((min(accuracies), max(accuracies)))
    assert all(bounds.macro_f1[0] - 1e-9 <= each.macro_f1.value <= bounds.macro_f1[1] + 1e-9 for each in outcomes)
    for label in range(3):
        recalls = {outcome.classes[label].recall.value for outcome in outcomes} - {None}
        assert bounds.classes[label].recall == close((min(recalls), max(recalls)))


@seeded
def test_scores_match_scikit_learn_refitted_without_each_family(rng):
    families, reference = lopsided_families(rng, 150), rng.integers(3, size=150)
    predicted = np.where(rng.random(150) < 0.6, reference, rng.choice([0, 1, 2, 3, ABSTAIN], 150))
    guard = 0.5 * sum(1 / (3 * len(set(families[reference == label]))) ** 2 for label in range(3))
    scores = score(reference, predicted, families, 4)

    def refit(metric, average="macro"):
        return lambda rows: metric(reference[rows], predicted[rows], labels=[0, 1, 2], average=average)

    assert limits(scores.macro_f1) == close(slow_interval(refit(metrics.f1_score), families, guard, 0))
    balanced = balanced_accuracy(reference, predicted, families)
    assert limits(balanced) == close(slow_interval(refit(metrics.recall_score), families, guard, 0))
    assert scores.weighted_f1 == close(refit(metrics.f1_score, "weighted")(slice(None)))


def test_answers_that_are_no_label_have_their_own_columns():
    scores = score([0] * 8, [0, OFF_VOCABULARY, ABSTAIN, ABSTAIN, ERROR, ERROR, ERROR, NONE], range(8), 2)
    assert scores.confusion == ((1, 0, 1, 2, 3), (0, 0, 0, 0, 0))
    assert (scores.accuracy.count, scores.accuracy.n, scores.not_predicted) == (1, 7, 1)


@pytest.mark.parametrize(("reference", "predicted"), [([], []), ([NONE], [0]), ([0], [NONE])])
def test_nothing_resolved_gives_no_scores(reference, predicted):
    scores = score(reference, predicted, range(len(reference)), 2)
    assert {scores.accuracy.value, scores.macro_f1.value, scores.weighted_f1, scores.one_row} == {None}
    assert [one.status for one in scores.classes] == ["untested", "untested"]
