"""The audit's figures on studies that are small enough to work out by hand."""

import pytest

from tests.cast import label
from tests.scoring.support import audit, judged, verdict


def reviewed(count):
    """Reviewers pass the even outputs, and `strict` every fourth."""
    labels = [label(f"c{n}", "pat", ("yes", "no")[n % 2], question="correct", tool="bot") for n in range(count)]
    return judged(count, labels=labels)


def failures(count, tool="bot"):
    return [{"case": f"c{n}", "tool": tool, "run": 2, "error": "Timed out"} for n in range(count)]


def test_the_confusion_is_by_the_reviewers_verdict_and_then_the_scorers(make_study):
    strict, _ = audit(make_study(**reviewed(8)))["scorers"]
    assert strict["confusion"] == {"fail": {"fail": 4, "pass": 0}, "pass": {"fail": 2, "pass": 2}}


def test_the_audit_counts_families_and_not_outputs(make_study):
    contents = reviewed(8)
    contents["cases"] = [case | {"family": f"f{n // 4}"} for n, case in enumerate(contents["cases"])]
    section = audit(make_study(**contents))
    strict, _ = section["scorers"]
    rates = section["pass_rate"], section["tools"]["bot"]["pass_rate"], strict["agreement"], strict["tools"]["bot"]
    assert [(rate["n"], rate["families"]) for rate in rates] == [(8, 2)] * 4


def test_a_failed_run_fails_for_a_scorer_as_it_does_for_reviewers(make_study):
    contents = reviewed(8)
    contents["outputs"] += failures(2)
    section = audit(make_study(**contents))
    rates = [section["tools"]["bot"]["pass_rate"], *(each["tools"]["bot"] for each in section["scorers"])]
    assert [rate["value"] for rate in rates] == pytest.approx([4 / 10, 2 / 10, 4 / 10])


@pytest.mark.parametrize(("failed", "expected"), [(0, 1 / 2), (2, 1 / 2 * 8 / 10)])
def test_outputs_without_a_verdict_neither_fail_nor_add_weight_to_failed_runs(make_study, failed, expected):
    """The scorer has judged two of the eight outputs, and passed one."""
    contents = reviewed(8) | {"predictions": [verdict(0, "slow", True), verdict(1, "slow", False)]}
    contents["outputs"] += failures(failed)
    [slow] = audit(make_study(**contents))["scorers"]
    assert (slow["tools"]["bot"]["value"], slow["no_verdict"]["count"]) == (pytest.approx(expected), 6)


def test_a_tool_that_a_scorer_has_not_judged_is_not_ranked_by_its_failed_runs(make_study):
    contents = reviewed(8)
    contents["outputs"] += [{"case": f"c{n}", "tool": "new", "text": f"New {n}"} for n in range(8)] + failures(1, "new")
    contents["labels"] += [label(f"c{n}", "pat", "yes", question="correct", tool="new") for n in range(8)]
    strict, _ = audit(make_study(**contents))["scorers"]
    assert (strict["tools"]["new"]["value"], strict["reversals"]) == (None, [])
