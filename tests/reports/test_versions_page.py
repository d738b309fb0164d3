"""What the first page tells a release's owner."""

from evaluations.reports import layout
from evaluations.reports.summary.page import summarize
from tests.cast import BEST, QUALITY
from tests.decisions.support import comparison
from tests.decisions.test_baseline import DROP, later
from tests.grid.support import vote
from tests.reports.test_first_page import first_page, in_order, report_on


def test_it_leads_with_the_newest_version_and_where_it_got_worse(make_study):
    ratings = {"one": [2] * 24, "two": [5] * 24, "after": [5] * 12 + [2] * 12}
    tools, rules = later("two", "after", against="one"), DROP | {"baseline": "one"}
    contents = comparison(ratings, QUALITY | {"better": "lower"}, decision=rules, tools=tools)
    contents["cases"] = [
        {"case": f"c{n}", "prompt": f"Ask {n}", "topic": ["fees", "hours"][n // 12]} for n in range(24)
    ]
    report = report_on(make_study(**contents))
    for said in (first_page(report), layout.as_text(report)):
        assert in_order(
            said,
            "after is worse than the baseline one",
            "3.50 against 2.00; 12 of 24 cases regressed and 0 improved; it fails the decision rules",
            "after regressed on 12 cases",
            "It fell most where topic is fees: 5.00 against 2.00.",
        )
    page = summarize(report)
    assert [line.name for line in page.chart.lines] == ["one", "two", "after"]
    assert (page.points[0].example.count, page.points[0].example.text[-2:]) == (12, ".2")
    assert {point.tool for point in page.points} == {"after"}


def test_a_share_of_votes_is_charted_against_the_baseline_alone(make_study):
    contents = comparison({name: [()] * 4 for name in ("v1", "v2", "v3")}, BEST, decision=DROP, tools=later("v3"))
    contents["labels"] = [
        vote(f"c{n}", "x", tool, "v1", "win" if n < won else "loss")
        for tool, won in (("v2", 3), ("v3", 1))
        for n in range(4)
    ]
    report = report_on(make_study(**contents))
    assert [line.estimate.value for line in summarize(report).chart.lines] == [0.5, 0.75, 0.25]
    assert "v3 is not shown to be better or worse than the baseline v1" in first_page(report)


def test_a_version_that_nobody_has_reviewed_has_no_score(make_study):
    report = report_on(make_study(**comparison({"v1": [4] * 3, "v2": [()] * 3}, decision=DROP, tools=later("v2"))))
    assert in_order(first_page(report), "v2 has no score against the baseline v1", "No score yet", "Not known 3")
