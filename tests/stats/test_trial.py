import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from evaluations.stats.codes import ABSTAIN, NONE, UNREADABLE
from evaluations.stats.trial import Arm, analyse, coincidence
from evaluations.stats.trial_plan import assign, detectable_fall, power
from evaluations.stats.workflow import Answers, Visits, workflow
from tests.stats.support import close, limits, seeded

CODES = {"D": 0, "N": 1, "M": 2, "A": 3, "P": NONE, "-": NONE, "?": ABSTAIN, "X": UNREADABLE}


def arm(visits):
    """An arm from (family, reviewer, reference, suggestion, first, final, seconds), with a letter for each item."""
    family, reviewer, *texts, seconds = zip(*visits, strict=True)
    items = len(texts[0][0])
    coded = [np.array([CODES[letter] for letter in "".join(text)]) for text in texts]
    return Arm(
        Answers(np.repeat(family, items), np.repeat(reviewer, items), *coded, documented=0),
        Visits(np.array(family), np.array(reviewer), np.array(["X" in final for final in texts[3]]), np.array(seconds)),
    )


def uniform(final, reviewers=6, families=30):
    return arm([(family, family % reviewers, "DD", "--", "NN", final, 60.0) for family in range(families)])


def test_workflow_vector(vectors):
    vector = vectors["item4_workflow"]
    trial = analyse(*(arm([[*row[:2], *row[3:]] for row in vector["visits"] if row[2] == code]) for code in (0, 1)))
    for name, expected in vector["numerator_denominator"].items():
        search, assisted = trial.search.rates[name], trial.assisted.rates[name]
        assert {"search": [search.count, search.n], "suggestions": [assisted.count, assisted.n]} == expected
    missed, expected = trial.difference.rates["missed_evidence"], vector["missed_evidence_difference"]
    assert [missed.value, *limits(missed)] == close([expected["difference"], *expected["ci"]])
    time = vector["log_time_difference"]
    assert [trial.time_ratio.value, *limits(trial.time_ratio)] == close([time["ratio"], *time["ratio_ci"]])
    assert (trial.verdict, trial.search.median_seconds, trial.difference.median_seconds) == (
        "not_enough_evidence",
        199.5,
        -42.5,
    )
    assert "in the search arm" in trial.difference.rates["misleading_followed"].reason


def test_verdicts_follow_the_direction_of_the_primary_measure():
    worse, better = uniform("NN"), uniform("DN")
    assert [analyse(worse, better).verdict, analyse(better, worse).verdict] == ["helps", "harms"]
    assert analyse(worse, better, primary="self_correction").verdict == "helps"
    assert analyse(worse, worse).verdict == "not_enough_evidence"


def test_missing_answers_that_could_reverse_an_effect_withhold_the_verdict():
    trial = analyse(uniform("N-"), uniform("D-"))
    assert trial.difference.rates["missed_evidence"].high < -0.9
    assert (trial.search_missing, trial.bounds, trial.verdict) == (30, (-1, 0), "not_enough_evidence")
    assert analyse(uniform("D-"), uniform("N-")).verdict == "not_enough_evidence"


def patterned(reference, finals, families=40):
    """Family by family, the arm's answers take `finals` in turn."""
    blank = "-" * len(reference)
    made = arm([(n, n % 7, reference, blank, blank, finals[n % len(finals)], 60.0) for n in range(families)])
    return replace(made, items=np.arange(len(made.answers.final)))


def test_the_interval_itself_must_survive_the_missing_answers():
    trial = analyse(patterned("DD", ["NN", "DN", "DN"]), patterned("DD", ["DD", "--", "--", "D-"]))
    assert (trial.bounds[1] < -0.01, trial.verdict, trial.unmet) == (True, "not_enough_evidence", "unknown")


@pytest.mark.parametrize(("search", "assisted", "unmet"), [("DDD", "NNN", "unknown"), ("NNN", "DDD", "trade_off")])
def test_unresolved_references_count_at_their_worst(search, assisted, unmet):
    known = analyse(patterned("DDN", ["NDN"]), patterned("DDN", ["DDN"]))
    trial = analyse(patterned("DDNPPP", ["NDN" + search]), patterned("DDNPPP", ["DDN" + assisted]))
    assert (known.verdict, trial.verdict, trial.unmet) == ("helps", "not_enough_evidence", unmet)


