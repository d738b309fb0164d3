"""An unblinding or a bar reaches the cases and outputs that existed then."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from evaluations import triggers
from evaluations.blinding import exposures
from evaluations.editing.import_undo import undo_import
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Bar, Case, Reviewer, Study, Task
from evaluations.studies.members import add_member
from evaluations.studies.transactions import study_transaction
from tests.blinding.releases import bring, first_week, judge, outputs, shown_words
from tests.cast import CORRECT, Person, Team


@pytest.fixture
def team(make_team):
    """The admin has judged v1 and v2 alone, and unblinded."""
    team = make_team(**first_week())
    judge(team.ada)
    exposures.unblind(team.ada.member)
    return team


def bar(person, family):
    member = person.member
    with study_transaction(member.study):
        exposures.log_suggestions_and_bar(member, Case.objects.get(study=member.study, family=family))


def test_a_new_version_is_blind_work_until_the_next_unblinding(team):
    bring(team.study, team.ada, outputs=outputs("v3"))
    assert not exposures.is_unblinded(team.ada.member)
    sheets = judge(team.ada)
    assert len(sheets) == 2
    assert "Third" in shown_words(sheets)
    assert team.ada.send("amend", sheets[0], *slips(sheets[0])).status_code == 200

    bring(team.study, team.ada, outputs=outputs("v4"))
    exposures.unblind(team.ada.member)
    assert judge(team.ada) == []
    assert len(judge(team.ann)) == 2


def slips(sheet):
    return [{"question": "correct", "slot": each["slot"], "label": "no"} for each in sheet["outputs"]]


def test_a_new_question_on_old_outputs_is_no_blind_work(team):
    added = team.ada.api("POST", "{study}/questions", CORRECT | {"key": "polite", "prompt": "Polite?"})
    assert added.status_code == 201, added.content
    assert judge(team.ada) == []
    assert team.ann.next()


def test_a_corrected_output_is_no_blind_work(team):
    bring(team.study, team.ada, replace=True, outputs=[{"case": "c0", "tool": "v2", "text": "Second reply, mended."}])
    assert judge(team.ada) == []
    assert len(judge(team.ann)) == 1


@pytest.mark.parametrize("seen", [True, False])
def test_outputs_that_were_seen_stay_seen_after_an_undo_under_any_name(team, seen):
    bring(team.study, team.ada, outputs=outputs("v3"))
    if seen:
        exposures.unblind(team.ada.member)
    undo_import(team.ada.member.study, team.ada.member, 2)
    assert exposures.is_unblinded(team.ada.member)
    again = [row | {"tool": "v3b"} for row in outputs("v3")]
    again[1]["text"] = "Fresh reply."
    bring(team.study, team.ada, outputs=again)
    assert shown_words(judge(team.ada)) - {"First", "Second"} == ({"Fresh"} if seen else {"Fresh", "Third"})


def test_a_bar_leaves_a_later_version_open_until_it_is_raised_again(team):
    bar(team.lee, "c0")
    bar(team.lee, "c1")
    bring(team.study, outputs=outputs("v3"))
    bar(team.lee, "c1")
    assert [sheet["case"]["prompt"] for sheet in judge(team.lee)] == ["Question c0?"]


def test_labels_from_elsewhere_bar_only_what_was_there_when_they_came(make_team):
    said = {"question": "correct", "reviewer": "ann", "label": "yes", "origin": "human"}
    labels = [{"case": row["case"], "tool": row["tool"], **said} for row in outputs("v1", "v2")]
    team = make_team(**first_week(labels=labels, reviewers=2))
    assert judge(team.ann) == []
    judge(team.bo)
    bring(team.study, outputs=outputs("v3"))
    add_member(team.study, team.ann.user, "lead")
    assert len(judge(team.ann)) == 2


def test_an_export_keeps_how_far_each_unblinding_and_bar_reaches(team, tmp_path):
    bar(team.lee, "c0")
    bring(team.study, outputs=outputs("v3"))
    bar(team.lee, "c1")
    export_folder(Study.objects.get(), tmp_path / "out")
    copy = Team(import_folder(tmp_path / "out", "copy", accept_masking=True).study)
    assert not exposures.is_unblinded(copy.ada.member)
    assert [sheet["case"]["prompt"] for sheet in judge(copy.lee)] == ["Question c0?"]
    assert [sheet["case"]["prompt"] for sheet in judge(copy.ada)] == ["Question c1?"]


def test_the_upgrade_gives_and_takes_no_sight(make_team):
    team = make_team(**first_week())
    exposures.unblind(team.ada.member)
    bar(team.lee, "c0")
    triggers.drop()
    for model in (Study, Task, Bar):
        model.objects.update(newest_case=0, newest_output=0)
    Reviewer.objects.update(unblinded_through_output=0)
    upgrade = import_module("evaluations.migrations.0020_horizons")
    upgrade.set_horizons(apps, SimpleNamespace(connection=connection))
    triggers.install()

    assert exposures.is_unblinded(team.ada.member)
    assert (len(judge(team.ada)), len(judge(team.lee))) == (0, 1)
    bring(team.study, cases=[{"case": "c2", "prompt": "More?"}], outputs=outputs("v1", cases=["c2"]))
    assert not exposures.is_unblinded(team.ada.member)
    assert len(judge(team.ada)) == 1


def test_a_viewer_sees_every_version(team):
    viewer = Person(team.study, "vi", "viewer")
    bring(team.study, outputs=outputs("v3"))
    assert exposures.is_unblinded(viewer.member)
    add_member(team.study, viewer.user, "admin")
    assert judge(viewer) == []
