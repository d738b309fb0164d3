"""The grid beside the baseline: it counts what the report does, and never shows an older version's changes."""

import csv
import io
from urllib.parse import urlencode

import pytest

from evaluations.audits import seals
from evaluations.blinding.flags import flag_groups
from evaluations.decisions.tag_checks import NewTagCheck, check_flag
from evaluations.grid import matching
from tests.cast import BEST
from tests.decisions.support import comparison, report_of
from tests.decisions.test_baseline import UNTIDY, later, untidy
from tests.decisions.test_late_acts import exclude
from tests.grid.support import cells, keys, results, uid, unblinded, vote
from tests.jobs.running import run_due

THREE = {"v1": [3, 3, 3], "v2": [5, 3, 1], "v3": [1, 5, 3]}


def reported(team):
    admin = unblinded(team)
    return admin, report_of(team.study)


@pytest.mark.parametrize("listed", [10, 0])
def test_filters_and_the_reports_links_open_the_cases_that_it_counted(make_team, monkeypatch, listed):
    monkeypatch.setattr(matching, "MOST_CHOSEN", listed)
    ada, report = reported(make_team(**untidy()))
    for change, cases in UNTIDY.items():
        counted = report["comparison"]["baseline"]["tools"]["v2"][change]
        for view in ({"change": change}, {"report": report["number"], "counted": counted["rows"]}):
            found = results(ada, **view)
            assert [(row["key"], row["change"]) for row in found["results"]] == [(case, change) for case in cases]
            assert found["count"] == counted["count"]
    assert keys(ada, change=["improved", "regressed"], words="c7") == ["c7"]
    assert cells(ada, "c3", change="regressed") == {"v1": [("4", "Agreed")], "v2": [("Failed to run", "")]}


def test_a_version_stands_beside_the_baseline_in_the_page_the_file_and_the_records(make_team):
    ada, _ = reported(make_team(**comparison(THREE, decision={"baseline": "v1"}, tools=later("v3"))))
    assert (keys(ada, change="regressed"), keys(ada, change="regressed", version="V2")) == (["c0"], ["c2"])
    [row] = results(ada, change="regressed")["results"]
    assert row["record"] == {
        **{"case": "c0", "excerpt": row["excerpt"], "excluded": None},
        **{"change": "regressed", "change.v2": "improved", "change.v3": "regressed"},
        **{"v1": 3, "v1.status": "single", "v3": 1, "v3.status": "single"},
    }
    assert [row["record"]["change"] for row in results(ada)["results"]] == ["regressed", "improved", "unchanged"]
    file = ada.pages.get("/s/study/results.csv?change=regressed").getvalue().decode("utf-8-sig")
    [line] = csv.DictReader(io.StringIO(file))
    assert (line["Change (v3 against v1)"], any("v2" in heading for heading in line)) == ("regressed", False)
    page = ada.pages.get(f"/s/study/cases/?change=regressed&open={uid('c0')}").text
    assert ["1 regressed" in page, "Reply 0.0" in page, "Reply 0.2" in page, "Reply 0.1" in page] == [1, 1, 1, 0]
    assert [ada.api("GET", f"{{study}}/results?version={name}").status_code for name in ("v1", "v9")] == [400, 400]


def test_a_preference_changes_by_its_votes_and_a_failure_needs_none(make_team):
    contents = comparison({"v1": [()] * 3, "v2": [(), (), None]}, BEST, decision={"baseline": "v1"})
    contents["labels"] = [vote("c0", "x", "v2", "v1", "win"), vote("c1", "x", "v1", "v2", "win")]
    ada, report = reported(make_team(**contents))
    rows = report["comparison"]["baseline"]["tools"]["v2"]["regressed"]["rows"]
    assert keys(ada, change="regressed") == keys(ada, report=report["number"], counted=rows) == ["c1", "c2"]
    assert keys(ada, change="improved") == ["c0"]


@pytest.mark.slow
def test_a_new_error_opens_on_the_question_that_has_its_tag(make_team):
    rules, tags = {"baseline": "v1", "gates": [{"tag": "privacy"}]}, {(1, "v2"): [{"tag": "privacy"}]}
    team = make_team(**comparison({"v1": [4] * 2, "v2": [4] * 2}, tags=tags, decision=rules))
    check_flag(team.lee.member, flag_groups(team.study)[0].id, NewTagCheck(confirmed=True))
    ada, _ = reported(team)
    assert keys(ada, new_error=1) == ["c1"]
    assert cells(ada, "c1", new_error=1)["v2"] == [("Privacy", "Confirmed by a lead")]


@pytest.mark.slow
def test_changes_wait_for_a_report_and_say_when_it_is_out_of_date(make_team):
    team = make_team(**untidy())
    ada, address = unblinded(team), "?" + urlencode({"change": "regressed"})

    def poll():
        return ada.pages.get(f"/s/study/cases/{address}&polling=1", headers={"HX-Request": "true"})

    assert ada.api("GET", f"{{study}}/results{address}").status_code == 202
    assert ada.api("GET", f"{{study}}/results.csv{address}").status_code == 409
    assert ("One moment" in ada.pages.get(f"/s/study/cases/{address}").text, poll().status_code) == (True, 204)
    run_due()
    assert (poll()["HX-Refresh"], results(ada)["fresh"]) == ("true", True)
    exclude(team, ada, 1)
    assert results(ada)["fresh"] is False
    assert b"as of report 1" in ada.pages.get("/s/study/results.csv").getvalue()
    run_due()
    assert keys(ada, change="regressed") == ["c3", "c7"]


@pytest.mark.slow
def test_a_report_from_before_a_seal_or_another_baseline_is_not_used(make_team):
    contents = comparison(THREE, decision={"baseline": "v1"})
    contents["cases"] = [{"case": f"c{n}", "prompt": f"Ask {n}", "split": ["test", "dev"][n > 0]} for n in range(3)]
    ada, _ = reported(make_team(**contents))

    def changes():
        return [row["change"] for row in results(ada, version="v3")["results"]]

    seals.seal(ada.member, "test")
    assert changes() == [None] * 3
    run_due()
    assert changes() == [None, "improved", "unchanged"]
    ada.api("PUT", "{study}/decision/rules", {"baseline": "v2"})
    assert changes() == [None] * 3
    run_due()
    assert changes() == [None, "improved", "improved"]


def test_without_a_baseline_no_report_is_asked_for(make_team):
    ada = unblinded(make_team(**comparison(THREE)))
    assert (results(ada)["fresh"], "change" in results(ada)["results"][0]["record"]) == (True, False)
    assert "no baseline" in ada.api("GET", "{study}/results?change=regressed").text
