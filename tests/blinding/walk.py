"""Visits every route of the site as one person, leaving the database as it was."""

import re
from typing import NamedTuple

from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
# A new client loads the middleware again, which takes longer than most requests.
_client = Client()


class Visit(NamedTuple):
    route: str
    method: str
    status: int
    # The headers and the body.
    text: str


def routes(patterns=None, prefix="/"):
    """The name and pattern of each of our routes. Those that libraries bring know nothing of studies."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        elif not each.callback.__module__.startswith(("allauth.", "drf_spectacular.")):
            yield each.name, prefix + str(each.pattern)


def methods(path):
    """An API route says which it takes, and a page does not."""
    view = getattr(resolve(path).func, "cls", None)
    return [method for method in METHODS if hasattr(view, method.lower())] or METHODS[:2]


def everything_in(reply):
    body = b"".join(reply.streaming_content) if reply.streaming else reply.content
    return "\n".join([*(f"{name}: {value}" for name, value in reply.items()), body.decode(errors="replace")])


def walk(person, values, only=None, verbs=METHODS):
    """`person` is None for a stranger. `values` fills each route's parameters by name; a new name must be added."""
    for name, pattern in routes():
        if only is not None and name not in only:
            continue
        path = PARAMETER.sub(lambda match: str(values[match[1]]), pattern)
        for method in (each for each in methods(path) if each in verbs):
            _client.cookies.clear()
            headers = {"Authorization": f"Token {person.token}"} if person and path.startswith("/api/") else {}
            if person and not headers:
                _client.cookies.update(person.pages.cookies)
            with transaction.atomic():
                reply = _client.generic(method, path, headers=headers)
                visit = Visit(name, method, reply.status_code, everything_in(reply))
                transaction.set_rollback(True)
            if visit.status != 405:
                yield visit
