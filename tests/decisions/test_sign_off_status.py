"""A signed decision stays listed, and says when its tool no longer passes."""

import pytest

from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from tests.cast import write_study
from tests.decisions.support import comparison, report_of
from tests.jobs.running import run_due

TAB, DECISIONS = "/s/study/decision/", "{study}/decisions"
STUDY = comparison({"north": [4] * 40, "south": [1] * 40}, decision={"threshold": 2.5})


@pytest.fixture
def team(make_team):
    team = make_team(**STUDY)
    exposures.unblind(team.ada.member)
    body = {"tool": "north", "owner": "Team north", "scope": "Use north", "review_on": "2099-01-01"}
    signed = team.ada.api("POST", DECISIONS, body | {"report": report_of(team.study)["number"]}).json()
    assert (signed["result"], signed["changed"]) == ("passes", None)
    return team


def raise_the_bar(team):
    team.ada.api("PUT", "{study}/decision/rules", {"threshold": 4.9})


def test_it_says_when_its_tool_no_longer_passes(team):
    record = team.ada.api("GET", DECISIONS + "/1.html").getvalue()
    assert "When it was signed" not in team.ada.pages.get(TAB).text
    raise_the_bar(team)
    assert team.ada.api("GET", DECISIONS).json()["up_to_date"] is False
    assert "has yet to be checked" in team.ada.pages.get(TAB).text
    run_due()
    listed = team.ada.api("GET", DECISIONS).json()
    [line] = listed["results"]
    assert (listed["up_to_date"], line["result"]) == (True, "passes")
    assert line["changed"] == {"report": 2, "result": "fails", "no_longer_passes": True}
    for address in (TAB, "/"):
        assert "no longer passes" in team.ada.pages.get(address).text
        assert "no longer passes" not in team.lee.pages.get(address).text
    assert team.ada.api("GET", DECISIONS + "/1.html").getvalue() == record


def test_it_stays_listed_without_its_new_result_while_the_admin_is_blind_again(team, tmp_path):
    raise_the_bar(team)
    report_of(team.study)
    import_folder(write_study(tmp_path, **STUDY | {"cases": 41}))
    for person in (team.ada, team.lee):
        tab, rules = person.pages.get(TAB).text, person.api("GET", "{study}/decision/rules")
        assert ("Signed decision 1" in tab, "Decision 1</a>" in tab) == (True, person is team.ada)
        assert [each["number"] for each in rules.json()["signed"]] == [1]
        texts = (tab, rules.text, person.pages.get("/").text)
        assert ["north" in text for text in texts] == [person is team.ada, False, False]
        assert not any("no longer passes" in text for text in texts)


def test_it_stays_listed_when_no_question_scores_tools_any_more(team):
    team.ada.api("DELETE", "{study}/questions/quality")
    report_of(team.study)
    assert TAB in team.ada.pages.get("/s/study/").text
    assert "In report 2 it lacks evidence" in team.ada.pages.get(TAB).text
