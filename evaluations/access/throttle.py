"""A limit on wrong tokens and sign-in links. Only a failure is counted, so a good request costs nothing."""

import time

from allauth.account.adapter import get_adapter
from django.core.cache import cache
from django.http import HttpRequest
from django.utils.text import slugify

from evaluations.errors import TooMany

FAILURES = 20


def count_failure(request: HttpRequest, kind: str) -> None:
    """Count a wrong token or link against the sender's address.

    Refuses once an address has failed too often within a minute, and from then on writes nothing.
    """
    key, now = f"failures:{slugify(kind)}:{get_adapter().get_client_ip(request)}", time.time()
    recent = [moment for moment in cache.get(key, []) if moment > now - TooMany.seconds]
    if len(recent) >= FAILURES:
        raise TooMany(f"Too many wrong {kind} came from your address.\nWait a minute, then try again.")
    cache.set(key, [*recent, now], TooMany.seconds)
