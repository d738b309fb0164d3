"""A reviewer whose open case changed under them is told."""

import pytest

from evaluations.models import Answer, Case
from tests.assignment.test_work_left import change_meaning, exclude, replace_documents
from tests.cast import EVIDENCE, N


def notice(person, sheet):
    return person.pages.get(f"/work/{sheet['id']}/notice/").text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (change_meaning, "has changed since you opened it"),
        (replace_documents, "has changed since you opened it"),
        (lambda team: exclude(team, Case.objects.get()), "taken out of review"),
        (lambda team: team.lee.api("POST", "{study}/team/free-seat", {"name": "ann"}), "no longer kept for you"),
        (lambda team: team.ada.api("POST", "{study}/state", {"state": "closed"}), "has been closed"),
    ],
)
def test_each_change_has_its_notice(make_team, change, words):
    team = make_team()
    sheet = team.ann.next()
    assert notice(team.ann, sheet) == ""
    change(team)
    assert words in notice(team.ann, sheet)


@pytest.mark.parametrize("edit", [change_meaning, replace_documents])
def test_answers_that_would_count_for_nothing_are_refused_and_the_case_comes_anew(make_team, edit):
    team = make_team()
    old = team.ann.next()
    edit(team)
    reply = team.ann.send("lock", old, N)
    assert (reply.status_code, "has changed" in reply.text, Answer.objects.count()) == (409, True, 0)
    assert team.ann.answer(N)["progress"] == {"done": 0, "total": 1}
    assert not Answer.objects.get().item.retired


def test_the_draft_of_an_unchanged_question_is_kept(make_team):
    team, other = make_team(questions=[EVIDENCE, {**EVIDENCE, "key": "other"}]), {**N, "question": "other"}
    old = team.ann.next()
    change_meaning(team)
    assert team.ann.api("PUT", f"assignments/{old['id']}/draft", {"answers": [N, other]}).status_code == 409
    again = team.ann.next()
    assert [each["question"] for each in again["asks"]] == ["audited", "other"]
    assert [(each["question"], each["label"]) for each in again["draft"]] == [("other", "not_located")]
    assert team.ann.send("lock", old, N, other).status_code == 409
    assert (notice(team.ann, again), team.ann.send("lock", again, N, other).status_code) == ("", 200)
    assert team.ann.next() is None
