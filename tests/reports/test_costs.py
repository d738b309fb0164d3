"""What failed runs and unknown amounts do to the cost of an accepted output."""

import pytest

from tests.decisions.support import comparison, report_of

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
