"""Chromium, and pages that report whatever goes wrong in them."""

import re
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.services.processes import find_program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OWN_HOSTS = ("127.0.0.1", "localhost")
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


@contextmanager
def chromium():
    program = find_program(["chromium", "chromium-browser", "google-chrome"], "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*QUIET, LOOPBACK_ONLY])
        yield browser
        browser.close()


# On a slow machine a lock can overtake an autosave, which is then rightly refused.
LATE_DRAFT = r"409 .*/draft/"


class Visitor:
    """One person's browser, with its own cookies. Chromium reports a CSP violation as a console error."""

    def __init__(self, browser, allow=(), **options):
        self.allow, self.faults = [LATE_DRAFT, *([allow] if isinstance(allow, str) else allow)], []
        self.context = browser.new_context(**{"viewport": {"width": 1366, "height": 850}, **options})
        self.context.on("console", self._console)
        self.context.on("weberror", lambda error: self._fault(f"Uncaught {error.error}"))
        self.context.on("request", self._request)

    def _console(self, message):
        if message.type == "error":
            self._fault(f"{message.text} at {message.location['url']}")

    def _request(self, request):
        address = urlsplit(request.url)
        if address.hostname and address.hostname not in OWN_HOSTS:
            self._fault(f"Request to another host: {request.url}")

    def _fault(self, text):
        if not any(re.search(pattern, text) for pattern in self.allow):
            self.faults.append(text)


def join(page, link, name=None, password=""):
    """Sign in by a one-time link. The first admin's link asks for a name."""
    page.goto(link)
    if name:
        page.get_by_label("Your name").fill(name)
    page.locator("[name=password]").fill(password)
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url(lambda url: "/join/" not in url)
    return page


def open_tab(page, name):
    """Go to one of the study's pages, through the menu if it has no tab."""
    navigation = page.get_by_role("navigation", name="Study")
    link = navigation.get_by_role("link", name=re.compile(f"^{name}"))
    if not link.count():
        navigation.get_by_role("button", name="More").click()
    link.first.click()
