from dataclasses import replace

import numpy as np
import pytest

from evaluations.stats.betting import log_evidence
from evaluations.stats.proportions import proportion
from evaluations.stats.table import Evidence, Table
from evaluations.stats.verdicts import hold_to_rate, hold_to_threshold
from evaluations.stats.winner import decide_winner
from tests.stats.support import close

NAN = np.nan
# The final look shows this lead, and betting does not.
NARROW = [1, 0, 1, -1, 1, 0, 1, 0, 1, 0] * 2 + [1, 0]


def table(*rounds, worst=-1, family=None, **columns):
    """Each round's values, with NaN for a case that is open."""
    value = np.concatenate(rounds, dtype=float)
    columns |= {"round": np.repeat(np.arange(len(rounds)), list(map(len, rounds))), "open": np.isnan(value)}
    family = np.arange(len(value)) if family is None else family
    return Table.of(family, value, np.nan_to_num(value, nan=worst), np.nan_to_num(value, nan=1), **columns)


def outcome(*rounds, **columns):
    return decide_winner({("A", "B"): Evidence.of(table(*rounds, **columns))})


def how(found):
    [pair] = found.pairs
    return found.winner, pair.proof and pair.proof.method, pair.proof and len(pair.proof.cases)


def test_the_published_vector():
    leads = np.array([1, 0, 0.5, -0.25, 1, 1, 0, 0.75, -1, 1])
    assert np.exp(log_evidence(leads, 0.01)[-1]) == close(2.437609)


def test_a_narrow_lead_wins_only_at_the_final_look():
    assert how(outcome(NARROW)) == ("A", "final_look", 22)
    assert how(outcome([*NARROW, NAN])) == (None, None, None)


def test_a_clear_lead_wins_early_and_says_on_which_families():
    assert how(outcome([1] * 12 + [NAN] * 188)) == ("A", "betting", 10)
    assert how(outcome([-1] * 12 + [NAN] * 188)) == ("B", "betting", 10)


def test_families_count_in_the_stored_order_not_as_they_were_finished():
    assert outcome([1] * 12 + [NAN] * 188, order=-np.arange(200)).winner is None


def test_the_final_look_comes_once():
    assert how(outcome(NARROW[:12], NARROW[12:])) == (None, None, None)


def test_a_verdict_stands_until_the_added_cases_show_the_opposite():
    assert how(outcome(NARROW, [NAN] * 50)) == ("A", "final_look", 22)
    assert outcome(NARROW, [-1, 0] * 6).winner == "A"
    assert outcome(NARROW, [-1] * 12).winner is None
    assert outcome(NARROW, [-1] * 60).winner == "B"


def test_a_case_added_to_an_old_family_does_not_unseat_a_verdict():
    assert outcome([1] * 12 + [NAN], [NAN] * 12, family=np.r_[:13, :12]).winner == "A"


def test_one_huge_family_cannot_be_outvoted_by_small_ones():
    assert outcome([1] * 30 + [-1] * 100 + [NAN], family=np.r_[:30, [30] * 100, 31]).winner is None


@pytest.mark.parametrize(
    ("leads", "state"), [([0] * 60, "too_close"), ([0] * 20, "undecided"), ([0.05] * 400, "winner")]
)
def test_too_close_needs_evidence_and_a_winner_outranks_it(leads, state):
    assert outcome(leads).state == state


def test_a_closing_gives_the_final_look_on_what_was_begun():
    planned = table([*NARROW, NAN, NAN])
    assert decide_winner({("A", "B"): Evidence.of(planned, planned.where(~planned.open))}).winner == "A"


def test_a_tool_beaten_by_one_that_the_winner_beat_needs_no_more_review():
    clear, stopped = Evidence.of(table([1] * 14 + [NAN])), Evidence.of(table([NAN] * 15))
    assert decide_winner({("A", "B"): clear, ("B", "C"): clear, ("A", "C"): stopped}).winner == "A"
    assert decide_winner({("A", "B"): clear, ("B", "C"): stopped, ("A", "C"): stopped}).winner is None


@pytest.mark.parametrize(
    ("scores", "result"),
    [
        ([1] * 12, "passes"),
        ([1] * 12 + [NAN], "lacks_evidence"),
        ([1] * 30 + [NAN] * 100, "passes"),
        ([0] * 12 + [NAN] * 100, "fails"),
        ([NAN] * 100, "lacks_evidence"),
        ([1] * 9, "lacks_evidence"),
        ([0] * 9, "lacks_evidence"),
    ],
)
def test_a_threshold(scores, result):
    assert hold_to_threshold(Evidence.of(table(scores, worst=0)), 0.7, proportion).result == result


def test_the_cases_said_to_settle_a_threshold_do():
    scores = [1, 1, 1, 1, 0] * 4
    more = hold_to_threshold(Evidence.of(table(scores, worst=0)), 0.7, proportion).more_families
    grown = table(scores, (scores * more)[:more], worst=0)
    assert hold_to_threshold(Evidence.of(grown), 0.7, proportion).result == "passes"


def test_a_rate_of_a_tenth_takes_36_clean_families():
    found = [hold_to_rate(Evidence.of(table([1] * clean, worst=0)), 0.1) for clean in (35, 36)]
    assert [(each.result, each.more_families) for each in found] == [("lacks_evidence", 1), ("passes", None)]


def test_an_open_case_could_trip_a_gate_and_an_unjudged_one_counts_as_an_error():
    waiting = table([1] * 200 + [NAN] * 2, worst=0)
    assert hold_to_rate(Evidence.of(waiting), 0.1).result == "lacks_evidence"
    unjudged = Evidence.of(replace(waiting, open=waiting.open & False))
    assert [hold_to_rate(unjudged, most).result for most in (0.1, 0.03)] == ["passes", "lacks_evidence"]
    assert hold_to_rate(Evidence.of(table([1] * 36, [NAN] * 9, worst=0)), 0.1).result == "passes"


def test_too_close_lapses_when_added_cases_leave_room_for_the_gap():
    assert outcome([0] * 60, [NAN] * 200).state == "too_close"
    assert outcome([0] * 60, [-1, 1, 0, -1, 0, 0, 0, 1, -1, 0] * 20).state == "undecided"
