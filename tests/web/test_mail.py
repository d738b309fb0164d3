"""Invitations and resets by e-mail, and joining a second study."""

import re
import socket
from urllib.parse import urlsplit

import pytest
from django.test import Client

from evaluations.access import tokens
from evaluations.models import Reviewer, User
from tests.cast import Person
from tests.jobs.running import run_due

PASSWORD = "four pale herons"


@pytest.fixture
def team(make_team, settings):
    settings.EMAIL_HOST, settings.DEFAULT_FROM_EMAIL = "127.0.0.1", "review@example.org"
    return make_team(title="Q&A\nBcc: x@example.org")


def invite(admin, name="Zoe", **rest):
    return admin.api("POST", "{study}/members", {"name": name, **rest})


def path_in(message):
    return urlsplit(re.search(r"http\S+", message.body)[0]).path


def signed_in(path, **form):
    client = Client()
    assert client.post(urlsplit(path).path, form).status_code == 302
    return client


def reset(who):
    page = Client().post("/accounts/password/reset/", {"who": who}).text
    run_due()
    return re.sub(r"\w{64}", "", page)


def test_an_invitation_is_mailed(team, mailoutbox):
    assert invite(team.ada, email=" Zoe@Example.org").json()["mailed_to"] == "zoe@example.org"
    [message] = mailoutbox
    assert (message.recipients(), "Q&A" in message.body) == (["zoe@example.org"], True)
    assert signed_in(path_in(message)).get("/s/study/review/").status_code == 200


@pytest.mark.parametrize(
    ("email", "status"), [("zoe", 400), ("a@example.org\nBcc: b@x.org", 400), ("z@example.org", 409)]
)
def test_a_bad_or_taken_address_changes_nothing(team, email, status):
    invite(team.ada, "First", email="z@example.org")
    assert (invite(team.ada, email=email).status_code, User.objects.filter(username="Zoe").exists()) == (status, False)


def test_without_mail_the_page_says_so_and_offers_the_link(make_team):
    page = make_team().ada.pages.post("/s/study/people/invite", {"name": "Zoe", "email": "zoe@example.org"}).text
    assert ("not set up to send e-mail. Send the link yourself" in page, "/join/" in page) == (True, True)
    assert "not set up to send e-mail" in reset("Zoe")


def test_a_mail_server_that_is_down_costs_no_invitation(team, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND, settings.EMAIL_PORT = (
            "django.core.mail.backends.smtp.EmailBackend",
            deaf.getsockname()[1],
        )
        invited = invite(team.ada, email="zoe@example.org").json()
    assert "did not take the message" in invited["mail_error"]
    signed_in(invited["link"])


def test_a_reset_tells_a_stranger_nothing_and_ends_other_sessions(team, mailoutbox):
    old = signed_in(invite(team.ada, email="zoe@example.org").json()["link"], password="an older password")
    assert reset("ZOE@example.org") == reset("nobody") == reset("zoe") == reset("\0")
    _, message = mailoutbox
    signed_in(path_in(message), password=PASSWORD)
    assert User.objects.get(username="Zoe").check_password(PASSWORD)
    assert (old.get("/accounts/").status_code, Client().get(path_in(message)).status_code) == (302, 404)


def test_a_typed_address_resets_no_account_in_another_study_until_its_owner_confirms(team, make_study, mailoutbox):
    invite(team.ada, email="zoe@example.org")
    zoe = Person(make_study(slug="other"), "Zoe")
    reset("zoe@example.org")
    assert len(mailoutbox) == 1
    zoe.api("POST", "email", {"email": "zoe@example.org"})
    assert team.ada.pages.post(path_in(mailoutbox[1])).status_code == 404
    zoe.pages.post(path_in(mailoutbox[1]))
    reset("zoe@example.org")
    signed_in(path_in(mailoutbox[2]))


def test_an_admin_who_used_a_link_does_not_follow_its_account_into_another_study(team, make_study, mailoutbox):
    impostor = signed_in(invite(team.ada, email="ada@example.org").json()["link"], password=PASSWORD)
    token = tokens.issue(User.objects.get(username="Zoe"))
    zoe = signed_in(team.ada.api("POST", "{study}/members/link", {"name": "Zoe", "sign_out": False}).json()["link"])

    invited = invite(Person(make_study(slug="other"), "olga", "admin"), role="lead").json()
    accept = urlsplit(invited["link"]).path
    assert (invited["needs_consent"], impostor.get("/s/other/review/").status_code) == (True, 404)
    assert (Client().post(accept).status_code, team.ada.pages.post(accept).status_code) == (302, 403)
    assert "in the hands of <bdi>ada</bdi>" in " ".join(zoe.get(accept).text.split())

    zoe.post(accept)
    user = User.objects.get(username="Zoe")
    assert (zoe.get("/s/other/people").status_code, impostor.get("/s/other/people").status_code) == (200, 302)
    assert (tokens.user_for(token), user.check_password(PASSWORD), user.email) == (None, False, "")
    assert team.ada.api("POST", "{study}/members/link", {"name": "Zoe"}).status_code == 403
    assert zoe.get(accept).status_code == 404


def test_an_admin_of_both_studies_needs_consent_if_another_held_a_link(team, make_study):
    invite(team.ada)
    Person(team.study, "olga", "admin")
    assert invite(Person(make_study(slug="other"), "olga", "admin")).json()["needs_consent"] is True


def test_an_open_invitation_is_listed_and_withdrawn(team, make_study):
    zoe = Person(make_study(slug="other"), "Zoe")
    accept = urlsplit(invite(team.ada).json()["link"]).path
    assert "Has not accepted yet" in team.ada.pages.get("/s/study/people").text
    assert team.ada.api("POST", "{study}/members/withdraw", {"name": "zoe"}).status_code == 204
    assert (zoe.pages.post(accept).status_code, Reviewer.objects.filter(user=zoe.user).count()) == (404, 1)
