import json

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from evaluations.stats.agreement import Confusion, agreement
from tests.stats.support import close, limits, lopsided_families, seeded, slow_interval

LEVELS = ["nominal", "ordinal", "interval"]
COEFFICIENTS = ["raw", "alpha", "cohen", "fleiss", "ac1"]


def agree(table, families=None, level="nominal", categories=5):
    """Agreement of a table of reviewers by units, where None or NaN is no answer."""
    table = np.array(table, dtype=float)
    reviewers, units = np.nonzero(~np.isnan(table))
    families = units if families is None else np.asarray(families)[units]
    return agreement(units, reviewers, table[reviewers, units], families, level=level, categories=categories)


def noisy_table(rng, reviewers, values, units=90):
    return np.where(
        rng.random((reviewers, units)) < 0.6, rng.choice(values, units), rng.choice(values, (reviewers, units))
    )


def varied_guard(table, families):
    values, counts = np.unique(table[~np.isnan(table)], return_counts=True)
    return 0.5 / len(set(families[((table != values[counts.argmax()]) & ~np.isnan(table)).any(axis=0)])) ** 2


@pytest.mark.parametrize("level", LEVELS)
def test_krippendorffs_example(vectors, level):
    vector = vectors["krippendorff_4x12"]
    alpha, interval = agree(vector["coders_by_units"], level=level).alpha, vector["intervals"][level]
    assert [alpha.value, alpha.families, *limits(alpha)] == close(
        [vector["alpha"][level], interval["G"], *interval["ci"]]
    )


def test_missing_answers(vectors):
    result, expected = agree(vectors["krippendorff_4x12"]["coders_by_units"]), vectors["ac1_with_missing"]
    assert [result.raw.value, result.ac1.value] == close([expected["pa"], expected["ac1"]])
    assert result.fleiss.value == close(expected["fleiss_kappa"])
    assert result.cohen.value is None
    assert "two fixed reviewers" in result.cohen.reason


def test_fleiss_example(vectors):
    table = np.array([np.repeat(range(5), counts) for counts in vectors["fleiss"]["counts"]]).T
    assert agree(table).fleiss.value == close(vectors["fleiss"]["kappa"])


def test_two_reviewer_tables(vectors):
    def of_matrix(matrix):
        return agree(np.divmod(np.repeat(range(9), np.ravel(matrix)), 3), categories=3)

    vector, report = vectors["two_rater_table"], vectors["three_class_report"]
    result = of_matrix(vector["table"])
    assert [result.cohen.value, result.ac1.value] == close([vector["cohen_kappa"], vector["ac1"]])
    assert of_matrix(report["matrix"]).cohen.value == close(report["cohen_kappa"])


@pytest.mark.parametrize("level", LEVELS)
@seeded
def test_alpha_matches_krippendorff_refitted_without_each_family(level, rng):
    table = noisy_table(rng, 4, rng.choice(np.arange(0, 100.5, 0.5), rng.integers(3, 25), replace=False))
    table[2:][rng.random((2, 90)) < 0.5] = np.nan
    families = lopsided_families(rng, 90)

    def refit(units):
        return krippendorff.alpha(table[:, units], level_of_measurement=level)

    expected = slow_interval(refit, families, varied_guard(table, families), -1)
    assert limits(agree(table, families, level).alpha) == close(expected)


def test_ordinal_alpha_with_thousands_of_distinct_ratings_stays_close_to_a_refit():
    rng = np.random.default_rng(1)
    table, families = rng.normal(50, 10, 1500) + rng.normal(0, 8, (2, 1500)), lopsided_families(rng, 1500)

    def refit(units):
        return agree(table[:, units], level="ordinal").alpha.value

    expected = slow_interval(refit, families, 0.5 / 14**2, -1)
    assert limits(agree(table, families, "ordinal").alpha) == pytest.approx(expected, abs=1e-5)


@seeded
def test_kappas_match_the_libraries_refitted_without_each_family(rng):
    table, families = noisy_table(rng, 2, [0.0, 1.0, 2.0]), lopsided_families(rng, 90)
    result, guard = agree(table, families), varied_guard(table, families)
    cohen = slow_interval(lambda units: cohen_kappa_score(*table[:, units]), families, guard, -1)
    fleiss = slow_interval(lambda units: fleiss_kappa(aggregate_raters(table[:, units].T)[0]), families, guard, -1)
    ac1 = slow_interval(lambda units: agree(table[:, units]).ac1.value, families, 0.5 / 14**2, -1)
    assert [*limits(result.cohen), *limits(result.fleiss), *limits(result.ac1)] == close([*cohen, *fleiss, *ac1])


@pytest.mark.parametrize(("categories", "ac1"), [(2, 0), (3, 1 / 3)])
def test_ac1_counts_the_labels_that_nobody_used(categories, ac1):
    assert agree([[0, 1, 0, 1], [0, 1, 1, 0]], categories=categories).ac1.value == close(ac1)


def test_confusions_and_each_reviewers_agreement():
    result = agree([[0, 0, 1, 2, None], [0, 1, 0, 2, None], [0, 1, None, 1, None], [None, None, None, None, 1]])
    assert result.confusions == (Confusion(0, 1, 2), Confusion(1, 2, 1))
    assert [result.reviewers[code].value for code in range(4)] == close([1.5 / 4, 2 / 4, 1.5 / 3, None])


@pytest.mark.parametrize("level", LEVELS)
def test_one_label_throughout_leaves_chance_corrected_agreement_undefined(level):
    result = agree(np.ones((2, 12)), level=level)
    assert result.raw.value == 1
    assert {result.alpha.value, result.cohen.value, result.fleiss.value} == {None}
    assert "Every answer is the same" in result.alpha.reason


@pytest.mark.parametrize("table", [[[]], [[0, 1, 2]]])
def test_without_two_reviewers_nothing_is_defined(table):
    result = agree(table)
    assert {getattr(result, name).value for name in COEFFICIENTS} == {None}


def test_intervals_are_refused_when_they_would_rest_on_a_few_families():
    rare = np.tile(np.arange(30) < 4, (2, 1))
    assert "fewer than 5 unrelated cases" in agree(rare).alpha.reason
    mostly_single = [np.arange(40) % 2, [0, 1, 0, 1] + [None] * 36]
    assert {getattr(agree(mostly_single), name).low for name in ("alpha", "cohen", "fleiss", "ac1")} == {None}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", LEVELS)
@seeded
def test_tiny_studies_give_valid_json_with_a_reason_for_each_gap(level, rng):
    units = rng.integers(1, 14)
    table = rng.choice([0, 0, 0, 1, 2.5, np.nan], (rng.integers(1, 4), units))
    result = agree(table, rng.integers(rng.integers(1, 40), size=units), level)
    for estimate in (getattr(result, name) for name in COEFFICIENTS):
        assert json.loads(json.dumps(estimate.as_json(), allow_nan=False))["n"] == estimate.n
        assert estimate.low is not None or estimate.reason
