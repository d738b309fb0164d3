"""OpenID Connect, against a provider on loopback."""

from urllib.parse import urlsplit

import httpx
import pytest
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.db.migrations.loader import MigrationLoader
from django.test import Client
from playwright.sync_api import expect

from evaluations.models import User
from tests.cast import Person, write_study
from tests.services.provider import CLIENT, SECRET, running_provider

ZOE = {"sub": "1", "email": "Zoe@example.org", "email_verified": True}


@pytest.fixture
def provider():
    with running_provider() as running:
        running.claims = ZOE
        yield running


@pytest.fixture
def team(make_team, provider, settings):
    settings.OIDC_URL = provider.url
    app = {"provider_id": "sso", "name": "Work", "client_id": CLIENT, "secret": SECRET}
    app["settings"] = {"server_url": provider.url, "oauth_pkce_enabled": True}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
    team = make_team()
    team.ada.api("POST", "{study}/members", {"name": "Zoe", "email": "zoe@example.org"})
    return team


def callback(client, **form):
    leaving = client.post("/accounts/sso/login/", form)
    back = urlsplit(httpx.get(leaving["Refresh"].removeprefix("0; url="), trust_env=False).headers["Location"])
    return f"{back.path}?{back.query}"


def sign_in(client=None, **form):
    """Who is then signed in, and the page that they end on."""
    client = client or Client()
    reply = client.get(callback(client, **form), follow=True)
    return str(reply.wsgi_request.user), reply.text


def test_an_invited_person_gets_in_and_is_then_known_by_the_providers_id(team, provider):
    assert sign_in()[0] == "Zoe"
    provider.claims = ZOE | {"email": "renamed@example.org"}
    assert sign_in()[0] == "Zoe"
    provider.claims = ZOE | {"sub": "a successor"}
    assert sign_in()[0] == "AnonymousUser"


@pytest.mark.parametrize(
    ("claims", "says"),
    [
        (ZOE | {"email": "ada@example.org", "preferred_username": "ada"}, "No invitation is waiting"),
        (ZOE | {"email_verified": False}, "no verified e-mail"),
        (ZOE | {"email_verified": "false"}, "no verified e-mail"),
        ({"sub": "1"}, "no verified e-mail"),
        ({}, "did not finish"),
    ],
)
def test_nobody_else_gets_in_and_no_account_is_made(team, provider, claims, says):
    provider.claims = claims
    who, page = sign_in()
    assert (who, says in page, User.objects.count()) == ("AnonymousUser", True, 2)


@pytest.mark.parametrize("spoil", [{"aud": "another"}, {"iss": "another"}, {"exp": 1}, {"sub": "another"}])
def test_a_spoilt_token_is_refused(team, provider, spoil):
    provider.spoil = spoil
    assert sign_in()[0] == "AnonymousUser"


def test_the_same_subject_at_another_provider_is_another_person(team, settings):
    assert sign_in()[0] == "Zoe"
    with running_provider() as other:
        other.claims = {"sub": ZOE["sub"], "email": "max@example.org", "email_verified": True}
        settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"][0]["settings"]["server_url"] = other.url
        assert sign_in()[0] == "AnonymousUser"
        team.ada.api("POST", "{study}/members", {"name": "Max", "email": "max@example.org"})
        assert sign_in()[0] == "Max"


@pytest.mark.parametrize(("issuer", "who"), [("same", "ann"), (None, "ann"), ("https://old.test", "AnonymousUser")])
def test_a_link_from_before_issuers_were_kept_is_bound_to_its_own(team, provider, issuer, who):
    token = {"id_token": {"iss": provider.url if issuer == "same" else issuer, "sub": "7"}} if issuer else {}
    SocialAccount.objects.create(user=team.ann.user, provider="sso", uid="7", extra_data=token)
    [migration] = (each for (_, name), each in MigrationLoader(None).disk_migrations.items() if "sso_issuers" in name)
    migration.operations[0].code(apps, None)
    provider.claims = {"sub": "7"}
    assert sign_in()[0] == who


def test_a_callback_works_only_in_the_browser_that_began(team):
    assert "did not finish" in Client().get(callback(Client()), follow=True).text


def test_a_member_links_and_unlinks_from_their_account_page(team, provider):
    provider.claims = {"sub": "2"}
    assert "Unlink" in sign_in(team.ann.pages, process="connect")[1]
    assert "Unlink" not in sign_in(team.bo.pages, process="connect")[1]
    assert sign_in()[0] == "ann"
    team.ann.pages.post("/accounts/sso/unlink")
    assert sign_in()[0] == "AnonymousUser"


def test_an_address_that_an_admin_typed_opens_no_other_study(team, make_study):
    Person(make_study(slug="other"), "Zoe")
    assert sign_in()[0] == "AnonymousUser"


def test_a_provider_that_is_down_is_reported(team, provider):
    provider.shutdown()
    provider.server_close()
    assert "did not finish" in Client().post("/accounts/sso/login/", follow=True).text


def test_with_no_provider_there_is_no_button(db, client):
    assert "/accounts/sso/" not in client.get("/accounts/login/").text
    assert client.post("/accounts/sso/login/").status_code == 404


@pytest.mark.slow
def test_in_a_browser_on_a_site_set_up_by_its_environment(provider, new_site, new_page, tmp_path):
    oidc = {"URL": provider.url, "CLIENT_ID": CLIENT, "CLIENT_SECRET": SECRET, "NAME": "Work"}
    site = new_site("site", **{f"BLINDREVIEW_OIDC_{name}": value for name, value in oidc.items()})
    site.run("import", write_study(tmp_path))
    site.run("invite", "Zoe", "--study", "study", "--email", "zoe@example.org")
    with site.server:
        page = new_page()
        page.goto(f"{site.url}/s/study/review/")
        page.get_by_role("button", name="Sign in with Work").click()
        expect(page.get_by_role("button", name="Lock answers")).to_be_visible()
