import json
import re

import pytest
from django.urls import resolve

from evaluations.editing.questions import change_question
from evaluations.models import Answer, Assignment, Exposure, Study
from evaluations.schemes.questions import read_scheme
from tests.cast import EVIDENCE, D, N, prediction

REVIEW = "/s/study/review/"
SUGGESTED = [prediction("c0", "documented", spans=[[28, 53]], rationale="MARKER")]


def post(person, assignment, action, *answers, **rest):
    body = {"submission": json.dumps({"answers": answers, **rest})}
    return person.pages.post(f"/work/{assignment['id']}/{action}/", body, headers={"HX-Request": "true"})


def own_page(person, assignment):
    return person.pages.get(f"/work/{assignment['id']}/").text


def test_a_lock_replies_with_just_the_next_screen(make_team):
    ann = make_team(cases=2).ann
    reply = post(ann, ann.next(), "lock", N)
    assert ann.next()["id"] in reply.text
    assert "<html" not in reply.text
    assert reply["HX-Replace-Url"] == REVIEW


def test_each_address_on_a_screen_leads_to_its_own_assignment(make_team):
    ann = make_team(cases=1, predictions=SUGGESTED).ann
    assignment = ann.next()
    screens = own_page(ann, assignment) + post(ann, assignment, "lock", N).text + own_page(ann, assignment)
    routes = [resolve(address) for address in re.findall(r'data-[\w-]+="(/work/[^"]*)"', screens)]
    actions = ("draft", "notice", "ask", "skip", "lock", "revise", "amend")
    assert {route.url_name for route in routes} == {f"work-{action}" for action in actions}
    assert {str(route.kwargs["assignment"]) for route in routes} == {assignment["id"]}


def test_the_next_screen_has_a_questions_new_wording_as_text(make_team):
    team = make_team(cases=2)
    assignment = team.ann.next()
    assert f"{EVIDENCE['prompt']}</b>" in own_page(team.ann, assignment)
    change_question(team.ada.member, read_scheme(EVIDENCE | {"prompt": "Audited <b>twice</b>"}))
    screen = post(team.ann, assignment, "lock", N).text
    assert "Audited &lt;b&gt;twice&lt;/b&gt;" in screen
    assert f"{EVIDENCE['prompt']}</b>" not in screen


def test_an_address_that_is_right_is_left_alone(make_team):
    ann = make_team(cases=2).ann
    ann.pages.defaults["HTTP_HX_CURRENT_URL"] = f"http://testserver{REVIEW}"
    reply = post(ann, ann.next(), "lock", N)
    assert (reply.status_code, reply.get("HX-Replace-Url")) == (200, None)


def test_a_refused_lock_names_the_question(make_team):
    ann = make_team().ann
    reply = post(ann, ann.next(), "lock", D | {"spans": []})
    problem = {"field": "audited", "cause": '"documented" needs a cited passage'}
    assert (reply.status_code, reply.json()) == (400, {"problems": [problem]})


@pytest.mark.parametrize("submission", ["", "{", "[]", "[" * 100_000, '{"seconds": NaN}'], ids=len)
def test_a_malformed_submission_is_refused(make_team, submission):
    ann = make_team().ann
    assert ann.pages.post(f"/work/{ann.next()['id']}/lock/", {"submission": submission}).status_code == 400


def test_a_late_draft_changes_nothing(make_team):
    ann = make_team().ann
    assignment = ann.next()
    post(ann, assignment, "draft", D, number=2)
    post(ann, assignment, "draft", N, number=1)
    assert Assignment.objects.get().draft[0]["label"] == "documented"
    post(ann, assignment, "lock", D)
    assert post(ann, assignment, "draft", N, number=3).status_code == 409
    assert Answer.objects.get().label == "documented"


def test_suggestions_wait_on_the_review_page_until_kept(make_team):
    ann = make_team(predictions=SUGGESTED, passages=[{**N, "case": "c0", "retriever": "r", "start": 0, "end": 9}]).ann
    assignment = ann.next()
    assert "MARKER" not in ann.pages.get(REVIEW).text + own_page(ann, assignment)
    revealed = post(ann, assignment, "lock", N).text
    assert "MARKER" in revealed
    assert "It does not explain the suggestion" in revealed
    assert "finder" not in revealed
    assert "MARKER" in ann.pages.get(REVIEW).text
    assert "You have finished" in post(ann, assignment, "revise").text


def test_looking_back_reveals_nothing_new_and_says_how_a_change_will_count(make_team):
    ann = make_team(predictions=SUGGESTED).ann
    assignment = ann.answer(N)
    before = own_page(ann, assignment)
    assert "MARKER" not in before
    assert "count as your <b>blind answer" in before
    assert not Exposure.objects.exists()
    ann.suggestions(assignment)
    after = own_page(ann, assignment)
    assert "MARKER" in after
    assert "count as a <b>revision" in after
    assert "Saved as a revision" in post(ann, assignment, "amend", D).text


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_a_study_that_is_not_open_says_so(make_team, state):
    ann = make_team().ann
    Study.objects.update(state=state)
    assert f"This study is {state}" in ann.pages.get(REVIEW).text


def test_a_skip_cannot_be_taken_back_once_the_seat_is_gone(make_team):
    team = make_team(reviewers=1)
    assignment = team.ann.next()
    post(team.ann, assignment, "skip")
    team.bo.answer(N)
    reply = team.ann.pages.post(f"/work/{assignment['id']}/take-back/", follow=True)
    assert "no longer has a seat for you" in reply.text


def test_nobody_reaches_a_colleagues_work(make_team):
    team = make_team()
    assignment = team.ann.answer(N)
    assert assignment["id"] in team.ann.pages.get("/s/study/work/?page=x").text
    assert assignment["id"] not in team.ada.pages.get("/s/study/work/").text
    assert team.ada.pages.get(f"/work/{assignment['id']}/").status_code == 404
    assert post(team.ada, assignment, "amend", D).status_code == 404
