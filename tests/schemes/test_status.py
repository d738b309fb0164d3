from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.schemes.questions import read_scheme
from evaluations.schemes.status import Decision, ItemStatus, Opinion, compute_status
from tests.cast import BEST, CORRECT, QUALITY

CHOICE, SCALE = read_scheme(CORRECT), read_scheme(QUALITY)
EARLY, THEN, LATE = (datetime(2026, 1, day, tzinfo=UTC) for day in (1, 2, 3))
RULED, KEPT, ASKED = (Decision(*each, "human", THEN) for each in (("rule", "yes"), ("keep", ""), ("ask", "")))


def said(*labels, at=EARLY):
    return [Opinion(label, "human", at) for label in labels]


@pytest.mark.parametrize(
    ("scheme", "wanted", "labels", "status", "label"),
    [
        (CHOICE, 2, [], "open", ""),
        (CHOICE, 2, ["yes"], "open", ""),
        (CHOICE, 3, ["yes", "yes"], "open", ""),
        (CHOICE, 1, ["yes"], "single", "yes"),
        (CHOICE, 1, ["yes", "yes"], "agreed", "yes"),
        (CHOICE, 3, ["yes", "no"], "pending", ""),
        (CHOICE, 3, ["yes", "yes", "no"], "pending", ""),
        (CHOICE, 2, ["abstain"], "pending", ""),
        (CHOICE, 2, ["unreadable", "unreadable"], "pending", ""),
        (SCALE, 2, ["3", "4"], "agreed", "3.5"),
        (SCALE, 2, ["2", "4"], "pending", ""),
        (SCALE, 2, ["3", "abstain"], "pending", ""),
        (SCALE, 2, ["2", "3.1"], "pending", ""),
        (read_scheme({**QUALITY, "min": 0, "tolerance": 0.3}), 2, ["0.1", "0.4"], "agreed", "0.25"),
        (read_scheme(BEST), 2, ["win", "loss"], "", ""),
    ],
)
def test_the_first_row_that_fits_decides(scheme, wanted, labels, status, label):
    result = compute_status(scheme, wanted, said(*labels), [])
    assert (result.status, result.label) == (status, label)


@pytest.mark.parametrize(
    ("opinions", "decisions", "status", "queue"),
    [
        (said("yes", "no"), [], "pending", "dispute"),
        (said("yes", "no"), [RULED], "adjudicated", ""),
        (said("yes", "no"), [KEPT], "pending", "kept"),
        (said("yes", "no"), [RULED, KEPT], "pending", "kept"),
        (said("yes", "yes"), [KEPT], "pending", "kept"),
        (said("yes", "no"), [ASKED], "pending", "asked"),
        (said("yes", "no"), [RULED, ASKED], "adjudicated", "asked"),
        (said("yes", "yes") + said("yes", at=LATE), [ASKED], "agreed", "challenge"),
        (said("yes", "no") + said("yes", at=LATE), [ASKED], "pending", "dispute"),
        (said("yes", "no") + said("yes", at=LATE), [KEPT], "pending", "dispute"),
        (said("yes", "no") + said("yes", at=LATE), [RULED], "adjudicated", ""),
        (said("yes", "no") + said("no", at=LATE), [RULED], "adjudicated", "challenge"),
        ([*said("yes"), Opinion("yes", "human", EARLY, "no", EARLY)], [], "agreed", "challenge"),
        ([*said("yes"), Opinion("yes", "human", EARLY, "abstain", EARLY)], [], "agreed", ""),
        ([*said("yes"), Opinion("yes", "human", EARLY, "no", EARLY)], [RULED], "adjudicated", ""),
        ([*said("yes"), Opinion("yes", "human", EARLY, "no", LATE)], [RULED], "adjudicated", "challenge"),
    ],
)
def test_what_needs_a_lead(opinions, decisions, status, queue):
    result = compute_status(CHOICE, 2, opinions, decisions)
    assert (result.status, result.queue) == (status, queue)


@pytest.mark.parametrize(("revised", "queue"), [("4", ""), ("5", "challenge")])
def test_a_revision_challenges_a_scale_only_beyond_its_tolerance(revised, queue):
    assert compute_status(SCALE, 1, [Opinion("3", "human", EARLY, revised, LATE)], []).queue == queue


def test_a_label_keeps_its_origin():
    opinions = [Opinion("no", "human", EARLY), Opinion("no", "model", EARLY)]
    assert compute_status(CHOICE, 2, opinions, []) == ItemStatus("agreed", "no", "mixed")
    assert compute_status(CHOICE, 1, opinions[1:], []) == ItemStatus("single", "no", "model")
    assert compute_status(CHOICE, 2, opinions, [RULED._replace(origin="rule")]) == ItemStatus(
        "adjudicated", "yes", "rule"
    )


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from(["yes", "no", "abstain"]), max_size=5), st.integers(1, 4), st.sampled_from(["yes", "no"])
)
def test_no_label_without_enough_answers_that_all_give_it_whatever_was_revised(labels, wanted, revised):
    result = compute_status(CHOICE, wanted, [Opinion(label, "human", EARLY, revised, LATE) for label in labels], [])
    unanimous = len(labels) >= wanted and set(labels) in ({"yes"}, {"no"})
    assert result.label == (labels[0] if unanimous else "")
