import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("width", "first"), [(1360, "My work"), (390, "Overview")])
def test_the_menu_works_by_keyboard_and_its_keys_answer_nothing(make_team, open_review, width, first):
    review = open_review(make_team().ada, viewport={"width": width, "height": 800}).ready()
    page, menu = review.page, review.page.locator("#more")
    page.get_by_role("button", name="More").focus()
    review.press("Enter", "2", "Tab")
    expect(menu.get_by_role("link", name=first)).to_be_focused()
    expect(menu).to_be_in_viewport(ratio=1)
    review.press("Escape")
    expect(menu).to_be_hidden()
    expect(page.locator(".ask :checked")).to_have_count(0)
