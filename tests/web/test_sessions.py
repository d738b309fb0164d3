"""Our session store against Django's own, which wrote the sessions of earlier releases."""

from django.contrib.sessions.backends.db import SessionStore as DjangosStore
from django.test import Client

from evaluations.access.sessions import SessionStore
from evaluations.models import User


def test_it_reads_what_djangos_store_wrote_until_that_expires(db):
    stored = DjangosStore()
    stored["person"] = 7
    stored.save()
    assert SessionStore(stored.session_key).load() == {"person": 7}
    stored.set_expiry(-1)
    stored.save()
    ours = SessionStore(stored.session_key)
    assert (ours.load(), ours.session_key) == ({}, None)


def test_a_session_of_the_first_release_still_signs_in(make_team):
    browser = Client()
    browser.force_login(make_team().ann.user, backend="allauth.account.auth_backends.AuthenticationBackend")
    assert browser.get("/s/study/").status_code == 200


def test_a_session_ends_with_its_account(make_team):
    user, browser = make_team().ann.user, Client()
    browser.force_login(user)
    assert browser.get("/s/study/").status_code == 200
    User.objects.filter(pk=user.pk).update(is_active=False)
    assert browser.get("/s/study/").url.startswith("/accounts/login/")
