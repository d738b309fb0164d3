import html
import io
import re

import pytest
from python_calamine import CalamineWorkbook

from evaluations.blinding import exposures
from evaluations.models import Event, Item
from evaluations.schemes.protocol import Protocol
from evaluations.studies.lifecycle import create_study
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, D, N, Person, Team, label, prediction
from tests.jobs.running import run_due

MARKUP = "<script>alert(1)</script>"


def report_page(team):
    exposures.unblind(team.ada.member)
    team.ada.pages.get("/s/study/report/")
    run_due()
    return team.ada.pages.get("/s/study/report/")


@pytest.fixture
def team(make_team):
    said = {"c0": ["documented"] * 2, "c1": ["not_located"] * 2, "c2": ["documented", "not_located"], "c3": []}
    return make_team(
        cases=[{"case": case, "text": f"Text of {case}", "split": "ab"[case > "c1"]} for case in said],
        labels=[label(case, who, one) for case, both in said.items() for who, one in zip("xy", both, strict=False)],
        predictions=[prediction(case, "not_located", model=MARKUP, rationale="Nothing seen") for case in said],
    )


def test_everything_needs_an_unblinded_admin(team):
    report_page(team)
    row = f"reports/1/rows/{Item.objects.first().uid}"
    blind_admin = Person(team.study, "abe", "admin")
    for person in (team.ann, team.lee, blind_admin):
        for path in ("report/", "reports/", "reports/1/", "reports/1.json", "cases/?report=1"):
            assert person.pages.get(f"/s/study/{path}").status_code == 403
        for path in ("report", "reports", "reports/1", "reports/1.json", "reports/1/rows", row, "results?report=1"):
            assert person.api("GET", "{study}/" + path).status_code == 403


def test_a_job_computes_it_and_the_page_then_moves_to_it(team):
    exposures.unblind(team.ada.member)
    assert team.ada.api("GET", "{study}/report").status_code == 202
    [poll] = re.findall(r'hx-get="([^"]+)"', team.ada.pages.get("/s/study/report/").text)
    assert team.ada.pages.get(poll).status_code == 204
    run_due()
    assert team.ada.pages.get(poll)["HX-Redirect"] == "/s/study/reports/1/"
    reply = team.ada.api("GET", "{study}/report").json()
    assert (reply["fresh"], reply["number"], reply["status"]["agreed"]) == (True, 1, 2)


def test_each_count_opens_that_many_rows(team):
    links = re.findall(r'<a class="opens" href="([^"]+)">(\d+)(?:</a>| rows?,| items?<)', report_page(team).text)
    assert len(links) > 15
    for address, count in links:
        rows = team.ada.pages.get(html.unescape(address)).context["page"].rows
        assert sum(len(cell.lines) for row in rows for cell in row.cells) == int(count), address


def test_rows_stay_as_they_were_and_lead_to_the_document(team):
    report_page(team)
    team.lee.rule(team.lee.pending()[0], label="not_located")
    [line] = team.ada.api("GET", "{study}/reports/1/rows?status=pending").json()["results"]
    assert (line["case"], line["reference"]) == ("c2", None)
    page = team.ada.pages.get(f"/s/study/cases/?report=1&counted=status%3Dpending&open={line['id']}")
    assert [line.words for row in page.context["page"].rows for line in row.cells[0].lines] == ["Pending"]
    assert all(words in page.text for words in ("has moved on", "Text of c2", "Nothing seen", "After this report"))
    report_page(team)
    assert [each["number"] for each in team.ada.api("GET", "{study}/reports").json()["results"]] == [2, 1]
    assert team.ada.api("GET", "{study}/reports/1").json()["status"]["pending"] == 1
    assert "Report 2" in team.ada.pages.get("/s/study/reports/").text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("report/?reference=v9", 400),
        ("reports/7/", 404),
        ("reports/1.exe", 404),
        ("reports/1/?question=other", 404),
        ("cases/?report=1&counted=nothing%3D1", 404),
        ("cases/?report=1&counted=status%3Dnone", 200),
    ],
)
def test_odd_addresses_get_a_clear_reply(team, path, status):
    report_page(team)
    assert team.ada.pages.get(f"/s/study/{path}").status_code == status


