"""Input that is put back is as old as the page on which it was typed."""

import pytest
from playwright.sync_api import expect

from evaluations.models import Question, Study
from tests.browser.review_page import sign_in
from tests.cast import EVIDENCE, N

pytestmark = pytest.mark.slow


@pytest.fixture
def open_form(live_server, new_page):
    def open_for(admin, path):
        page = new_page(allow="409")
        sign_in(page, live_server.url, admin.user)
        page.goto(live_server.url + path)
        return page

    return open_for


def test_restored_words_do_not_go_over_a_new_version_unasked(make_team, open_form):
    team = make_team()
    team.ann.answer(N)
    page = open_form(team.ada, "/s/study/setup/questions/1")
    page.locator("[name=prompt]").fill("Audited?")
    page.get_by_label("Only the wording").check()
    team.ada.api("PUT", "{study}/questions/audited?change=meaning", {**EVIDENCE, "prompt": "A fee is due"})
    team.ann.answer(N)
    for _ in range(2):
        page.reload()
        expect(page.get_by_text("What you had entered is back")).to_be_visible()
    page.get_by_role("button", name="Save the question").click()
    expect(page.get_by_text("now has another meaning")).to_be_visible()
    expect(page.locator("[name=change]:checked")).to_have_count(0)
    assert Question.objects.get(current=True).scheme.prompt == "A fee is due"
    page.get_by_label("The meaning").check()
    page.get_by_role("button", name="Send it like this").click()
    expect(page.get_by_text("The question is saved.")).to_be_visible()
    assert Question.objects.get(current=True).version == 3


@pytest.mark.parametrize("discarded", [False, True])
def test_restored_guidance_is_as_old_as_the_page_that_it_was_typed_on(make_team, open_form, discarded):
    team = make_team()
    page = open_form(team.ada, "/s/study/setup/guidance")
    page.locator("[name=guidance]").fill("Mine")
    team.ada.api("PATCH", "{study}/protocol", {"guidance": "Newer"})
    page.reload()
    if discarded:
        page.get_by_role("button", name="Discard it").click()
        page.locator("[name=guidance]").fill("Newest")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("The guidance is saved." if discarded else "Not saved yet")).to_be_visible()
    assert Study.objects.get().protocol.guidance == ("Newest" if discarded else "Newer")
