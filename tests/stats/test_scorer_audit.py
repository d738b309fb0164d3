from dataclasses import replace

import numpy as np
import pytest

from evaluations.errors import Invalid
from evaluations.stats.codes import NONE
from evaluations.stats.scorer_audit import Outputs, audit_scorer, corrected_pass_rate
from evaluations.stats.scorer_sample import allocate, draw, stratify
from tests.stats.support import close, limits, seeded


def outputs_of(size, sampled, human_pass):
    """Independent outputs, with the given number sampled and passed in each stratum."""
    stratum, place = np.repeat(range(len(size)), size), np.concatenate([np.arange(rows) for rows in size])
    drawn = place < np.array(sampled)[stratum]
    return Outputs(stratum, np.arange(len(place)), drawn, np.where(drawn, place < np.array(human_pass)[stratum], NONE))


def test_audit_vector(vectors):
    strata, expected = vectors["item5_scorer_audit"]["strata"], vectors["item5_scorer_audit"]["expected"]
    outputs = outputs_of(strata["size"], strata["sampled"], strata["human_pass"])
    rate = corrected_pass_rate(outputs).pass_rate
    assert [rate.value, *limits(rate)] == close([expected["corrected_accuracy"], *expected["ci"]])
    audit = audit_scorer(outputs, np.array(strata["scorer_pass"])[outputs.stratum])
    assert audit.pass_rate.value == close(expected["scorer_accuracy"])
    assert np.array(audit.matrix) == close(np.array(expected["weighted_matrix_human_by_scorer"]))
    assert audit.agreement.value == close((44 + 118) / 200)
    for name in ("false_pass", "false_fail"):
        rate = getattr(audit, name)
        assert [rate.value, *limits(rate)] == close([expected[name]["estimate"], *expected[name]["ci"]])


def test_a_scorer_that_did_not_define_the_strata_uses_the_same_weights():
    outputs = outputs_of([100, 10], [10, 10], [0, 0])
    verdicts = np.isin(np.arange(110), [0, *range(50, 59), *range(100, 105)]).astype(int)
    assert audit_scorer(outputs, verdicts).false_pass.value == close((10 + 5) / 110)
    assert audit_scorer(outputs, verdicts).false_fail.reason == "Not tested: people passed no sampled output."


def test_reviews_outside_the_sample_change_nothing():
    outputs = outputs_of([50, 50], [10, 10], [2, 9])
    picked = replace(outputs, human=np.where(outputs.sampled, outputs.human, 1))
    assert corrected_pass_rate(picked) == corrected_pass_rate(outputs)
    assert audit_scorer(picked, outputs.stratum) == audit_scorer(outputs, outputs.stratum)


def test_an_unsampled_stratum_gives_only_bounds():
    outputs = outputs_of([80, 20], [10, 0], [5, 0])
    corrected = corrected_pass_rate(outputs)
    assert (corrected.pass_rate.value, corrected.bounds) == (None, close((0.4, 0.6)))
    assert audit_scorer(outputs, outputs.stratum).matrix is None
    assert corrected_pass_rate(outputs.where(outputs.stratum > 5)).bounds is None


def test_the_interval_spans_both_resolutions_of_pending_reviews():
    outputs = outputs_of([100], [20], [10])
    pending, failed, passed = (
        corrected_pass_rate(replace(outputs, human=np.where(outputs.family < 4, verdict, outputs.human)))
        for verdict in (NONE, 0, 1)
    )
    assert (pending.pass_rate.value, pending.bounds) == (6 / 16, close((0.3, 0.5)))
    assert limits(pending.pass_rate) == close([failed.pass_rate.low, passed.pass_rate.high])


def test_strata():
    assert stratify([0, 0, 1, 1, NONE], [[0, 1, NONE, 0, 1], [NONE, 0, 1, 1, 0]]).tolist() == [0, 1, 2, 3, 4]


def test_allocation_favours_disputes_after_a_minimum_for_each_stratum():
    assert allocate([500, 500, 4, 20, 0], 104).tolist() == [30, 60, 4, 10, 0]
    with pytest.raises(Invalid, match="34 reviews are needed"):
        allocate([500, 500, 4, 20, 0], 33)


@seeded
def test_topping_up_draws_new_rows_towards_the_same_allocation(rng):
    strata, more = rng.choice(5, 200, p=rng.dirichlet(np.ones(5))), int(rng.integers(200))
    first = draw(strata, 50, seed=1)
    both = np.concatenate([first, draw(strata, more, seed=2, sampled=first)])
    assert len(set(both)) == len(both) == min(50 + more, 200)
    assert sorted(strata[both]) == sorted(strata[draw(strata, 50 + more, seed=3)])
    assert draw(strata, 50, seed=1).tolist() == first.tolist()
