"""Every text of a study is hostile, and every page and download is read as its consumer would read it."""

import csv
import io
import json
import traceback
from collections import Counter
from itertools import product
from urllib.parse import parse_qsl, urljoin, urlsplit
from zipfile import ZipFile

import pytest
from markdown_it import MarkdownIt

from tests.safety.addresses import send
from tests.safety.crawl import EACH_KIND, Page, crawl, kind_of
from tests.safety.furnished import furnish

HOSTILE = """=1+"' x-evil=1 </title></script></textarea><x-evil>{{6*7}}%s"""
MORE = "\r\nX-Evil: 1\n\n<img src=x onerror=x-evil> [a](javascript:x-evil) ![b](/x-evil) --><x-evil>\t=1;=1,=1"
ODD_VALUES = [HOSTILE + MORE, "a\0b", "9" * 30, "²"]


def hostile(name, long=False):
    return f"{HOSTILE}{name}{MORE * long}"


def live_markup(html):
    for tag, attributes in Page(html).elements:
        if tag == "x-evil" or any(name == "x-evil" or name.startswith("on") for name in attributes):
            yield f"<{tag}> with {sorted(attributes)}"
        if attributes.get("href", "").startswith("javascript:") or attributes.get("src", "").endswith("/x-evil"):
            yield f"<{tag}> with a hostile address"


def faults_in(name, content):
    """`name` ends with the kind of content."""
    if content.startswith(b"PK"):
        with ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from (f"{member}: {fault}" for fault in faults_in(member, archive.read(member)))
    elif name.endswith(".xml") and (b"<f>" in content or b"<x-evil" in content):
        yield "a formula or markup"
    elif name.endswith("csv"):
        cells = [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")) for cell in row]
        yield from ("a formula" for cell in cells if cell.lstrip().startswith("="))
    elif name.endswith("html"):
        yield from live_markup(content.decode())
    elif name.endswith(".md"):
        yield from live_markup(MarkdownIt("commonmark").enable("table").render(content.decode()))
    elif name.endswith("json") and content:
        json.loads(content)


def faults_of(reply):
    if reply.status_code >= 500:
        yield "".join(traceback.format_exception(*reply.exc_info, limit=-4))[-900:]
    yield from faults_in(reply.get("Content-Type", "").partition(";")[0], reply.body)
    yield from (name for name, value in reply.items() if "<x-evil" in value or name.lower() == "x-evil")
    policy = reply["Content-Security-Policy"]
    if "form-action 'self'" not in policy or "unsafe" in policy:
        yield "a weak CSP"


def forms_in(pages):
    """One of each kind of form and query, as its method, route, address and fields."""
    forms = {}
    for address, reply in pages:
        if query := dict(parse_qsl(urlsplit(address).query)):
            forms["GET", *kind_of(address)] = urlsplit(address).path, query
        for form, fields in reply.page.forms if reply.page else ():
            target = urljoin(address, form.get("action") or form.get("hx-post", "")).partition("#")[0]
            fields.pop("csrfmiddlewaretoken", None)
            fields.pop("form-id", None)
            method = "POST" if "hx-post" in form else form.get("method", "GET").upper()
            if method != "DIALOG":
                forms[method, *kind_of(target), *fields] = target, fields
    return [(method, route, *form) for (method, route, *_), form in forms.items()]


@pytest.fixture
def people(make_study):
    return furnish(make_study, "study", hostile, hostile("admin"))


def test_stored_hostile_text_stays_text_and_crashes_nothing(people):
    replies = [(kind_of(address)[0], reply) for person in people for address, reply in crawl(person)]
    faults = {f"{route}: {fault}" for route, reply in replies for fault in faults_of(reply)}
    showing = {route for route, reply in replies if b"x-evil" in reply.body or reply.body.startswith(b"PK")}
    assert not faults, "\n".join(sorted(faults))
    assert showing >= {"review", "queue-item", "report-download", "references-download", "audit-group", "scorers"}


@pytest.mark.slow
def test_typed_hostile_text_stays_text_and_crashes_nothing(people):
    admin, _ = people
    forms, tries, faults = forms_in(list(crawl(admin))), Counter(), set()
    for method, route, target, fields in forms:
        # The report's links put the same few filters together in dozens of ways.
        tries.update((route, name) for name in fields)
        fresh = [name for name in fields if method == "POST" or tries[route, name] <= EACH_KIND]
        for name, value in product(fresh, ODD_VALUES):
            reply = send(admin, method, target, {**fields, name: value})
            faults |= {f"{method} {route}, {name}={value[:9]!r}: {fault}" for fault in faults_of(reply)}
    assert not faults, "\n".join(sorted(faults))
    assert len(forms) > 30


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("html", f'<p title="{HOSTILE}">'),
        ("html", f"<title>{HOSTILE}"),
        ("csv", "a,=1"),
        ("a.md", MORE),
        ("a.xml", "<f>"),
    ],
)
def test_the_check_finds_text_that_was_not_escaped(name, content):
    assert list(faults_in(name, content.encode()))
