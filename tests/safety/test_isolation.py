"""One study's address reaches nothing of another's, even for someone who is admin of both."""

import json
from uuid import uuid4

import pytest
from django.http import HttpResponse
from django.urls import clear_url_caches, path

from evaluations.models import Case
from evaluations.web.guards import study_page
from reviewapp import urls
from tests.blinding.walk import methods
from tests.safety.addresses import addresses, choices, fill, send, uids
from tests.safety.crawl import crawl
from tests.safety.furnished import furnish

pytestmark = pytest.mark.slow

# The names under which a query, a form or a body takes an id.
ID_FIELDS = ("after", "beside", "case", "cases", "item", "job", "upload")


@pytest.fixture
def admins(make_study):
    """One account, as a member of each study. The other study is the older, so a query without a study finds it."""
    theirs, _ = furnish(make_study, "theirs", lambda name, long=False: f"theirs-{name}", "ada")
    ours, _ = furnish(make_study, "ours", lambda name, long=False: f"ours-{name}", "ada")
    return ours, theirs


def requests(pattern, values, uid):
    for method in methods(fill(pattern, values)):
        yield method, fill(pattern, values), ""
        if uid and method == "GET":
            yield method, fill(pattern, values), dict.fromkeys(ID_FIELDS, str(uid))
        elif uid and method == "POST":
            yield (
                method,
                fill(pattern, values),
                json.dumps({"cases": [str(uid)]}) if "/api/" in pattern else {"case": uid},
            )


def crossings(ours, theirs):
    """The routes at which an id of theirs is treated otherwise than an id of nothing."""
    foreign, found = uids(theirs), set()

    def outcomes(pattern, values, uid=None):
        replies = [send(ours, *request) for request in requests(pattern, values, uid)]
        return [(reply.status_code, b"theirs-" in reply.body) for reply in replies]

    for route, pattern, values in addresses("ours", uids(ours)):
        if "slug" not in values:
            continue
        for name in [name for name in values if f"<uuid:{name}>" in pattern]:
            nothing = outcomes(pattern, {**values, name: uuid4()})
            for uid in choices(pattern, name, "theirs", foreign):
                if outcomes(pattern, {**values, name: uid}) != nothing:
                    found.add(f"{route}: {name}")
        if "<uuid:" in pattern and outcomes(pattern, values, foreign["case"]) != outcomes(pattern, values, uuid4()):
            found.add(f"{route}: a case in the query or the body")
    return found


@pytest.mark.sqlite
def test_another_studys_ids_lead_nowhere_and_no_page_shows_its_text(admins, request):
    planted = study_page()(lambda request, member, case: HttpResponse(Case.objects.filter(uid=case).values_list("key")))
    urls.urlpatterns.append(path("s/<slug:slug>/planted/<uuid:case>", planted, name="planted"))
    clear_url_caches()
    request.addfinalizer(lambda: (urls.urlpatterns.pop(), clear_url_caches()))
    assert crossings(*admins) == {"planted: case"}

    pages = [(address, reply.body) for address, reply in crawl(admins[0])]
    assert sum(b"ours-" in body for _, body in pages) > 50
    assert {address for address, body in pages if b"theirs-" in body} == {"/", "/api/v1/studies"}
