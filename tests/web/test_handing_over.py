"""An account is never handed over by accident, and one that was can be taken back."""

from urllib.parse import urlsplit

import pytest
from allauth.socialaccount.models import SocialAccount
from django.test import Client
from typer import Typer
from typer.testing import CliRunner

from evaluations.access import links, tokens
from evaluations.errors import Conflict
from evaluations.models import Event, Offer, Reviewer, SignInLink, User
from reviewapp.cli import people
from tests.api.test_people import change, fresh_link, invite, works
from tests.cast import Person

PASSWORD = "four pale herons"


@pytest.fixture
def team(make_team):
    team = make_team()
    assert team.ada
    return team


def command(*words):
    app = Typer()
    app.command()(people.invite)
    return CliRunner().invoke(app, words, catch_exceptions=False)


def everything():
    return [list(model.objects.order_by("pk").values()) for model in (User, Reviewer, SignInLink, Offer, Event)]


def intrude(person):
    """Set up every way into an account, and give a function that lists those that still work."""
    user = person.user
    user.set_password(PASSWORD)
    user.email = "intruder@example.org"
    user.save()
    person.pages.force_login(user)
    link = links.issue(user)
    SocialAccount.objects.create(user=user, provider="sso", uid="1")

    def open_ways():
        user.refresh_from_db()
        ways = {
            "session": person.pages.get("/accounts/").status_code == 200,
            "token": tokens.user_for(person.token),
            "link": works(link),
            "password": user.check_password(PASSWORD),
            "address": user.email,
            "provider": SocialAccount.objects.filter(user=user).exists(),
        }
        return [way for way, is_open in ways.items() if is_open]

    assert len(open_ways()) == 6
    return open_ways


@pytest.mark.parametrize("typed", ["Zoë", "zoë", " ZOE\u0308 ", "\uff3aoë", "Zo\u200dë"])
def test_a_name_that_exists_changes_nothing_on_any_surface(team, typed):
    Person(team.study, "Zoë", "lead")
    change(team.ada, "Zoë", active=False)
    before, form = everything(), {"name": typed, "role": "annotator", "email": "other@example.org"}
    for reply in invite(team.ada, **form), team.ada.pages.post("/s/study/people/invite", form):
        assert (reply.status_code, "exists already, with the role lead" in reply.text) == (409, True)
    with pytest.raises(Conflict, match="Add --existing"):
        command(typed, "--study", "study", "--role", "annotator")
    assert everything() == before


def test_the_admin_then_chooses_that_person(team):
    form = {"name": team.lee.user.username.upper(), "role": "admin"}
    assert "Same person" in team.ada.pages.post("/s/study/people/invite", form).text
    assert "/join/" in team.ada.pages.post("/s/study/people/invite", form | {"existing": "yes"}).text
    assert team.lee.member.role == "admin"
    assert "/join/" in command("LEE", "--study", "study", "--role", "annotator", "--existing").stdout
    assert team.lee.member.role == "annotator"


def test_a_script_needs_no_choice_where_the_owner_of_that_exact_name_is_asked(team, make_study):
    Person(make_study(slug="other"), "Dee")
    assert [invite(team.ada, "dee").status_code, invite(team.ada, "Dee", existing=False).status_code] == [409, 409]
    assert team.ada.pages.post("/s/study/people/invite", {"name": "Dee"}).status_code == 409
    assert not Offer.objects.exists()
    assert invite(team.ada, "Dee").json()["needs_consent"] is True


def test_the_first_admin_takes_an_account_only_by_choice(team, client):
    path = urlsplit(links.issue_for_first_admin()).path
    assert "is my own account" in client.post(path, {"name": "ADA"}).text
    assert not User.objects.filter(runs_site=True).exists()
    client.post(path, {"name": "ADA", "existing": "ADA"})
    assert User.objects.get(runs_site=True) == team.ada.user


@pytest.mark.parametrize(
    "act",
    [
        lambda ada: fresh_link(ada, "ann"),
        lambda ada: ada.pages.post("/s/study/people/link", {"name": "ann"}),
        lambda ada: (change(ada, "ann", active=False), change(ada, "ann", active=True)),
        lambda ada: ada.pages.post("/s/study/people/change", {"name": "ann", "active": "no"}),
        lambda ada: command("ann", "--sign-out"),
    ],
)
def test_a_new_link_or_a_deactivation_closes_every_earlier_way_in(team, act):
    open_ways = intrude(team.ann)
    act(team.ada)
    assert open_ways() == []


def test_the_new_link_works_and_those_made_from_the_account_do_not(team):
    made = invite(Person(team.study, "olga", "admin"), "accomplice").json()["link"]
    link = fresh_link(team.ada, "olga").json()["link"]
    assert (works(made), Client().post(urlsplit(link).path).status_code) == (False, 302)


def test_an_admin_may_keep_someone_signed_in_and_never_shuts_themselves_out(team):
    open_ways = intrude(team.ann)
    team.ada.pages.post("/s/study/people/link", {"name": "ann", "stay": "on"})
    team.ada.pages.post("/s/study/people/change", {"name": "ann", "active": "no", "stay": "on"})
    assert len(open_ways()) == 6
    assert [fresh_link(team.ada, "ada").status_code for _ in range(2)] == [201, 201]


def test_an_admin_has_no_say_over_an_account_that_opens_another_study(team, make_study):
    Person(make_study(slug="other"), "ann")
    open_ways = intrude(team.ann)
    assert (change(team.ada, "ann", active=False, sign_out=True).status_code, team.ann.member.active) == (403, True)
    page = team.ada.pages.post("/s/study/people/change", {"name": "ann", "active": "no"}, follow=True)
    assert ("stays signed in" in page.text, len(open_ways())) == (True, 6)
    assert [team.ann.pages.get(f"/s/{slug}/work/").status_code for slug in ("study", "other")] == [404, 200]


def test_the_operator_adds_an_exact_name_at_once_unless_that_takes_something_away(team, make_study):
    Person(make_study(slug="other"), "Dee")
    assert "/join/" in command("Dee", "--study", "study", "--role", "lead").stdout
    for words in (["dee"], ["Dee", "--role", "annotator"], ["Dee", "--email", "new@example.org"]):
        with pytest.raises(Conflict, match="Add --existing"):
            command(*words, "--study", "study")
