"""For tests that build a study twice, with other hidden data, and compare all that someone is sent."""

import re
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from tests.blinding.walk import walk

VARYING = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # ids
    r"|\b[A-Za-z0-9]{64}\b|csrftoken=\w+"  # CSRF tokens
    r"|\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)|^Expires: .*|\b(just )?now\b|(\d+|an?)\s\w+ ago|\d\d:\d\d\s+UTC"  # times
    r"|^Content-Length: .*",  # which those change
    re.MULTILINE,
)


@contextmanager
def recording():
    """Gives a list for what is sent. Afterwards the database is as it was, and the list lacks what may vary."""
    sent = []
    with transaction.atomic():
        yield sent
        transaction.set_rollback(True)
    sent[:] = [VARYING.sub("…", text) for text in sent]


def look_around(person, routes, **values):
    visits = walk(
        person, {"slug": person.slug, "number": 1, "digest": "none", "item": UUID(int=0), **values}, only=routes
    )
    return [f"{each.route} {each.status} {each.text}" for each in visits]
