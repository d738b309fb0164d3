from fractions import Fraction

import numpy as np
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from evaluations.stats.classification import score
from evaluations.stats.clusters import ratio_variance
from evaluations.stats.means import mean
from evaluations.stats.proportions import proportion, proportion_of_sums
from tests.stats.support import close, limits, seeded


def test_clustered_vectors(vectors):
    for case in vectors["item1_proportion"]["cases"]:
        estimate, expected = proportion_of_sums(case["y"], case["n"]), case["expected"]
        assert [estimate.value, *limits(estimate)] == close(
            [expected["p"], *expected["ci"]] if expected else [None] * 3
        )


def test_tiny_runs(vectors):
    for case in vectors["tiny_runs"]["cases"]:
        estimate = proportion(case["scores"], range(len(case["scores"])))
        assert [estimate.value, *limits(estimate)] == close([case["accuracy"], *case["ci"]])
        assert ratio_variance(np.array(case["scores"]), np.ones(estimate.n)) ** 0.5 == close(case["stderr"])
        assert "too few documents to conclude" in estimate.reason


def test_one_row_moves(vectors):
    for case in vectors["one_row"]["cases"]:
        rows = np.arange(case["n"])
        for correct, when in ((case["correct_before"], "before"), (case["correct_before"] - 1, "after")):
            scores = score(rows * 0, rows >= correct, rows, 2)
            assert scores.accuracy.value == close(float(Fraction(case[when])))
            assert limits(scores.accuracy) == close(case[f"ci_{when}"])
            assert scores.one_row == close(float(Fraction(case["move"])))


@seeded
def test_independent_rows_give_clopper_pearson(rng):
    outcomes = rng.random(rng.integers(1, 60)) < rng.random()
    expected = proportion_confint(outcomes.sum(), len(outcomes), method="beta")
    assert limits(proportion(outcomes, np.arange(len(outcomes)))) == close(list(expected))


def test_repeating_rows_within_families_does_not_narrow_the_interval():
    outcomes, families = np.arange(20) < 15, np.arange(20)
    once, often = proportion(outcomes, families), proportion(np.tile(outcomes, 50), np.tile(families, 50))
    assert limits(often) == close(limits(once))
    assert (often.count, often.n, often.families) == (750, 1000, 20)


def test_families_that_are_all_alike_give_no_narrower_interval_than_independent_rows():
    outcomes = np.arange(100) % 2
    alike, independent = proportion(outcomes, np.arange(100) // 2), proportion(outcomes, np.arange(100))
    assert alike.low < independent.low < independent.high < alike.high


def test_no_rows_is_not_tested_rather_than_zero():
    shown = proportion([], []).as_json()
    assert shown.pop("reason").startswith("Not tested")
    assert shown == {"value": None, "low": None, "high": None, "n": 0, "families": 0, "count": 0}


@seeded
def test_mean_of_independent_ratings_is_a_guarded_t_interval(rng):
    ratings = rng.uniform(30, 70, 25)
    half = stats.t.ppf(0.975, 24) * np.sqrt(stats.sem(ratings) ** 2 + 2 * (100 / 25) ** 2)
    estimate = mean(ratings, np.arange(25), (0, 100))
    assert limits(estimate) == close([ratings.mean() - half, ratings.mean() + half])
    assert "count" not in estimate.as_json()


def test_mean_of_one_family_has_no_interval():
    estimate = mean([2, 5], [7, 7], (1, 5))
    assert (estimate.value, estimate.low, estimate.families) == (3.5, None, 1)
    assert mean([], [], (1, 5)).value is None
