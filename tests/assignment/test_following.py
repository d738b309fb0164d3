"""Named seats and unlocked work follow a case to the task that an edit makes for it."""

import pytest

from evaluations.models import Case
from tests.assignment.test_work_left import assert_left, change_meaning, replace_documents
from tests.cast import EVIDENCE, N
from tests.team.support import row

TWO = [EVIDENCE, {**EVIDENCE, "key": "other"}]
OTHER = {**N, "question": "other"}
NOTED = {**N, "note": "See the second line.", "spans": [[0, 4]]}


def add_question(team):
    assert team.ada.api("POST", "{study}/questions", {**EVIDENCE, "key": "more"}).status_code == 201


def assign_only(team, count):
    ids = [str(case.uid) for case in Case.objects.all()[:count]]
    team.lee.api("POST", "{study}/team/assign", {"name": team.ann.member.name, "cases": ids})
    team.lee.api("PUT", "{study}/team/quota", {"name": "ann", "quota": 0})


def drafted(sheet):
    return {each["question"]: (each["label"], each["note"], each["spans"]) for each in sheet["draft"]}


@pytest.mark.parametrize(
    ("questions", "edit"),
    [([EVIDENCE], change_meaning), (TWO, change_meaning), (TWO, replace_documents), (TWO, add_question)],
)
def test_a_named_seat_follows_its_case(make_team, questions, edit):
    team = make_team(cases=3, reviewers=1, questions=questions)
    assign_only(team, 2)
    edit(team)
    seen = [row(team.lee, name) for name in (team.ann.member.name, team.bo.member.name)]
    assert [(each["named_left"], each["total"]) for each in seen] == [(2, 2), (0, 1)]
    assert team.lee.api("POST", "{study}/team/take-back", {"name": "ann"}).status_code == 204
    assert [row(team.lee, name)["total"] for name in ("ann", "bo")] == [0, 3]


@pytest.mark.parametrize("edit", [change_meaning, replace_documents])
def test_an_assigned_case_that_is_open_comes_back_whatever_the_quota(make_team, edit):
    team = make_team(cases=3)
    assign_only(team, 2)
    team.ann.next()
    edit(team)
    assert_left(team, "ann", 0, 2)


def test_an_open_case_stays_on_one_screen_with_its_note_and_passages(make_team):
    team = make_team(cases=3, questions=TWO)
    old = team.ann.next()
    team.ann.api("PUT", f"assignments/{old['id']}/draft", {"answers": [NOTED, OTHER]})
    change_meaning(team)
    new = team.ann.next()
    assert (new["case"], new["asks"], new["progress"]) == (old["case"], old["asks"], {"done": 0, "total": 3})
    assert drafted(new) == {"audited": (None, NOTED["note"], [[0, 4]]), "other": ("not_located", "", [])}


def test_a_note_follows_its_question_where_a_colleague_has_locked_the_rest(make_team):
    team = make_team(questions=TWO)
    team.bo.send("lock", team.bo.next(), N, OTHER)
    team.ann.api("PUT", f"assignments/{team.ann.next()['id']}/draft", {"answers": [NOTED, OTHER]})
    change_meaning(team)
    assert team.ann.send("lock", team.ann.next(), OTHER).status_code == 200
    assert drafted(team.ann.next()) == {"audited": (None, NOTED["note"], [[0, 4]])}


def test_nothing_is_carried_to_another_document(make_team):
    team = make_team()
    team.ann.api("PUT", f"assignments/{team.ann.next()['id']}/draft", {"answers": [NOTED]})
    replace_documents(team)
    assert team.ann.next()["draft"] == []
