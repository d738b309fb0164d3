"""Changing a question's labels."""

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Item
from evaluations.reports.snapshots import take_snapshot
from tests.cast import label, prediction
from tests.team.support import key, row, with_exercises, work_through

CHOICE = {"key": "audited", "prompt": "Audited?", "type": "choice", "labels": ["yes", "not_located"], "pass": ["yes"]}
TAGS = {"key": "audited", "prompt": "Errors", "type": "tags", "labels": ["slow", "rude"]}


def said(label, **rest):
    return {"question": "audited", "label": label, **rest}


def put(team, question, change=""):
    return team.ada.api("PUT", "{study}/questions/audited" + (change and f"?change={change}"), question)


@pytest.mark.parametrize("change", ["", "wording"])
@pytest.mark.parametrize("labels", [["not_located", "yes"], ["Yes", "not_located"], ["Not located", "YES"]])
def test_another_order_or_spelling_keeps_every_answer(make_team, tmp_path, labels, change):
    [yes] = [each for each in labels if each.lower() == "yes"]
    team = make_team(questions=[CHOICE], predictions=[prediction("c0", "yes")])
    first = team.ann.answer(said("yes"))
    team.bo.api("PUT", f"assignments/{team.bo.next()['id']}/draft", {"answers": [said("yes")]})
    reply = put(team, CHOICE | {"labels": labels, "pass": [yes]}, change).json()
    assert (reply["version"], reply["question"]["labels"]) == (1, labels)
    sheet = team.bo.answer(said(yes))
    assert (sheet["questions"][0]["labels"], sheet["draft"][0]["label"]) == (labels, yes)
    assert team.ann.api("GET", f"assignments/{first['id']}").json()["blind"][0]["label"] == yes
    assert team.ann.suggestions(first).json()["suggestions"][0]["label"] == yes
    assert "\n".join(labels) in team.ada.pages.get("/s/study/setup/questions/1").text
    export_folder(team.study, tmp_path / "out")
    for study in (team.study, import_folder(tmp_path / "out", "again").study):
        report = take_snapshot(study).report
        assert (report["status"]["agreed"], report["questions"]["audited"]["support"]["yes"]) == (1, 1)


def test_a_question_without_answers_takes_the_new_spelling_everywhere(make_team):
    team = make_team(questions=[CHOICE], reviewers=1)
    put(team, CHOICE | {"labels": ["Yes", "not_located"], "pass": ["Yes"]})
    team.ann.answer(said("yes"))
    assert Item.objects.get().label == "Yes"


def test_reordered_tags_are_the_same_answer(make_team):
    study = with_exercises(1, practice=1, pass_mark=100, questions=[TAGS])
    team = make_team(**study | {"labels": [label("p0", "source", ["slow", "rude"], stage="reference")]})
    assert put(team, TAGS | {"labels": ["Rude", "slow"]}).json()["version"] == 1
    sheet = team.ann.answer(said(["Rude", "slow"], marks=[{"tag": "Rude", "severity": "major"}]))
    assert row(team.lee, "ann")["practice"] == "passed"
    [own] = team.ann.api("GET", f"assignments/{sheet['id']}").json()["blind"]
    assert (own["label"], own["marks"][0]["tag"]) == (["Rude", "slow"], "Rude")


def test_a_new_label_keeps_practice_and_checks_going(make_team):
    team = make_team(**with_exercises(1, practice=1, check=1, pass_mark=100, questions=[CHOICE]))
    assert put(team, CHOICE | {"labels": ["yes", "not_located", "partly"]}, "meaning").json()["version"] == 2
    assert sorted(map(key, work_through(team.ann))) == ["c0", "p0", "r0"]
    assert list(map(key, work_through(team.bo, said("partly")))) == ["p0"]


@pytest.mark.parametrize("changes", [{"labels": ["yes", "no"]}, {"prompt": "Not audited?"}])
def test_leads_are_told_when_right_answers_no_longer_fit(make_team, changes):
    team = make_team(**with_exercises(1, practice=1, check=1, questions=[CHOICE]))
    put(team, CHOICE | changes, "meaning")
    for path in ("/s/study/", "/s/study/people/progress"):
        assert "2 practice or check cases have no right answers" in team.lee.pages.get(path).text
    assert "right answers" not in team.ann.pages.get("/s/study/").text


def test_a_closed_studys_answers_cannot_be_voided(make_team):
    team = make_team(questions=[CHOICE], reviewers=1)
    team.ann.answer(said("yes"))
    team.ada.api("POST", "{study}/state", {"state": "closed"})
    replies = put(team, CHOICE, "meaning"), team.ada.api("DELETE", "{study}/questions/audited")
    assert [(each.status_code, "closed" in each.text) for each in replies] == [(409, True)] * 2
    assert put(team, CHOICE | {"prompt": "Was it audited?"}, "wording").status_code == 200
    assert list(Item.objects.values_list("retired", "status")) == [(False, "single")]


def test_a_retired_version_keeps_its_answers_spelling_in_a_copy(make_team, tmp_path):
    team = make_team(questions=[CHOICE])
    team.ann.answer(said("yes"))
    put(team, CHOICE | {"labels": ["YES", "not_located"], "pass": ["YES"]})
    put(team, CHOICE | {"labels": ["yes", "no"]}, "meaning")
    export_folder(team.study, tmp_path / "out")
    copy = import_folder(tmp_path / "out", "again").study
    assert list(Item.objects.filter(study=copy, retired=True).values_list("answers__label", flat=True)) == ["yes"]
