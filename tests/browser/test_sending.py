"""Double clicks, reloads, Enter and an outdated form, in a browser whose scripts are off where they can be."""

import re
import time

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.signals import request_started
from playwright.sync_api import expect

from evaluations.access import links
from evaluations.models import Study, Trial, User
from tests.browser.review_page import sign_in
from tests.trials.support import join, ready


@pytest.fixture
def open_page(live_server, new_page):
    def open_for(person, path, **options):
        page = new_page(**options)
        sign_in(page, live_server.url, person.user)
        page.goto(live_server.url + path)
        return page

    return open_for


@pytest.fixture
def double_click():
    """Clicks again while the server still works on the first click, and checks that both reached it."""
    posts = []

    def hold_up(environ, **_):
        if environ["REQUEST_METHOD"] == "POST":
            posts.append(environ["PATH_INFO"])
            time.sleep(0.6)

    def click(page, name):
        posts.clear()
        button = page.get_by_role("button", name=name)
        with page.expect_event("load"):
            button.evaluate("button => { button.click(); setTimeout(() => button.click(), 300); }")
        assert len(posts) == 2

    request_started.connect(hold_up)
    yield click
    request_started.disconnect(hold_up)


@pytest.mark.slow
def test_a_double_click_signs_in_and_makes_one_study(make_team, live_server, new_page, double_click):
    ada = make_team().ada.user
    User.objects.filter(pk=ada.pk).update(runs_site=True)
    page = new_page()
    page.goto(f"{live_server.url}/join/{links.issue(ada).rpartition('/')[2]}")
    double_click(page, "Continue")
    expect(page).to_have_url(f"{live_server.url}/")
    page.goto(f"{live_server.url}/new/")
    page.locator("[name=title]").fill("Once")
    double_click(page, "Create")
    expect(page).to_have_url(re.compile("/s/once/setup/"))
    assert Study.objects.filter(title="Once").count() == 1


def test_a_reload_shows_the_same_link(make_team, open_page):
    team = make_team()
    team.ada.api("POST", "{study}/members", {"name": "Zoe"})
    page = open_page(team.ada, "/s/study/people", java_script_enabled=False)
    page.get_by_role("button", name="New link").click()
    secret = re.search("/join/([0-9a-f]{40})", page.content())[1]
    page.reload()
    assert secret in page.content()
    assert links.find_link(secret).user.username == "Zoe"


@pytest.mark.slow
def test_enter_does_not_start_a_trial(make_team, open_page):
    team = ready(make_team)
    join(team, "ann", "bo")
    team.lee.pending()
    page = open_page(team.lee, "/s/study/trial/new/", java_script_enabled=False)
    sent = []
    page.on("request", lambda request: sent.append(request.method))
    page.get_by_label("How many cases").fill("2")
    page.keyboard.press("Enter")
    page.get_by_label("These reviewers are simulated").check()
    assert "POST" not in sent
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/trial/1/")
    assert Trial.objects.get().simulated


@pytest.mark.slow
def test_an_outdated_form_is_sent_again_on_purpose(make_team, open_page):
    team = make_team()
    page = open_page(team.ada, "/s/study/setup/rules", allow="409")
    team.ada.api("PATCH", "{study}/protocol", {"suggestions": "never", "title": "Theirs", "guess_tools": True})
    page.get_by_label("Title").fill("Mine")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio", name="Now: Never")).to_be_checked()
    expect(page.get_by_role("radio", name="In your form: Mine")).to_be_checked()
    assert Axe().run(page).response["violations"] == []
    page.get_by_role("button", name="Send it like this").click()
    expect(page.get_by_text("The rules are saved.")).to_be_visible()
    study = Study.objects.get()
    assert (study.title, study.protocol.suggestions) == ("Mine", "never")
