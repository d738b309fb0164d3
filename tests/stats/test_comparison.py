from itertools import combinations

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from evaluations.stats.bias import blinding, implied_votes, length_bias, position_bias
from evaluations.stats.codes import NONE
from evaluations.stats.comparison import Judgments, compare
from evaluations.stats.preferences import Votes, bradley_terry, compare_preferences
from evaluations.stats.winner import Differences, decide, holm, more_families
from tests.stats.support import close, limits, seeded


def judged(scores, families=None, **pending):
    """Judgments from scores by tool, case and, optionally, run."""
    scores = np.atleast_3d(np.array(scores, dtype=float))
    tool, case, run = np.indices(scores.shape).reshape(3, -1)
    family = case if families is None else np.array(families)[case]
    return Judgments(
        tool, case, run, family, scores.ravel(), **{key: np.ravel(value) for key, value in pending.items()}
    )


def voted(rows):
    """Votes from (tool, other, value), each on a case of its own."""
    tool, other, value = np.array(rows, dtype=int).reshape(-1, 3).T
    return Votes(tool, other, np.arange(len(tool)), np.arange(len(tool)), value.astype(float))


def test_paired_vector(vectors):
    vector = vectors["item3_paired"]
    passes = np.array(list(vector["passes_out_of_3_runs"].values()))
    outcome = compare(judged(passes[..., None] > np.arange(3), vector["cluster_of_case"]), "ABC").outcome
    for pair in outcome.pairs:
        expected, difference = vector["pairs"][f"{pair.first}-{pair.second}"], pair.difference
        assert [
            difference.families,
            difference.value,
            pair.variance,
            *limits(difference),
            pair.p,
            pair.p_holm,
        ] == close(
            [
                expected["G"],
                expected["difference"],
                expected["v_jackknife"],
                *expected["ci"],
                expected["p"],
                expected["p_holm"],
            ]
        )
        assert pair.winner == expected["winner"]
    assert (outcome.winner, outcome.failed, outcome.unwon) == (None, "not_significant", outcome.pairs[:1])
    assert outcome.reason.startswith("No winner: the gap between A and B")
    assert more_families(outcome, outcome.unwon[0], vector["planning"]["gap"]) == vector["planning"]["more"]
    assert more_families(outcome, outcome.unwon[0], 0.01) is None


def test_rule_cases_hold_for_scores_and_for_votes(vectors):
    for case in vectors["item3_paired"]["rule_cases"]:
        wins = np.arange(case["cases"]) < case["A_wins"]
        by_score = compare(judged([wins, wins * 0]), "AB").outcome
        by_vote = compare_preferences(voted([(1, 0, -int(win)) for win in wins]), "AB").outcome
        for outcome in (by_score, by_vote):
            assert (outcome.pairs[0].p, outcome.winner) == (close(case["p"]), case["winner"])


def test_three_cases_never_win_however_many_runs():
    outcome = compare(judged([np.ones((3, 500)), np.zeros((3, 500))]), "AB").outcome
    assert (outcome.winner, outcome.failed) == (None, "too_few_families")
    assert more_families(outcome, outcome.unwon[0], 0.2) is None


@pytest.mark.parametrize(("lead", "winner"), [(1, None), (-1, None), (2, "A"), (-2, "B")])
def test_a_one_point_lead_never_wins_however_many_cases(lead, winner):
    scores = np.full(20_000, 50)
    assert compare(judged([scores + lead, scores]), "AB", (0, 100)).outcome.winner == winner


def test_a_lead_must_survive_the_worst_resolution_of_pending_items():
    scores = np.array([[1.0] * 30, [0.0] * 15 + [np.nan] * 15])
    scores[0, 15:] = np.nan
    result = compare(judged(scores), "AB")
    assert (result.outcome.winner, result.outcome.failed) == (None, "pending")
    assert (result.tools["A"].score.value, result.tools["A"].bounds) == (1, (0.5, 1))
    assert compare(judged(scores[:, :15]), "AB").outcome.winner == "A"
    assert compare(judged(scores[::-1]), "AB").outcome.failed == "pending"


def test_the_worst_resolution_is_corrected_for_the_number_of_pairs_too():
    lead = Differences(np.arange(20), value=np.ones(20), lowest=np.full(20, 0.18), highest=np.ones(20))
    assert decide({("A", "B"): lead}, 1).winner == "A"
    assert decide(dict.fromkeys(combinations("ABC", 2), lead), 1).failed == "pending"


