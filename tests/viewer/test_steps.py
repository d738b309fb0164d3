"""A tag or a citation on a step: from the reviewer to leads, exports and the report."""

import io
import json

import pytest
from python_calamine import CalamineWorkbook

from evaluations.blinding import exposures
from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Exposure, Item, Output
from evaluations.references.freeze import freeze_to_folder
from evaluations.reports.layout import as_html, as_text, as_workbook
from evaluations.reports.report import read_report
from evaluations.reports.row_index import StoredRowIndex
from evaluations.reports.snapshots import take_snapshot
from tests.conversations.providers import data_url, png
from tests.viewer.support import answers, run, said, study_of

pytestmark = pytest.mark.django_db

COUNTS = ("steps", "tagged", "confirmed", "unconfirmed", "dismissed", "outputs")


def review(person, *tags, cited=()):
    sheet = person.next()
    given = [each for output in sheet["outputs"] for each in answers(output, *tags, cited=cited)]
    assert person.send("lock", sheet, *given).status_code == 200


def counts(entries, key):
    return {each[key] or each["role"]: tuple(each[name] for name in COUNTS) for each in entries}


@pytest.fixture
def team(make_team):
    """Two tools gave the same run, and two reviewers pointed at its steps."""
    rules = {"primary": "correct", "gates": [{"tag": "privacy", "severity": "major"}]}
    contents = study_of(north=run(), south=run())
    contents["questions"][0] = contents["questions"][0] | {"pass": ["yes"]}
    team = make_team(**contents, decision=rules)
    review(team.ann, ("privacy", 4), ("fact", 4), cited=[1])
    review(team.bo, ("privacy", 4), ("fact", 5))
    return team


def test_a_tag_lands_on_the_stored_step_of_every_identical_output(team):
    text = Output.objects.first().text
    spans = [mark["span"] for each in Answer.objects.all() for mark in each.marks if mark["tag"] == "privacy"]
    assert [text[start:end] for start, end in spans] == ['refund\n{"amount": 64, "ref": "K7Q2"}\n[Result]\ndone'] * 4


@pytest.mark.parametrize(("question", "cited"), [("correct", [1]), ("errors", [])])
def test_a_lead_sees_the_steps_side_by_side_without_names(team, question, cited):
    item = Item.objects.filter(question__key=question).first()
    reply = team.lee.api("GET", f"items/{item.uid}")
    pointed, text = reply.json()["pointed_at"], reply.json()["subject"]["output"]
    assert pointed["reviewers"] == ["Reviewer 1", "Reviewer 2"]
    rows = {row["step"]["number"]: row for row in pointed["steps"]}
    assert list(rows) == [*cited, 4, 5]
    assert sorted([note["tag"] for note in notes] for notes in rows[4]["notes"]) == [["fact", "privacy"], ["privacy"]]
    assert text[slice(*rows[4]["notes"][0][0]["span"])].startswith("refund")
    assert not any(word in reply.content.decode() for word in ('"ann"', "north", "south", "ChatGPT"))
    assert Exposure.objects.filter(kind="answers", item=item).count() == 1


def test_tags_open_from_the_case_but_take_no_ruling(team):
    item = Item.objects.filter(question__key="errors").first()
    assert team.lee.rule({"id": item.uid}, action="keep").status_code == 409
    team.lee.api("GET", f"items/{item.uid}")
    assert f"/{item.uid}/" in team.lee.pages.get(f"/cases/{item.case.uid}/").text


def test_exports_and_sets_name_the_step_and_import_again(team, tmp_path):
    export_folder(team.study, tmp_path / "out", Format.JSONL)
    freeze_to_folder(team.study, tmp_path / "set")
    for path in ("out/labels.jsonl", "set/answers.jsonl"):
        rows = list(map(json.loads, (tmp_path / path).read_text().splitlines()))
        marks = {(mark["tag"], mark["step"], mark["function"]) for row in rows for mark in row["marks"]}
        assert marks == {("privacy", 4, "refund"), ("fact", 4, "refund"), ("fact", 5, None)}
        assert {(each["step"], each["function"]) for row in rows for each in row["quotes"]} == {(1, "find_booking")}
    again = import_folder(tmp_path / "out", slug="again", accept_masking=True).study
    assert take_snapshot(again).report["steps"] == take_snapshot(team.study).report["steps"]


