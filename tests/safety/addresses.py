"""Real addresses for every route, and requests that leave the database as it was."""

from itertools import product
from uuid import uuid4

from django.apps import apps
from django.db import transaction

from evaluations.models.base import StudyRow
from tests.blinding.walk import PARAMETER, routes

MODELS = {"group": "lookalikes"}
WORDS = {"kind": ["html", "json", "xlsx", "regex"], "new": [2]}


def study_models():
    return [model for model in apps.get_app_config("evaluations").get_models() if issubclass(model, StudyRow)]


def uids(person):
    """By model, the uid of one row of the person's study: their own, for a row that has a reviewer."""
    found = {}
    for model in study_models():
        rows = model._base_manager.filter(study__slug=person.slug)
        if hasattr(model, "reviewer"):
            rows = rows.filter(reviewer__user=person.user)
        if hasattr(model, "uid") and (row := rows.order_by("pk").last()):
            found[model._meta.model_name] = row.uid
    return found


def choices(pattern, name, slug, ids):
    """What a parameter could be. A uid whose name is no model's is tried with every model's."""
    if f"<uuid:{name}>" not in pattern:
        return [slug] if name == "slug" else WORDS.get(name, [1])
    model = MODELS.get(name, name)
    return [ids[model]] if model in ids else list(ids.values()) or [uuid4()]


def fill(pattern, values):
    return PARAMETER.sub(lambda match: str(values[match[1]]), pattern)


def addresses(slug, ids):
    """Each route's name and pattern, with each set of values for it."""
    for route, pattern in routes():
        names = PARAMETER.findall(pattern)
        for values in product(*(choices(pattern, name, slug, ids) for name in names)):
            yield route, pattern, dict(zip(names, values, strict=True))


def send(person, method, path, data="", **options):
    """Gives the reply, with a download read into `body`. A crash is a reply too, with `exc_info`."""
    person.pages.raise_request_exception = False
    person.pages.cookies.pop("messages", None)
    headers = {"Authorization": f"Token {person.token}"}
    with transaction.atomic():
        if isinstance(data, dict):
            reply = getattr(person.pages, method.lower())(path, data, headers=headers, **options)
        else:
            reply = person.pages.generic(method, path, data, "application/json", headers=headers)
        reply.body = b"".join(reply.streaming_content) if reply.streaming else reply.content
        transaction.set_rollback(True)
    return reply
