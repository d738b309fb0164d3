import gzip
import re
from urllib.parse import urlsplit

import pytest
from django.templatetags.static import static
from django.test import Client
from django.utils import timezone

from evaluations.access import accounts, links, tokens
from evaluations.errors import Invalid, NotFound
from evaluations.models import ApiToken, SignInLink, User
from evaluations.studies import invitations
from tests.cast import Person

pytestmark = pytest.mark.django_db
PASSWORD = "four pale herons"


def link_for(name):
    return urlsplit(links.issue(accounts.find_or_make_account(name)[0])).path


def signed_in(client):
    return client.get("/accounts/").status_code == 200


def sign_in(name, password=PASSWORD):
    client = Client()
    reply = client.post("/accounts/login/", {"login": name, "password": password})
    return client if signed_in(client) else reply.content.decode()


def test_a_link_survives_looking_and_signs_in_once(client):
    link = link_for("Ann")
    assert [client.get(link).status_code, client.head(link).status_code, signed_in(client)] == [200, 200, False]
    assert client.post(link).status_code == 302
    assert signed_in(client)
    assert "no longer works" in Client().post(link).content.decode()


def test_of_two_who_open_a_link_at_once_one_is_refused():
    secret = link_for("Ann").split("/")[-1]
    first, second = links.find_link(secret), links.find_link(secret)
    invitations.accept(first, "", "")
    with pytest.raises(NotFound):
        invitations.accept(second, "", PASSWORD)


def test_a_link_expires(client):
    link = link_for("Ann")
    SignInLink.objects.update(expires_at=timezone.now())
    assert (client.post(link).status_code, signed_in(client)) == (404, False)


def test_links_and_tokens_are_not_stored():
    secret, token = link_for("Ann").split("/")[-1], tokens.issue(User.objects.get())
    stored = str([*SignInLink.objects.values(), *ApiToken.objects.values()])
    assert secret not in stored
    assert token[3:] not in stored


def test_a_weak_password_leaves_the_link_usable(client):
    link = link_for("Ann")
    assert "too common" in client.post(link, {"password": "qwertyuiop"}).content.decode()
    assert client.post(link, {"password": PASSWORD}).status_code == 302


@pytest.mark.parametrize("typed", ["Zoë Åberg", "ZOË  åberg ", "zoe\u0308 Åberg"])
def test_a_name_signs_in_however_it_is_typed(client, typed):
    client.post(link_for("Zoë Åberg"), {"password": PASSWORD})
    assert isinstance(sign_in(typed), Client)
    assert accounts.find_or_make_account(typed) == (User.objects.get(), False)


@pytest.mark.parametrize("name", ["", " ", "\u200d", "x" * 151, "a\x00b", "a\x1b[31m", "a\u202eb", "a\udc80"])
def test_a_name_must_be_visible_text(name):
    with pytest.raises(Invalid, match="A name"):
        accounts.find_or_make_account(name)


def test_no_password_means_no_sign_in_by_password(client):
    client.post(link_for("Ann"))
    assert "required" in sign_in("Ann", "")
    assert "do not match" in sign_in("Ann", User.objects.get().password)


def test_guessing_is_rate_limited_across_spellings(client):
    client.post(link_for("Ann Lee"), {"password": PASSWORD})
    for spaces in range(1, 6):
        assert "do not match" in sign_in(f"Ann{' ' * spaces}Lee", "wrong")
    assert "Too many tries" in sign_in("Ann Lee")


def test_setting_and_changing_a_password_signs_other_browsers_out(client):
    client.post(link_for("Ann"))
    assert "Set a password" in client.get("/accounts/password/change/", follow=True).content.decode()
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    other = sign_in("Ann")
    new = {"password1": "five grey cranes", "password2": "five grey cranes"}
    assert client.post("/accounts/password/change/", {"oldpassword": "wrong", **new}).status_code == 200
    assert client.post("/accounts/password/change/", {"oldpassword": PASSWORD, **new}).url == "/accounts/"
    assert (signed_in(client), signed_in(other)) == (True, False)


def test_signing_out_takes_a_post_and_warns_those_without_a_password(client):
    client.post(link_for("Ann"))
    assert "need a new link" in client.get("/accounts/logout/").content.decode()
    assert signed_in(client)
    client.post("/accounts/logout/")
    assert not signed_in(client)


def test_there_is_no_sign_up(client):
    assert client.get("/accounts/signup/").status_code == 404


def test_the_first_admin_joins_only_the_studies_that_have_none(client, make_study):
    make_study(slug="orphan")
    Person(make_study(slug="owned"), "ada", "admin")
    stale, link = (urlsplit(links.issue_for_first_admin()).path for _ in range(2))
    assert [client.post(stale, {"name": "Root"}).status_code, client.post(link, {"name": " "}).status_code] == [
        404,
        400,
    ]
    client.post(link, {"name": "Root"})
    admin = User.objects.get(runs_site=True)
    assert list(admin.memberships.values_list("study__slug", "role")) == [("orphan", "admin")]
    assert links.issue_for_first_admin() is None


def test_a_token_is_shown_once_and_only_its_owner_revokes_it(client):
    client.post(link_for("Ann"))
    (token,) = re.findall(r"br_\w+", client.post("/accounts/", {"label": "Nightly"}).content.decode())
    assert token not in client.get("/accounts/").content.decode()
    revoke, other = f"/accounts/tokens/{ApiToken.objects.get().uid}/revoke", Client()
    other.post(link_for("Bo"))
    assert other.post(revoke).status_code == 404
    assert tokens.user_for(token).username == "Ann"
    client.post(revoke)
    assert tokens.user_for(token) is None


def test_a_closed_account_has_no_way_in(client):
    link, token = link_for("Ann"), tokens.issue(User.objects.get())
    User.objects.update(is_active=False)
    assert (client.post(link).status_code, tokens.user_for(token)) == (404, None)


def test_an_unknown_host_is_told_what_to_set(client):
    reply = client.get("/accounts/login/", headers={"Host": "review.test"})
    assert (reply.status_code, b"BLINDREVIEW_URL" in reply.content) == (400, True)


def test_a_link_cannot_be_used_by_another_site_s_form():
    reply = Client(enforce_csrf_checks=True).post(link_for("Ann"))
    assert (reply.status_code, b"out of date" in reply.content) == (403, True)


def test_pages_and_static_files_are_compressed_and_only_the_files_are_kept(client):
    page, styles = (
        client.get(url, headers={"Accept-Encoding": "gzip"}) for url in (link_for("Ann"), static("css/base.css"))
    )
    assert b"Welcome" in gzip.decompress(page.content)
    assert b"--accent" in gzip.decompress(styles.getvalue())
    assert "no-store" in page["Cache-Control"]
    assert "immutable" in styles["Cache-Control"]
