"""Every page, filled with long unbroken and right-to-left text, is accessible and fits its window."""

import re
from urllib.parse import urlencode, urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.access import links
from evaluations.models import Item
from evaluations.studies import offers
from tests.blinding.walk import routes
from tests.browser.looks import awkward, faults_of
from tests.browser.review_page import sign_in
from tests.cast import D, N, Person, Team, label
from tests.decisions.support import PRIVACY, comparison
from tests.jobs.running import run_due
from tests.safety.crawl import crawl, kind_of
from tests.safety.furnished import furnish
from tests.team.crowd import Outsider, make_link

pytestmark = pytest.mark.slow

# The API, downloads, a PDF's pages, pictures, and the address that only leads to the latest trial.
NO_PAGE = re.compile(r"^/api/|\.\w+$|/pages(/|$)|/images/|/trial/$")


def crawled(admin):
    """A page for each route and each template that the admin can reach, and the routes that give no page."""
    pages, seen, no_pages = [], set(), set()
    for address, reply in crawl(admin):
        route = kind_of(address)[0]
        if reply.status_code == 200 and reply.body.lstrip().startswith(b"<!doctype") and not NO_PAGE.search(address):
            parts = {route, *(template.name for template in reply.templates)}
            if parts - seen:
                pages.append((admin, address))
            seen |= parts
        elif reply.status_code in (200, 405):
            no_pages.add(route)
    return pages, no_pages - seen


def entrances(admin, outsider, mailbox):
    """Pages whose address is a secret, and those for people who are not signed in."""
    outsider.api("POST", "email", {"email": "someone@example.org"})
    return [
        (None, "/accounts/login/"),
        (None, links.issue(outsider.user)),
        (outsider, offers.make_offer(outsider.user, "lead", admin.member)),
        (outsider, re.search(r"http\S+", mailbox[-1].body)[0]),
        (outsider, "/accounts/logout/"),
        (outsider, "/accounts/password/set/"),
    ]


def taking_part(make_study):
    """A join link, its admin's page, and the end of a worker's part."""
    admin = Team(make_study(slug="crowd")).ada
    path, _ = make_link(admin, consent=awkward("consent", True), completion_code=awkward("code")[:100])
    worker = Outsider(path, "w" * 100).join()
    worker.answer()
    return [(None, path), (worker.member, "/take-part/"), (admin, "/s/crowd/people/workers")]


def uploads(admin):
    sheet = f"{awkward('id')},{awkward('prompt')}\n1,{awkward('asked', True)}\n".encode()
    for address in ("/s/study/setup/uploads/", "/new/uploads/"):
        sent = admin.pages.post(address, {"files": SimpleUploadedFile(f"{awkward('file')}.csv", sheet)})
        run_due()
        yield admin, sent.url


def still_blind(make_study):
    """What annotators see in each state of their work, and what leads are asked before they see more."""
    disputed = [label("c0", "x", "documented", spans=D["spans"]), label("c0", "y", "not_located")]
    team = Team(make_study(slug="blind", cases=3, labels=disputed))
    locked, skipped = team.ann.answer(N), team.ann.next()
    team.ann.send("skip", skipped)
    yield from ((team.ann, f"/work/{work['id']}/") for work in (locked, skipped))
    yield from ((team.ann, f"/s/blind/{page}") for page in ("", "review/", "work/", "people", "no-such-page"))
    yield from ((team.ada, f"/s/blind/{page}") for page in ("", "disagreements/", "unblind/"))
    yield team.lee, f"/items/{Item.objects.get(study=team.study, status='pending').uid}/"


def kept_waiting(make_study):
    team = Team(make_study(slug="held", reviewers=1))
    team.ann.next()
    return team.bo, "/s/held/review/"


def tag_to_check(make_study):
    tags = {(0, "one"): [{"tag": "privacy", "severity": "critical"}]}
    lead = Team(make_study(slug="tools", **comparison({"one": [1], "two": [5]}, tags=tags, decision=PRIVACY))).lee
    lead.pages.post("/s/tools/results/open")
    return lead, re.search(r'/s/tools/decision/tags/[^"]+', lead.pages.get("/s/tools/decision/").text)[0]


def test_every_page_is_accessible_and_fits(make_study, live_server, new_page, settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    admin, ann = furnish(make_study, "study", awkward, awkward("admin"))
    pages, no_pages = crawled(admin)
    mapping = urlencode({"source": awkward("found"), "target": awkward("level")})
    pages += [(ann, "/s/study/review/"), (admin, f"/s/study/audit/schemes/new?{mapping}"), *uploads(admin)]
    pages += [*still_blind(make_study), kept_waiting(make_study), tag_to_check(make_study)]
    pages += taking_part(make_study)
    pages += entrances(admin, Person(admin.member.study, awkward("outsider"), role=None), mailoutbox)

    page, faults, reached = new_page(allow="status of 40[34]"), [], set()
    for number, (person, address) in enumerate(pages):
        page.context.clear_cookies()
        if person:
            sign_in(page, live_server.url, person.user)
        reply = page.goto(live_server.url + urlsplit(address)._replace(scheme="", netloc="").geturl())
        route, *_ = kind_of(urlsplit(page.url).path) or ["none"]
        if reply.ok:
            reached.add(route)
        page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true })")
        faults += faults_of(page, f"{number:02}-{route}")

    expected = {route for route, pattern in routes() if not NO_PAGE.search(pattern)} - no_pages
    faults += [f"{route} was not reached" for route in sorted(expected - reached)]
    assert not faults, "\n".join(faults)