def test_pending_ratings_count_at_their_mean_and_are_bounded_by_the_ratings_given():
    scores = np.array([[70] * 40, [30] * 40])
    narrow, wide = (compare(judged(scores, lowest=scores - by, highest=scores + by), "AB", (0, 100)) for by in (5, 25))
    assert (narrow.outcome.winner, wide.outcome.failed) == ("A", "pending")
    assert (wide.tools["A"].score.value, wide.tools["A"].bounds) == (70, (45, 95))


def test_a_pending_vote_is_bounded_from_each_tools_side():
    value = np.array([-1.0] * 12 + [np.nan] * 12)
    cases = np.arange(24)
    votes = Votes(cases * 0 + 1, cases * 0, cases, cases, value)
    result = compare_preferences(votes, "AB")
    assert (result.tools["A"].bounds, result.tools["B"].bounds) == ((0.5, 1), (0, 0.5))
    assert result.outcome.failed == "pending"


def test_reviewers_are_averaged_within_a_run_and_only_shared_cases_are_compared():
    rows = [(0, 0, 1, 1), (0, 0, 1, 1), (0, 0, 1, 1), (0, 0, 2, 5), (0, 1, 1, 5), (1, 0, 1, 2)]
    tool, case, run, value = np.array(rows).T
    result = compare(Judgments(tool, case, run, case, value), "AB", (1, 5))
    pair = result.outcome.pairs[0]
    assert (result.tools["A"].score.value, pair.difference.value, pair.unshared) == (4, 1, 1)


def test_nothing_to_compare():
    assert compare(judged([[1, 0]]), "A").outcome.failed == "too_few_tools"
    for result in (compare(judged([[1, 0]]), "AB"), compare_preferences(voted([]), "AB")):
        assert (result.outcome.failed, result.tools["B"].score.value) == ("no_shared_cases", None)


def test_a_circle_of_wins_has_no_winner():
    outcome = compare_preferences(voted([(0, 1, 1), (1, 2, 1), (2, 0, 1)] * 20), "ABC").outcome
    assert [pair.winner for pair in outcome.pairs] == ["A", "C", "B"]
    assert "no tool beats every other" in outcome.reason


@seeded
def test_holm_matches_statsmodels(rng):
    p_values = rng.random(rng.integers(1, 8)).round(1) ** 3
    assert holm(p_values) == close(multipletests(p_values, method="holm")[1].tolist())


def test_bradley_terry(vectors):
    vector = vectors["item3_paired"]["bradley_terry"]
    rows = [
        ("ABC".index(first), "ABC".index(second), value)
        for first, second, *counts in vector["rows"]
        for value in np.repeat([1, -1, 0], counts)
    ]
    assert bradley_terry(voted(rows), "ABC") == close(vector["centred_log_strength"])


def test_bradley_terry_orders_unbeaten_tools_and_refuses_unlinked_ones():
    strengths = bradley_terry(voted([(2, 1, 1), (1, 0, 1)] * 5000), "ABC")
    assert list(strengths.items()) == [("C", close(np.log(10_001))), ("B", close(0)), ("A", close(-np.log(10_001)))]
    assert bradley_terry(voted([(0, 1, 1), (2, 3, 0)]), "ABCD") is None


def test_position_bias(vectors):
    vector = vectors["item3_paired"]["position_bias"]
    votes = [[1] * wins + [-1] * (6 - wins) + [0] for wins in vector["left_wins"]]
    bias = position_bias(np.ravel(votes), np.arange(70) // 7)
    assert (limits(bias.share), bias.flagged) == (close(vector["ci"]), vector["flag"])


def test_length_bias_from_ratings_is_apart_from_position():
    screens, lengths = np.tile(np.arange(20), 2), np.array([10, 90] * 10 + [50] * 20)
    first, second, votes = implied_votes(screens, lengths / 10)
    bias = length_bias(votes, lengths[first], lengths[second], screens[first])
    assert (bias.share.count, bias.share.n, bias.flagged) == (20, 20, True)
    assert not position_bias(votes, screens[first]).flagged
    assert not implied_votes([], [])[2].size


def test_blinding(vectors):
    vector = vectors["item7_blinding"]
    guessed = np.repeat([0, 1, NONE], [vector["right"], vector["wrong"], vector["dont_know"]])
    result = blinding(guessed, np.zeros(50), range(50), vector["tools"])
    assert [result.index, *limits(result.right)] == close([vector["index"], *vector["right_share_ci"]])
    assert (result.flagged, result.dont_know) == (vector["flag"], vector["dont_know"])
    assert blinding([], [], [], 2).index is None


def test_guessing_at_random_among_four_tools_has_an_index_of_zero():
    assert blinding(np.arange(40) % 4, np.zeros(40), range(40), tools=4).index == 0
