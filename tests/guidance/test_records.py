"""Advised answers and versions in the overview, the report, the grid, sets, exports and copies."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest

from evaluations.blinding import exposures
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.folder import import_folder
from evaluations.models import Advice, Answer, GuidanceVersion, Item, Message, Study, User
from evaluations.references.copies import zip_chunks
from evaluations.references.freeze import freeze_set
from evaluations.reports.snapshots import take_snapshot
from evaluations.studies.lifecycle import delete_study
from tests.cast import EVIDENCE, D, N, Person, label
from tests.guidance.test_asking import ask, reply_to
from tests.jobs.running import run_due


@pytest.fixture
def team(make_team):
    """Under version 1, a dispute and an agreement. Under version 2, two advised answers and two agreements."""
    team = make_team(cases=6, guidance="Plans count.")
    for second in (D, N):
        team.ann.answer(N), team.bo.answer(second)
    reply_to(team.lee, ask(team.ann, team.ann.next()), to="everyone")
    for both in (N, N, D):
        team.ann.answer(both), team.bo.answer(both)
    return team


def overview(lead):
    lead.api("GET", "{study}/overview"), run_due()
    return lead.api("GET", "{study}/overview").json()


def by_version(lead):
    [question] = overview(lead)["guidance"]
    return [(each["version"], each["items"], each["raw"]["value"]) for each in question["versions"]], question["mixed"]


def test_the_overview_has_agreement_under_each_version_for_leads_alone(team):
    assert by_version(team.lee) == ([(1, 2, 0.5), (2, 2, 1)], 0)
    assert "Version 2" in team.lee.pages.get("/s/study/").text
    assert "guidance" not in overview(team.ann)
    team.ann.next()
    team.bo.answer(N)
    team.ada.api("PATCH", "{study}/protocol", {"guidance": "Only audits count."})
    team.ann.answer(N)
    assert by_version(team.lee) == ([(1, 2, 0.5), (2, 2, 1)], 1)


def test_a_question_with_a_new_meaning_keeps_its_agreement_from_before(team):
    changed = EVIDENCE | {"prompt": "An audit was passed"}
    assert team.ada.api("PUT", "{study}/questions/audited?change=meaning", changed).status_code == 200
    team.cy.answer(N), team.ada.answer(N)
    assert by_version(team.lee) == ([(1, 2, 0.5), (2, 2, 1), (3, 1, 1)], 0)


def test_the_report_the_grid_and_a_set_mark_an_advised_answer(team):
    report = take_snapshot(team.lee.member.study).report
    assert (report["advised_answers"], report["overall"]["agreement"]["raw"]["value"]) == (2, 0.75)
    assert "advised_answers" in [each["code"] for each in report["findings"]]
    exposures.unblind(team.ada.member)
    assert team.ada.api("GET", "{study}/results").text.count("2 advised") == 1
    archive = ZipFile(BytesIO(b"".join(zip_chunks(freeze_set(team.ada.member.study, None).copy_id))))
    files = {name.rpartition("/")[2]: archive.read(name).decode() for name in archive.namelist()}
    answers, rows = ([*map(json.loads, files[f"{name}.jsonl"].splitlines())] for name in ("answers", "reference"))
    assert [each["guidance_version"] for each in answers if each["advised"]] == [2, 2]
    assert [(each["status"], "advised" in each["pending_reason"]) for each in rows if each["advised"]] == [
        ("pending", True)
    ]
    for words in ("Guidance: Plans count.", "### Version 2", "Guidance: A plan does not count."):
        assert words in files["datasheet.md"]


def stored(study):
    tables = {
        GuidanceVersion: ("number", "content", "cause", "at", "reviewer__name"),
        Message: ("case__key", "reviewer__name", "text", "reply", "replied_by__name", "waiting", "guidance_version"),
        Advice: ("case__key", "reviewer__name", "at"),
        Answer: ("item__case__key", "reviewer__name", "advised", "guidance_version", "metadata__guidance_version"),
        Item: ("case__key", "status", "queue"),
    }
    return [sorted(model.objects.filter(study=study).values_list(*names), key=str) for model, names in tables.items()]


@pytest.mark.parametrize("kind", [Format.JSONL, Format.CSV])
def test_an_export_imports_with_all_of_it_and_both_can_be_deleted(team, tmp_path, kind):
    held = team.ann.answer(N)
    item = Item.objects.get(answers__assignment__uid=held["id"]).uid
    team.lee.rule({"id": item}, label="not_located")
    assert team.lee.api("POST", f"items/{item}/example").status_code == 201
    study = team.lee.member.study
    export_folder(study, tmp_path / "export", kind)
    copy = import_folder(tmp_path / "export", "copy").study
    assert stored(copy) == stored(study)
    assert Person(copy, "newcomer").next() is None
    assert Person(copy, "lou", "lead").pages.get(f"/messages/{Message.objects.last().uid}/").status_code == 200
    assert not any(import_folder(tmp_path / "export").added.values())
    delete_study(copy), delete_study(study)
    assert (Message.objects.count(), GuidanceVersion.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    ("kind", "damage", "column"),
    [
        ("guidance", {"number": 7}, "number"),
        ("guidance", {"content": {"examples": 3}}, "content"),
        ("message", {"about": {"span": "all"}}, "about"),
        ("advice", {"case": "lost"}, "case"),
    ],
)
def test_a_damaged_entry_is_named_and_nothing_is_imported(make_team, tmp_path, kind, damage, column):
    team = make_team()
    reply_to(team.lee, ask(team.ann, team.ann.next()))
    export_folder(team.lee.member.study, tmp_path / "export")
    path = tmp_path / "export" / "history.jsonl"
    entries = map(json.loads, path.read_text().splitlines())
    path.write_text("".join(json.dumps(each | damage if each["entry"] == kind else each) + "\n" for each in entries))
    with pytest.raises(Invalid) as refused:
        import_folder(path.parent, "copy")
    assert {(each.file, each.field) for each in refused.value.problems} == {("history.jsonl", column)}
    assert (Study.objects.count(), GuidanceVersion.objects.count()) == (1, 1)


def test_imported_labels_claim_no_version(make_study):
    make_study(labels=[label("c0", "x", "not_located", guidance_version=1)])
    assert list(Answer.objects.values_list("guidance_version", "metadata")) == [(None, {"guidance_version": 1})]


def test_a_copy_starts_at_version_1_and_keeps_an_examples_case_out_of_blind_work(make_team):
    team = make_team(labels=[label("c0", "x", "abstain")])
    team.lee.rule(item := team.lee.pending()[0], label="not_located")
    team.lee.api("POST", f"items/{item['id']}/example")
    exposures.unblind(team.ada.member)
    User.objects.update(runs_site=True)
    assert team.ada.api("POST", "{study}/copies", {"title": "Copy", "cases": True}).status_code < 300
    run_due()
    copy = Study.objects.get(slug="copy")
    assert (copy.guidance_version, len(copy.protocol.examples), copy.vacant_count) == (1, 1, 0)
    assert Item.objects.get(study=copy).queue == "dispute"