def test_the_report_counts_each_step_once_with_its_support(team):
    snapshot = take_snapshot(team.study)
    north, south = snapshot.report["steps"]
    assert (north["tool"], south["tool"], north["reviewed"], north["unplaced"]) == ("north", "south", 1, 0)
    assert counts(north["functions"], "function") == {
        "assistant": (2, 1, 0, 1, 0, 1),
        "refund": (1, 1, 0, 1, 0, 1),
        "user": (1, 0, 0, 0, 0, 0),
        "find_booking": (1, 0, 0, 0, 0, 0),
    }
    assert counts(north["numbers"], "step") == {4: (1, 1, 0, 1, 0, 1), 5: (1, 1, 0, 1, 0, 1)}
    refund = south["functions"][1]
    assert refund["by_tag"] == {"fact": 1, "privacy": 1}
    index = StoredRowIndex(bytes(snapshot.ledger))
    [row] = index.select([(refund["rows"].split("=")[0], "refund()")])
    assert Item.objects.get(pk=index.item_ids[row]).output.tool == "south"

    report = read_report(snapshot.text)
    assert "  refund: tagged in 1 of 1 call (0 confirmed, 1 unconfirmed, 0 dismissed)" in as_text(report)
    html = as_html(report)
    assert "<code>refund</code>" in html
    assert 'aria-label="Step 4 · refund"' in html
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(as_workbook(report))).get_sheet_by_name("Errors by function")
    assert ["errors", "north", "refund", "assistant", 1, 1, 0, 1, 0, 1] in [row[:10] for row in sheet.to_python()]


def test_a_leads_check_confirms_only_the_steps_with_that_tag(team):
    [flag] = team.lee.api("GET", "{study}/decision/tags").json()["results"]
    assert team.lee.api("POST", f"{{study}}/decision/tags/{flag['id']}", {"confirmed": True}).status_code < 300
    assert counts(take_snapshot(team.study).report["steps"][0]["numbers"], "step") == {
        4: (1, 1, 1, 0, 0, 1),
        5: (1, 1, 0, 1, 0, 1),
    }


def test_unreviewed_and_excluded_outputs_give_no_support(make_team):
    contents = study_of(north=run())
    contents["cases"] = [{"case": f"c{n}", "prompt": f"Cancel {n}."} for n in range(4)]
    contents["outputs"] = [{"case": f"c{n}", "tool": "north", "messages": run()} for n in range(4)]
    team = make_team(**contents)
    review(team.ann, ("fact", 4))
    excluded = Answer.objects.first().item.case
    review(team.ann, ("fact", 1), ("privacy", 0))
    review(team.ann)
    assert team.lee.api("PUT", f"cases/{excluded.uid}/exclusion", {"reason": "A copy."}).status_code < 300
    [north] = take_snapshot(team.study).report["steps"]
    assert (north["reviewed"], north["unplaced"]) == (2, 1)
    assert [counts(north["functions"], "function")[name][:2] for name in ("find_booking", "refund")] == [(2, 1), (2, 0)]


def test_a_picture_takes_a_tag_and_is_inside_the_reports_file(make_team):
    picture = [{"type": "image_url", "image_url": {"url": data_url(png("red"))}}]
    contents = study_of(north=said("assistant", picture))
    contents["questions"][0] = contents["questions"][0] | {"pass": ["yes"]}
    team = make_team(**contents, reviewers=1)
    review(team.ann, ("fact", 1))
    exposures.unblind(team.ada.member)
    report = read_report(take_snapshot(team.study).text)
    assert [(each.step, each.tagged) for each in report.steps[0].numbers] == [(1, 1)]
    assert 'src="data:image/png;base64,' in as_html(report)
