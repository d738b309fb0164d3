"""Knowing less never earns a verdict, and knowing more never leaves the bounds. VERDICT_DRAWS asks for more draws."""

import os

import numpy as np
import pytest

from evaluations.stats.means import mean
from evaluations.stats.proportions import proportion
from evaluations.stats.table import Evidence, Table
from evaluations.stats.verdicts import hold_to_rate, hold_to_threshold
from evaluations.stats.winner import decide_winner
from tests.stats.boards import outcome_of, rated, voted

DRAWS = int(os.environ.get("VERDICT_DRAWS", "40"))


def on_a_scale(values, families):
    return mean(values, families, (0, 1))


def draws():
    """A generator for each draw, with the family of each of its cases."""
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        sizes = rng.choice([[1], [1, 1, 2, 5], [4], [1, 1, 1, 1, 12]][seed % 4], rng.integers(10, 30))
        yield rng, np.repeat(np.arange(len(sizes)), sizes)


def before_and_after(rng, families, runs):
    """Two tables of these runs' scores, some unknown. In the second, so is a run of one of the best cases."""
    unknown = rng.random(runs.shape) < rng.choice([0, 0.02, 0.1])
    more, means = unknown.copy(), runs.mean(axis=1)
    more[rng.choice(np.flatnonzero(means == means.max())), rng.integers(runs.shape[1])] = True
    return [
        Table.of(families, means, *(np.where(each, end, runs).mean(axis=1) for end in (0, 1)))
        for each in (unknown, more)
    ]


def with_outliers(rng, families):
    runs = np.clip(rng.normal(rng.uniform(0.3, 0.5), rng.choice([0, 0.1]), (len(families), rng.integers(1, 5))), 0, 1)
    runs[np.isin(families, rng.choice(families, rng.integers(1, 4)))] = 1
    return runs


def mostly_right(rng, families):
    return 1.0 * (rng.random((len(families), rng.integers(1, 5))) < rng.choice([1, 0.98, 0.9, 0.5]))


def wins(leads):
    return decide_winner({("A", "B"): Evidence.of(leads)}).winner == "A"


def edge(holds):
    """The largest number from 0 to 1 for which this holds, or 0."""
    low, high = 0.0, 1.0
    for _ in range(12):
        low, high = (middle, high) if holds(middle := (low + high) / 2) else (low, middle)
    return low


def test_an_abstention_on_an_outlier_creates_no_winner():
    """The rival's score is set where the winner only just holds with the abstention."""
    reached = 0
    for rng, families in draws():
        before, after = before_and_after(rng, families, with_outliers(rng, families))
        if rival := edge(lambda score, after=after: wins(after.minus(score))):
            assert wins(before.minus(rival))
            reached += 1
    assert reached > DRAWS / 2


@pytest.mark.parametrize(("runs_of", "estimator"), [(with_outliers, on_a_scale), (mostly_right, proportion)])
def test_an_abstention_clears_no_threshold(runs_of, estimator):
    for rng, families in draws():
        before, after = map(Evidence.of, before_and_after(rng, families, runs_of(rng, families)))
        just_met = hold_to_threshold(after, 0, estimator).limits[0]
        assert [hold_to_threshold(each, just_met, estimator).result for each in (before, after)] == ["passes"] * 2


def test_an_abstention_passes_no_gate():
    for rng, families in draws():
        before, after = map(Evidence.of, before_and_after(rng, families, mostly_right(rng, families)))
        just_met = hold_to_rate(after, 1).limits[1] + 1e-9
        assert [hold_to_rate(each, just_met).result for each in (before, after)] == ["passes"] * 2


def test_the_first_unknown_among_large_families_does_not_narrow_a_rate():
    """100 clean cases in 20 families allow 17%. With one error they allow less, as families seem to split."""
    families, clean = np.repeat(np.arange(20), 5), np.ones(100)
    assert proportion(np.r_[1, 0 * clean[1:]], families).high < 0.15
    verdict = hold_to_rate(Evidence.of(Table.of(families, clean, np.r_[0, clean[1:]], clean)), 0.15)
    assert (verdict.result, verdict.limits[1]) == ("lacks_evidence", pytest.approx(0.168, abs=0.001))


def test_abstaining_on_one_side_of_a_circle_makes_no_winner():
    circle = [(0, 1, 1)] * 30 + [(1, 2, 1)] * 30
    assert outcome_of(voted(circle + [(2, 0, 1)] * 30)).winner is None
    assert outcome_of(voted(circle + [(2, 0, np.nan)] * 30)).winner is None
    assert outcome_of(voted(circle + [(2, 0, -1)] * 3)).winner == "A"


def test_what_becomes_known_stays_inside_the_bounds_and_undoes_no_winner():
    winners = 0
    for rng, families in draws():
        shape = rng.integers(2, 5), len(families), rng.integers(1, 4)
        scores = 1.0 * (rng.random(shape) < rng.choice([0.05, 0.5, 0.95], (shape[0], 1, 1)))
        absent = rng.random(shape) < rng.choice([0, 0.1])
        unknown = rng.random(shape) < rng.choice([0.01, 0.1, 0.3])
        boards = [rated(np.where(absent, -1, each), families) for each in (np.where(unknown, np.nan, scores), scores)]
        for tool in range(shape[0]):
            before, after = (board.of_tool(tool) for board in boards)
            assert before.lowest.mean() - 1e-9 <= after.known().value.mean() <= before.highest.mean() + 1e-9
        early, late = (outcome_of(board).winner for board in boards)
        assert early in (None, late)
        winners += early is not None
    assert winners > DRAWS / 20
