"""Our session store against Django's own, which wrote the sessions of earlier releases."""

from django.contrib.sessions.backends.db import SessionStore as DjangosStore

from evaluations.access.sessions import SessionStore


def test_it_reads_what_djangos_store_wrote_until_that_expires(db):
    stored = DjangosStore()
    stored["person"] = 7
    stored.save()
    assert SessionStore(stored.session_key).load() == {"person": 7}
    stored.set_expiry(-1)
    stored.save()
    ours = SessionStore(stored.session_key)
    assert (ours.load(), ours.session_key) == ({}, None)
