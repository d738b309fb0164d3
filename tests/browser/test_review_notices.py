import pytest
from playwright.sync_api import expect

from tests.assignment.test_work_left import change_meaning
from tests.browser.review_page import sign_in
from tests.cast import EVIDENCE

pytestmark = pytest.mark.slow


def test_a_reviewer_is_told_of_a_change_without_doing_anything(make_team, open_review, live_server, new_page):
    team = make_team(questions=[{**EVIDENCE, "key": "fee", "prompt": "A fee is due"}, EVIDENCE])
    review = open_review(team.ann, clock=True)
    page, lead = review.page, new_page()
    review.press("2")
    expect(page.get_by_text("Draft saved.")).to_be_visible()
    sign_in(lead, live_server.url, team.lee.user)
    lead.goto(f"{live_server.url}/s/study/people/progress")
    lead.get_by_role("button", name="Free the seat of ann").click()
    expect(lead.get_by_text("ann holds no case now")).to_be_visible()
    page.clock.fast_forward(5000)
    expect(page.get_by_text("no longer kept for you")).to_be_visible()

    change_meaning(team)
    page.clock.fast_forward(5000)
    expect(page.get_by_text("has changed since you opened it")).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("link", name="Go on").click()
    review.ready()
    expect(page.get_by_text("has changed since you opened it")).to_be_hidden()
    expect(page.get_by_text("1 of 2 answered")).to_be_visible()
    expect(page.get_by_text("0 of 1 done")).to_be_visible()


def test_a_changed_case_says_so_once_offers_no_lock_and_keeps_the_note(make_team, open_review):
    team = make_team(questions=[EVIDENCE, {**EVIDENCE, "key": "fee", "prompt": "A fee is due"}])
    review = open_review(team.ann, allow="409")
    page = review.page
    review.press("n")
    page.keyboard.type("My note")
    review.press("Escape")
    change_meaning(team)
    review.press("2")
    review.press("2")
    expect(page.get_by_role("button", name="Lock answers")).to_be_hidden()
    expect(review.status).to_be_empty()
    expect(page.get_by_text("has changed since you opened it")).to_have_count(1)
    expect(page.get_by_text("Ready to lock")).to_be_hidden()
    page.get_by_role("link", name="Go on").click()
    expect(page.locator("textarea").first).to_have_value("My note")
    expect(page.get_by_text("1 of 2 answered")).to_be_visible()
