from itertools import combinations

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from evaluations.stats.bias import blinding, implied_votes, length_bias, position_bias
from evaluations.stats.codes import NONE
from evaluations.stats.preferences import bradley_terry
from evaluations.stats.table import Evidence, Table
from evaluations.stats.winner import decide_winner, holm, more_families, more_for_final_look
from tests.stats.boards import outcome_of, rated, voted
from tests.stats.support import close, limits, seeded


def test_paired_vector(vectors):
    vector = vectors["item3_paired"]
    passes = np.array(list(vector["passes_out_of_3_runs"].values()))
    outcome = outcome_of(rated(passes[..., None] > np.arange(3), vector["cluster_of_case"]))
    for pair in outcome.pairs:
        expected, difference = vector["pairs"][f"{pair.first}-{pair.second}"], pair.difference
        found = [difference.families, difference.value, pair.variance, *limits(difference), pair.p, pair.p_holm]
        keys = (expected["G"], expected["difference"], expected["v_jackknife"], *expected["ci"])
        assert found == close([*keys, expected["p"], expected["p_holm"]])
        assert pair.winner == expected["winner"]
    assert (outcome.winner, outcome.failed, outcome.unwon) == (None, "not_significant", outcome.pairs[:1])
    assert outcome.reason.startswith("No winner: the gap between A and B")
    plan = (outcome, outcome.unwon[0], vector["planning"]["gap"])
    assert more_families(*plan) > more_for_final_look(*plan) == vector["planning"]["more"]
    assert more_families(outcome, outcome.unwon[0], 0.01) is None


def test_rule_cases_hold_for_scores_and_for_votes(vectors):
    for case in vectors["item3_paired"]["rule_cases"]:
        wins = np.arange(case["cases"]) < case["A_wins"]
        for board in (rated([wins, wins * 0]), voted([(1, 0, -int(win)) for win in wins])):
            outcome = outcome_of(board)
            assert (outcome.pairs[0].p, outcome.winner) == (close(case["p"]), case["winner"])


def test_three_cases_never_win_however_many_runs():
    outcome = outcome_of(rated([np.ones((3, 500)), np.zeros((3, 500))]))
    assert (outcome.winner, outcome.failed) == (None, "too_few_families")
    assert more_families(outcome, outcome.unwon[0], 0.2) is None


@pytest.mark.parametrize(("lead", "winner"), [(1, None), (-1, None), (2, "A"), (-2, "B")])
def test_a_one_point_lead_never_wins_however_many_cases(lead, winner):
    scores = np.full(20_000, 50)
    assert outcome_of(rated([(scores + lead) / 100, scores / 100])).winner == winner


def test_a_lead_must_survive_the_worst_resolution_of_pending_items():
    scores = np.array([[1, np.nan] * 15, [0, np.nan] * 15])
    board = rated(scores)
    outcome, first = outcome_of(board), board.of_tool(0)
    assert (outcome.winner, outcome.failed) == (None, "pending")
    assert (first.known().value.mean(), first.lowest.mean(), first.highest.mean()) == (1, 0.5, 1)
    assert outcome_of(rated(scores[:, ::2])).winner == "A"
    assert outcome_of(rated(scores[::-1])).failed == "pending"


def test_the_worst_resolution_is_corrected_for_the_number_of_pairs_too():
    lead = Evidence.of(Table.of(np.arange(20), np.ones(20), np.full(20, 0.18), np.ones(20)))
    assert decide_winner({("A", "B"): lead}).winner == "A"
    assert decide_winner(dict.fromkeys(combinations("ABC", 2), lead)).failed == "pending"


def test_pending_ratings_count_at_their_mean_and_are_bounded_by_the_ratings_given():
    scores = np.array([[0.7] * 40, [0.3] * 40])
    narrow, wide = (rated(scores, lowest=scores - by, highest=scores + by) for by in (0.05, 0.25))
    assert (outcome_of(narrow).winner, outcome_of(wide).failed) == ("A", "pending")
    assert wide.of_tool(0).scores.mean(axis=1).tolist() == close([0.7, 0.45, 0.95])


def test_a_pending_vote_is_bounded_from_each_tools_side():
    board = voted([(1, 0, -1), (1, 0, np.nan)] * 12)
    assert [board.of_tool(tool).scores[1:].mean(axis=1).tolist() for tool in (0, 1)] == [[0.5, 1], [0, 0.5]]
    assert outcome_of(board).failed == "pending"


def test_runs_are_averaged_within_a_case_and_only_shared_cases_are_compared():
    absent = -1
    board = rated([[[0, 1], [1, absent]], [[0.25, absent], [absent, absent]]])
    assert (board.of_tool(0).value.tolist(), board.of_pair(0, 1).value.tolist()) == ([0.5, 1], [0.25])
    assert board.of_tool(1).scores[1:].tolist() == [[0.25, 0], [0.25, 1]]


def test_nothing_to_compare():
    assert outcome_of(rated([[1, 0]])).failed == "too_few_tools"
    for board in (rated([[1, 0], [-1, -1]]), voted([], tools=2)):
        assert (outcome_of(board).failed, len(board.of_tool(1).known())) == ("no_shared_cases", 0)


def test_a_circle_of_wins_has_no_winner():
    outcome = outcome_of(voted([(0, 1, 1), (1, 2, 1), (2, 0, 1)] * 20))
    assert [pair.winner for pair in outcome.pairs] == ["A", "C", "B"]
    assert "no tool beats every other" in outcome.reason


@seeded
def test_holm_matches_statsmodels(rng):
    p_values = rng.random(rng.integers(1, 8)).round(1) ** 3
    assert holm(p_values) == close(multipletests(p_values, method="holm")[1].tolist())


def test_bradley_terry(vectors):
    vector = vectors["item3_paired"]["bradley_terry"]
    results = [
        ("ABC".index(first), "ABC".index(second), np.repeat([1, 0, 0.5], counts))
        for first, second, *counts in vector["rows"]
    ]
    assert bradley_terry(results, "ABC") == close(vector["centred_log_strength"])


def test_bradley_terry_orders_unbeaten_tools_and_refuses_unlinked_ones():
    strengths = bradley_terry([(2, 1, np.ones(5000)), (1, 0, np.ones(5000))], "ABC")
    assert list(strengths.items()) == [("C", close(np.log(10_001))), ("B", close(0)), ("A", close(-np.log(10_001)))]
    assert bradley_terry([(0, 1, np.ones(1)), (2, 3, np.full(1, 0.5))], "ABCD") is None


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
