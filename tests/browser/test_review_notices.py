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
    expect(page.get_by_text("An audit was done", exact=True)).to_have_count(0)
    review.press("Enter")
    expect(page.get_by_text("1 of 2 done")).to_be_visible()