def test_downloads_are_whole_and_logged(team):
    assert MARKUP not in report_page(team).text
    files = {kind: team.ada.pages.get(f"/s/study/reports/1.{kind}").getvalue() for kind in ("html", "json", "xlsx")}
    assert b"<svg" in files["html"]
    assert not re.search(rb"<script|<link|href=|src=|url\(", files["html"])
    scores = CalamineWorkbook.from_filelike(io.BytesIO(files["xlsx"])).get_sheet_by_name("Scores").to_python()
    assert scores[1][:6] == ["audited", MARKUP, "1", "unknown", "accuracy", 0.5]
    assert [event.detail["format"] for event in Event.objects.filter(action="report.downloaded")] == list(files)


@pytest.mark.parametrize(
    ("answers", "headline"),
    [
        ([], "Nothing has a reference label yet"),
        ([D], "Nothing has a reference label yet"),
        ([N, N], "agreement beyond chance cannot be measured"),
    ],
)
def test_an_empty_study_one_reviewer_or_one_class_gives_a_clear_page(make_team, answers, headline):
    team = make_team()
    for person, answer in zip((team.ann, team.bo), answers, strict=False):
        person.answer(answer)
    page = report_page(team).text
    assert headline in page
    assert not re.search(r"\b(nan|None)\b", page)


def test_questions_of_every_type_have_a_page(make_team):
    tags = {"key": "items", "prompt": "Faults", "type": "tags", "labels": ["items", "slow"]}
    given = {"audited": "ambiguous", "correct": "yes", "quality": 4, "items": ["items"], "why": "So.", "best": "win"}
    about = {"correct": {"tool": "a"}, "quality": {"tool": "a"}, "best": {"tool": "a", "other_tool": "b"}}
    team = make_team(
        questions=[EVIDENCE, CORRECT, QUALITY, BEST, tags, {"key": "why", "prompt": "Why?", "type": "text"}],
        outputs=[{"case": "c0", "tool": tool, "text": tool} for tool in "ab"],
        labels=[label("c0", who, one, question=q, **about.get(q, {})) for q, one in given.items() for who in "xy"],
        predictions=[prediction("c0", 5, question="quality", tool="a")],
    )
    assert report_page(team).context["report"].overall is None
    pages = {key: team.ada.pages.get(f"/s/study/reports/1/?question={key}").text for key in given}
    assert "Within 1 point" in pages["quality"]
    assert "Slow" in pages["items"]
    assert {team.ada.pages.get(f"/s/study/reports/1.{kind}").status_code for kind in ("html", "xlsx")} == {200}


def test_a_study_with_no_cases_has_an_overview_and_a_report(db):
    team = Team(create_study("study", "Nothing yet", Protocol(), []))
    assert "nothing to score" in report_page(team).text
    assert "Your progress" in team.ada.pages.get("/s/study/").text
    assert team.ada.api("GET", "{study}/report").json()["units"] == {"cases": 0, "families": 0, "items": 0}


def test_each_next_step_opens_a_page_where_an_unblinded_admin_can_take_it(make_team):
    team = make_team(
        cases=[{"case": "c0", "text": "Text", "split": "train"}],
        reference="imported",
        labels=[label("c0", "x", "not_located", stage="reference", origin="model")],
        predictions=[prediction("c0", "not_located", model="finder")],
        models={"finder": {"trained_on": ["train"]}},
    )
    steps = dict(re.findall(r'<dd><a href="([^"]+)">([^<]+) →', report_page(team).text))
    assert list(steps.values()) == ["Invite blind reviewers", "Add cases", "Split by family", "Plan a trial"]
    assert {team.ada.pages.get(address, follow=True).status_code for address in steps} == {200}
    assert "You have unblinded" in team.ada.pages.get("/s/study/review/").text
