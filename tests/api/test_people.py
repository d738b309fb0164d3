from urllib.parse import urlsplit

import pytest
from django.test import Client

from evaluations.jobs import queue
from evaluations.models import Answer, Event, User
from tests.cast import D, N, Person
from tests.jobs.functions import add, refuse
from tests.jobs.running import run_due


@pytest.fixture
def team(make_team):
    return make_team()


def invite(admin, name, **rest):
    return admin.api("POST", "{study}/members", {"name": name, **rest})


def change(admin, name, **rest):
    return admin.api("PATCH", "{study}/members", {"name": name, **rest})


def fresh_link(admin, name):
    return admin.api("POST", "{study}/members/link", {"name": name})


def works(link):
    return Client().get(urlsplit(link).path).status_code == 200


def test_an_invitation_makes_a_member_and_a_logged_link(team):
    invited = invite(team.ada, " Zoë  Åberg", role="lead").json()
    assert (invited["member"]["name"], invited["member"]["role"], works(invited["link"])) == ("Zoë Åberg", "lead", True)
    assert Event.objects.get(action="link.made").actor == team.ada.member


def test_inviting_a_member_again_keeps_their_role(team):
    assert invite(team.ada, team.lee.user.username.upper(), existing=True).json()["member"]["role"] == "lead"


def test_leads_look_and_only_admins_change(team):
    assert [person.api("GET", "{study}/members").status_code for person in (team.ann, team.lee)] == [403, 200]
    replies = invite(team.lee, "x"), change(team.lee, "lee", role="admin"), fresh_link(team.lee, "ann")
    assert [reply.status_code for reply in replies] == [403, 403, 403]


def test_no_sign_in_link_for_an_account_with_standing_elsewhere(team, make_study):
    Person(make_study(slug="other"), "bo")
    User.objects.create(username="root", runs_site=True)
    for name in ("BO", "root"):
        invited = invite(team.ada, name, existing=True).json()
        assert (invited["member"]["active"], invited["needs_consent"], works(invited["link"])) == (False, True, False)
        Person(team.study, invited["member"]["name"])
        assert invite(team.ada, name, existing=True).json()["link"] is None
        assert fresh_link(team.ada, name).status_code == 403


def test_an_admin_of_both_studies_gets_a_link(team, make_study):
    other = make_study(slug="other")
    Person(other, "bo")
    Person(other, "ada", "admin")
    assert works(invite(team.ada, "bo", existing=True).json()["link"])


def test_a_kept_link_dies_when_its_account_gains_standing_elsewhere(team, make_study):
    link = invite(team.ada, "new").json()["link"]
    Person(make_study(slug="other"), "new")
    assert not works(link)


def test_a_link_dies_when_its_maker_stops_being_an_admin(team):
    link = invite(team.ada, "new", role="admin").json()["link"]
    change(team.ada, "ada", role="lead")
    assert not works(link)


def test_a_fresh_link_ends_the_one_before(team):
    old, new = invite(team.ada, "new").json()["link"], fresh_link(team.ada, "new").json()["link"]
    assert (works(old), works(new)) == (False, True)


def test_deactivating_keeps_answers_and_frees_the_seat(make_team):
    team = make_team(cases=2, reviewers=1)
    team.ann.answer(D)
    held = team.ann.next()
    assert team.bo.next() is None
    assert change(team.ada, "ann", active=False, sign_out=False).json()["active"] is False
    assert team.ann.send("lock", held, N).status_code == 404
    assert team.bo.next()["case"] == held["case"]
    assert Answer.objects.get().reviewer.name == "ann"


def test_a_reactivated_member_goes_on_where_they_were(team):
    held = team.ann.next()
    change(team.ada, "ann", active=False, sign_out=False)
    assert change(team.ada, "ann", role="lead").json()["active"] is False
    assert fresh_link(team.ada, "ann").status_code == 409
    assert change(team.ada, "ann", active=True).json()["role"] == "lead"
    assert team.ann.send("lock", held, D).status_code == 200


@pytest.mark.parametrize("step_down", [{"role": "lead"}, {"active": False}])
def test_the_last_admin_stays(team, step_down):
    assert change(team.ada, "ada", **step_down).status_code == 409
    assert team.ada.member.role == "admin"


def test_another_study_s_member_cannot_be_changed(team, make_study):
    Person(make_study(slug="other"), "bo")
    assert [change(team.ada, name, active=False).status_code for name in ("bo", "nobody", "\0")] == [404] * 3


def test_tokens_are_made_listed_and_revoked(team):
    team.ann.token = team.ann.api("POST", "tokens", {"label": "Nightly"}).json()["token"]
    newest = team.ann.api("GET", "tokens").json()["results"][0]
    assert newest["label"] == "Nightly"
    assert team.ann.api("DELETE", f"tokens/{newest['id']}").status_code == 204
    assert team.ann.api("GET", "tokens").status_code == 401


def test_a_study_s_admin_follows_and_cancels_its_jobs(team, make_team):
    failed = f"{{study}}/jobs/{queue.enqueue(refuse, team.study).uid}"
    run_due()
    waiting = f"{{study}}/jobs/{queue.enqueue(add, team.study).uid}"
    assert team.ada.api("GET", failed).json()["error"] == "cases.csv is empty."
    assert [person.api("GET", waiting).status_code for person in (team.lee, make_team(slug="o").ada)] == [403, 404]
    assert team.ada.api("POST", f"{waiting}/cancel").json()["state"] == "cancelled"
