import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.review_page import sign_in
from tests.team.support import with_exercises

pytestmark = pytest.mark.slow


def test_an_annotator_fails_practice_and_a_lead_waves_them_in(make_team, open_review, live_server, new_page):
    study = with_exercises(2, practice=1, pass_mark=100)
    study["labels"][0] |= {"label": "documented", "spans": [[28, 53]]}
    team = make_team(**study)
    review = open_review(team.ann)
    page = review.page
    expect(page.get_by_text("Practice: feedback follows")).to_be_visible()
    review.press("2", "Enter")
    expect(page.get_by_text("The right answer is")).to_be_visible()
    expect(page.locator("blockquote")).to_have_text("An audit was done in May.")
    page.get_by_role("button", name="Show it in the text").click()
    assert review.highlighted("hit") == ["An audit was done in May."]
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="You did not reach the pass mark")).to_be_visible()

    lead = new_page()
    sign_in(lead, live_server.url, team.lee.user)
    lead.goto(f"{live_server.url}/s/study/people/progress")
    lead.get_by_role("button", name="Show scores").click()
    expect(lead.get_by_role("row", name="ann")).to_contain_text("0%")
    assert Axe().run(lead).response["violations"] == []
    lead.get_by_role("button", name="Let start").click()
    lead.get_by_role("spinbutton", name="Quota of ann").fill("1")
    lead.keyboard.press("Enter")
    expect(lead.get_by_text("ann now has a quota of 1")).to_be_visible()
    page.reload()
    expect(page.get_by_text("0 of 1 done")).to_be_visible()
