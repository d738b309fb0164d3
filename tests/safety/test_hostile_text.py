"""Every text of a study is hostile, and every page and download is read as its consumer would read it."""

import csv
import io
import json
import traceback
from urllib.parse import parse_qsl, urljoin, urlsplit
from zipfile import ZipFile

import pytest
from markdown_it import MarkdownIt

from tests.safety.addresses import send
from tests.safety.crawl import Page, crawl, kind_of
from tests.safety.furnished import furnish

HOSTILE = """=1+"' x-evil=1 </title></script></textarea><x-evil>{{6*7}}%s"""
MORE = "\r\nX-Evil: 1\n\n<img src=x onerror=x-evil> [a](javascript:x-evil) ![b](/x-evil) --><x-evil>\t=1;=1,=1"
ODD_VALUES = [HOSTILE + MORE, "a\0b", "9" * 30, "²"]


def hostile(name, long=False):
    return f"{HOSTILE}{name}{MORE * long}"


@pytest.fixture
def people(make_study):
    return furnish(make_study, "study", hostile, hostile("admin"))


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


def crash(reply):
    return reply.status_code >= 500 and "".join(traceback.format_exception(*reply.exc_info, limit=-4))[-900:]


def test_hostile_text_stays_text(people):
    faults, showing = set(), set()
    for person in people:
        for address, reply in crawl(person):
            route, kind = kind_of(address)[0], reply.get("Content-Type", "").partition(";")[0]
            found = [*faults_in(kind, reply.body), crash(reply)]
            found += [name for name, value in reply.items() if "<x-evil" in value or name.lower() == "x-evil"]
            if (
                "form-action 'self'" not in reply["Content-Security-Policy"]
                or "unsafe" in reply["Content-Security-Policy"]
            ):
                found.append("a weak CSP")
            faults |= {f"{route}: {fault}" for fault in found if fault}
            if b"x-evil" in reply.body or reply.body.startswith(b"PK"):
                showing.add(route)
    assert not faults, "\n".join(sorted(faults))
    assert showing >= {"review", "queue-item", "report-download", "references-download", "audit-group", "scorers"}


def test_no_value_in_a_form_or_a_query_crashes_a_page(people):
    admin, forms, faults = people[0], {}, set()
    for address, reply in crawl(admin):
        if query := dict(parse_qsl(urlsplit(address).query)):
            forms["GET", *kind_of(address)] = urlsplit(address).path, query
        for form, fields in reply.page.forms if reply.page else ():
            target = urljoin(address, form.get("action") or form.get("hx-post", "")).partition("#")[0]
            fields.pop("csrfmiddlewaretoken", None)
            method = "POST" if "hx-post" in form else form.get("method", "GET").upper()
            if method != "DIALOG":
                forms[method, *kind_of(target), *fields] = target, fields
    assert len(forms) > 30
    for (method, route, *_), (target, fields) in forms.items():
        for name in fields:
            for value in ODD_VALUES:
                reply = send(admin, method, target, {**fields, name: value})
                found = [crash(reply), *faults_in(reply.get("Content-Type", "").partition(";")[0], reply.body)]
                faults |= {f"{method} {route}, {name}={value[:9]!r}: {fault}" for fault in found if fault}
    assert not faults, "\n".join(sorted(faults))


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
