"""No page is a dead end."""

import pytest

from evaluations.blinding import exposures
from evaluations.models import Study
from tests.cast import N, label


def page(person, path=""):
    return person.pages.get(f"/s/study/{path}").text


def test_an_admin_who_cannot_finish_alone_is_told_to_invite_someone(make_team):
    team = make_team(reviewers=2)
    assert "Invite someone" in page(team.ada)
    team.ann.next()
    assert "Invite someone" not in page(team.ada)


def test_nobody_need_be_invited_where_the_other_answers_were_imported(make_team):
    assert "Invite someone" not in page(make_team(labels=[label("c0", "x", "not_located")]).ada)


def test_a_draft_says_what_it_waits_for_and_offers_no_review(make_team):
    team = make_team()
    Study.objects.update(state="draft")
    assert ["until you launch" in page(team.ada, path) for path in ("", "people")] == [True, True]
    assert "Review a few cases" not in page(team.ada)
    assert "until an admin launches" in page(team.ann)
    assert 'hx-trigger="every' in page(team.ann, "review/")


@pytest.mark.parametrize(("address", "warned"), [("http://127.0.0.1:8000", True), ("http://review.example", False)])
def test_an_invitation_says_if_it_works_on_this_computer_only(make_team, settings, address, warned):
    ada, settings.PUBLIC_URL = make_team().ada, address
    reply = ada.pages.post("/s/study/people/invite", {"name": "new", "role": "annotator"})
    assert ("works only on the computer" in reply.text) == warned


def test_only_the_first_case_points_to_the_guidance(make_team):
    ann = make_team(cases=2).ann
    assert "New here?" in page(ann, "review/")
    ann.answer(N)
    assert "New here?" not in page(ann, "review/")


def test_whoever_has_finished_is_not_asked_to_continue_and_a_lead_is_sent_on(make_team):
    team = make_team()
    for person in (team.ann, team.lee):
        person.answer(N)
    assert "Continue reviewing" not in page(team.ann)
    assert ["Settle the disagreements" in page(each, "review/") for each in (team.ann, team.lee)] == [False, True]


def test_an_empty_queue_offers_freezing_only_once_every_review_is_in(make_team):
    team = make_team(reviewers=1)
    exposures.log_results_seen(team.lee.member)
    assert "1 review is still to come" in " ".join(page(team.lee, "disagreements/").split())
    team.ann.answer(N)
    assert "Freeze a reference set" in page(team.lee, "disagreements/")


def test_guidance_adds_no_inline_style_and_no_heading_to_the_page(make_team):
    shown = page(make_team(guidance="# Rules\n\n| a |\n|--:|\n| 1 |").ann)
    assert '<p class="heading">Rules</p>' in shown
    assert "<td>1</td>" in shown
