"""A lead is shown who and what is really held up."""

from datetime import timedelta

import pytest
from django.utils import timezone

from evaluations.models import Assignment
from tests.assignment.test_leases import end_leases
from tests.cast import D, N
from tests.sending.forms import fill
from tests.team.support import row


def skip(team):
    team.cy.send("skip", team.cy.next())


def free_seat(team):
    team.cy.next()
    assert team.lee.api("POST", "{study}/team/free-seat", {"name": "cy"}).json() == {"freed": True}


def test_an_old_page_frees_no_seat_of_someone_who_has_moved_on(make_team):
    team = make_team(cases=2)
    first = team.ann.next()
    form = fill(team.lee.pages, "/s/study/people/progress", "people-free-seat", name="ann")
    old = {"name": "ann", "seat": row(team.lee, "ann")["seat"]}
    team.ann.send("lock", first, N)
    team.ann.next()
    form.send()
    assert "ann has moved on" in team.lee.pages.get("/s/study/people/progress").text
    assert team.lee.api("POST", "{study}/team/free-seat", old).status_code == 409
    new = {"name": "ann", "seat": row(team.lee, "ann")["seat"]}
    assert team.lee.api("POST", "{study}/team/free-seat", new).json() == {"freed": True}


@pytest.mark.parametrize(
    "drop_out",
    [
        skip,
        lambda team: team.lee.api("PUT", "{study}/team/quota", {"name": "cy", "quota": 0}),
        lambda team: team.ada.api("PATCH", "{study}/members", {"name": "cy", "active": False}),
    ],
)
def test_an_asked_item_returns_when_nobody_is_left_to_answer(make_team, drop_out):
    team = make_team()
    team.ann.answer(N)
    team.bo.answer(D)
    assert team.cy.next() is None
    assert team.lee.rule(team.lee.pending()[0], action="ask").status_code == 201
    team.lee.api("PUT", "{study}/team/quota", {"name": team.ada.member.name, "quota": 0})
    assert len(team.lee.pending("?queue=asked")) == 1
    drop_out(team)
    assert "Every review has been taken" in team.lee.pages.get("/s/study/").text
    assert "Decide 1 disagreement" in team.lee.pages.get("/").text

    team.lee.api("PUT", "{study}/team/quota", {"name": "ada", "quota": None})
    assert team.lee.rule(team.lee.pending("?queue=dispute")[0], action="ask").status_code == 201
    assert len(team.lee.pending("?queue=asked")) == 1
    assert team.ada.next()


@pytest.mark.parametrize("let_go", [skip, free_seat])
def test_a_newcomer_is_not_stuck_for_one_skip_or_a_freed_seat(make_team, let_go):
    team = make_team(cases=3)
    let_go(team)
    assert row(team.lee, "cy")["state"] == "working"
    Assignment.objects.update(dealt_at=timezone.now() - timedelta(days=3))
    assert row(team.lee, "cy")["why"] == "No lock for 3 days"


def test_a_newcomer_whose_lease_lapsed_is_stuck(make_team):
    team = make_team(cases=3)
    team.cy.next()
    end_leases()
    assert [row(team.lee, "cy")["state"] for _ in range(2)] == ["stuck", "stuck"]
