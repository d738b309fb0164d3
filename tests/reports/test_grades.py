"""How answers about outputs become each tool's figures."""

import pytest

from tests.cast import BEST, QUALITY, TEXT
from tests.decisions.support import comparison, rated, report_of


def tools(make_study, contents):
    return report_of(make_study(**contents))["overall"]["tools"]


def bands(found):
    return {name: [band["label"] for band in tool["distribution"] if band["count"]] for name, tool in found.items()}


def votes(ratings, *cast):
    """Each of `cast` is a case, a reviewer and north's result against south."""
    labels = [rated(case, "north", vote, "best", who, other_tool="south") for case, who, vote in cast]
    return comparison(ratings, BEST) | {"labels": labels}


@pytest.mark.parametrize(
    "contents",
    [
        comparison({"north": [5, 4], "south": [2, 3]}),
        votes({"north": [(), ()], "south": [(), ()]}, (0, "x", "win"), (1, "x", "win")),
    ],
)
def test_a_tools_interval_counts_families_and_not_cases(make_study, contents):
    cases = [{"case": f"c{n}", "text": f"{TEXT} {n}", "family": "one"} for n in range(2)]
    score = tools(make_study, contents | {"cases": cases})["north"]["score"]
    assert (score["n"], score["families"]) == (2, 1)


def test_one_tools_win_is_the_others_loss(make_study):
    found = tools(make_study, votes({"north": [()], "south": [()]}, (0, "x", "win")))
    assert bands(found) == {"north": ["win"], "south": ["loss"]}


def test_a_failed_run_weighs_the_same_however_many_voted(make_study):
    contents = votes({"north": [()], "south": [()], "west": [None]}, (0, "x", "loss"), (0, "y", "loss"))
    score = tools(make_study, contents)["north"]["score"]
    assert (score["count"], score["n"]) == (0.5, 1)


def test_an_output_that_nobody_could_rate_may_be_anywhere_on_the_scale(make_study):
    found = tools(make_study, comparison({"north": [3, "abstain"], "south": [3, 3]}))
    assert list(found["north"]["score_bounds"]) == [(3 + QUALITY["min"]) / 2, (3 + QUALITY["max"]) / 2]


def test_the_chart_counts_the_ratings_given(make_study):
    found = tools(make_study, comparison({"north": [(3, 4, 4)], "south": [(1, 5)]}))
    counts = {name: [band["count"] for band in tool["distribution"]] for name, tool in found.items()}
    assert counts == {"north": [0, 0, 1, 2, 0], "south": [1, 0, 0, 0, 1]}