@pytest.mark.parametrize(("final", "unmet"), [("DDDNNN", None), ("DDDDDN", "trade_off"), ("DD---N", "trade_off")])
def test_a_trial_helps_only_if_the_opposite_error_rose_by_less(final, unmet):
    assert analyse(patterned("DDNNNN", ["DNNNNN"]), patterned("DDNNNN", [final])).unmet == unmet


def test_each_further_trial_of_a_model_needs_a_clearer_result():
    arms = patterned("D", ["N", "D", "D"]), patterned("D", ["D"])
    assert [analyse(*arms, attempt=attempt).unmet for attempt in (1, 6)] == [None, "repeated"]


def test_a_review_counts_as_a_second_at_least():
    slip, slow = (arm([(0, 0, "D", "-", "-", "D", seconds)]) for seconds in (0.001, 8.0))
    assert analyse(slip, slow).time_ratio.value == close(8)


@pytest.mark.parametrize(
    ("assisted", "reason"),
    [({"families": 9}, "too few documents"), ({"reviewers": 1}, "single reviewer")],
)
def test_small_arms_get_no_interval(assisted, reason):
    missed = analyse(uniform("NN"), uniform("DD", **assisted)).difference.rates["missed_evidence"]
    assert (missed.value, missed.low) == (-1, None)
    assert reason in missed.reason


def test_three_reviewers_are_too_few():
    assert "4 reviewers" in analyse(uniform("NN", 3), uniform("DD", 3)).time_ratio.reason


def test_measures_that_do_not_apply_are_null_with_a_reason():
    one = arm([(0, 0, "DN", "DD", "--", "DD", np.nan)])
    found = workflow(replace(one.answers, documented=NONE), one.visits)
    shown = {name: rate.as_json() for name, rate in found.rates.items()}
    for name in ("missed_evidence", "missed_evidence_blind", "false_evidence"):
        assert (shown[name]["value"], shown[name]["reason"]) == (None, "Not tested: no evidence question was answered.")
    assert "first answer" in shown["harmful_switch"]["reason"]
    assert (shown["misleading_followed"]["value"], found.median_seconds) == (1, None)


def test_an_empty_trial_is_valid_json():
    none = np.array([], int)
    empty = Arm(Answers(*[none] * 6), Visits(none, none, none > 0, none * 1.0))
    trial = analyse(empty, empty)
    assert json.dumps(rates := {name: rate.as_json() for name, rate in trial.difference.rates.items()}, allow_nan=False)
    assert (rates["missed_evidence"]["value"], trial.difference.median_seconds) == (None, None)
    assert trial.verdict == "not_enough_evidence"


def test_coincidence_counts_wrong_answers_given_without_the_suggestion():
    same = coincidence(arm([(0, 0, "DDD", "---", "---", "NAD", 5.0)]), np.array([1, 1, 0]))
    assert (same.count, same.n) == (1, 2)


@seeded
def test_assignment_respects_bars_and_gives_each_family_two_reviewers(rng):
    barred = {family: set(rng.choice(5, rng.integers(6), replace=False).tolist()) for family in range(30)}
    plan = assign(range(30), range(5), barred, seed=7)
    seats = [(seat.family, seat.arm, reviewer) for reviewer, queue in plan.queues.items() for seat in queue]
    assert plan.excluded == tuple(family for family in barred if len(barred[family]) > 3)
    assert not any(reviewer in barred[family] for family, _, reviewer in seats)
    assert len({seat[:2] for seat in seats}) == len({seat[::2] for seat in seats}) == 2 * (30 - len(plan.excluded))


def test_assignment_is_balanced_and_fixed_by_its_seed():
    plan = assign(range(101), range(8), {}, seed=1)
    load = Counter((reviewer, seat.arm) for reviewer, queue in plan.queues.items() for seat in queue)
    assert (len(load), set(load.values())) == (16, {12, 13})
    assert plan == assign(reversed(range(101)), reversed(range(8)), {}, seed=1)
    assert plan != assign(range(101), range(8), {}, seed=2)


def test_larger_trials_detect_smaller_falls():
    assert power(3, 500, 1000) == 0 < power(8, 20, 40) < 0.2 < 0.75 < power(8, 200, 400)
    assert detectable_fall(4, 20, 40) is None
    assert detectable_fall(12, 1000, 2000) < detectable_fall(8, 200, 400) == 0.15
