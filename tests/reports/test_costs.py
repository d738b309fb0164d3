"""What failed runs and unknown amounts do to the cost of an accepted output."""

import pytest

from evaluations.reports.sections.tools.figures import ToolFacts
from evaluations.reports.sections.tools.findings import cost_caveat
from tests.decisions.support import ERRORS, comparison, rated, report_of

REWORK = {"key": "rework", "prompt": "Rework", "type": "rework"}
COSTS = {"hourly_rate": 60, "minor_edit_minutes": 2, "rewrite_minutes": 10}


def north(make_study, contents):
    return report_of(make_study(**contents))["comparison"]["tools"]["north"]


def test_a_failed_run_is_rewritten_but_neither_reviewed_nor_taken_to_be_free(make_study):
    """A minute costs 1. Three of the four runs have a price of 0.5 and take a minute to review."""
    contents = comparison({"north": ["usable", "minor_edit", "rewrite", None]}, REWORK, costs=COSTS)
    contents["labels"] = [label | {"seconds": 60} for label in contents["labels"]]
    tool = north(make_study, contents)
    cost = tool["cost"]
    assert cost["parts"] == {"price": 0.5, "review": 3 / 4, "rework": (2 + 10 + 10) / 4, "one_off": None}
    assert (tool["priced"], cost["accepted"]["value"], cost["per_accepted"]) == (3, 2 / 4, 6.75 * 2)
    # The exact limits for 2 of 4 are 6.76% and 93.24%.
    assert cost["per_accepted_interval"] == pytest.approx([6.75 / 0.9324, 6.75 / 0.0676], rel=1e-3)


def test_a_tool_with_no_known_cost_is_not_free(make_study):
    contents = comparison({"north": ["usable", "usable"]}, REWORK)
    contents["outputs"] = [output | {"cost": None} for output in contents["outputs"]]
    cost = north(make_study, contents)["cost"]
    assert (cost["accepted"]["value"], cost["per_accepted"], cost["per_accepted_interval"]) == (1, None, [None, None])


def by_field(question, outputs, *said, **rest):
    """Each of `said` is a case, a field and its label, and may go on to name the reviewer."""
    labels = [rated(case, "north", label, question["key"], *who, field=field) for case, field, label, *who in said]
    return comparison({"north": outputs}, question | {"fields": ["total", "date"]}, **rest) | {"labels": labels}


def test_a_run_takes_the_rework_of_its_worst_field(make_study):
    said = [(0, "total", "usable"), (0, "date", "rewrite"), (1, "total", "usable"), (1, "date", "minor_edit")]
    cost = north(make_study, by_field(REWORK, [(), (), None], *said, costs=COSTS))["cost"]
    assert cost["rework_minutes"] == pytest.approx((10 + 2 + 10) / 3)


def test_a_run_is_not_accepted_while_a_field_is_unreviewed(make_study):
    said = [(0, "total", "usable"), (1, "total", "rewrite"), (2, "total", "usable"), (2, "date", "minor_edit")]
    cost = north(make_study, by_field(REWORK, [(), (), ()], *said, costs=COSTS))["cost"]
    assert (cost["accepted"]["count"], cost["accepted"]["n"], cost["rework_minutes"]) == (1, 2, (10 + 2) / 2)


def test_two_reviewers_of_one_field_do_not_make_up_for_another_field(make_study):
    said = [(0, "total", [], "x"), (0, "total", [], "y"), (1, "total", [], "x"), (1, "date", [], "x")]
    report = report_of(make_study(**by_field(ERRORS, [(), ()], *said)))
    assert report["questions"]["errors"]["tools"]["north"]["no_intervention"]["n"] == 1


def test_ratings_disputed_across_the_threshold_leave_the_cost_provisional(make_study):
    contents = comparison({"north": [(4, 4), (1, 5), (2, 2)]}, decision={"primary": "quality", "threshold": 3})
    assert cost_caveat(ToolFacts(**north(make_study, contents))) == "provisional: 2 of 3 runs settled"
