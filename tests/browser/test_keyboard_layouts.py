import pytest
from playwright.sync_api import expect

from tests.browser.review_page import stored
from tests.cast import CORRECT, QUALITY

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]

OUTPUTS = [{"case": "c0", "tool": "x", "text": "A reply."}]


def send(review, key, code, **more):
    """Press a key as another layout reports it."""
    press = "event => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', event))"
    review.page.evaluate(press, {"key": key, "code": code, "bubbles": True, "cancelable": True, **more})


def test_keys_work_on_azerty_german_and_cyrillic_keyboards(make_team, open_review):
    review = open_review(make_team(questions=[QUALITY | {"max": 9}], outputs=OUTPUTS).ann).ready()
    review.page.evaluate("document.querySelector('[data-do=help]').dataset.key = '['")
    for code, held in [
        ("Digit5", {"modifierAltGraph": True}),
        ("Digit8", {"modifierAltGraph": True, "ctrlKey": True, "altKey": True}),
        ("Digit5", {"altKey": True}),
    ]:
        send(review, "[", code, **held)
        expect(review.page.locator("#help")).to_be_visible()
        review.press("Escape")
    assert review.chosen() == []
    send(review, "é", "Digit2")
    assert review.chosen() == ["2"]
    send(review, "т", "KeyN")
    expect(review.page.get_by_label("Note")).to_be_focused()


def test_an_input_methods_enter_stays_in_its_field(make_team, open_review):
    review = open_review(make_team(questions=[QUALITY | {"max": 100}, CORRECT], outputs=OUTPUTS).ann).ready()
    review.type("50")
    send(review, "Enter", "Enter", isComposing=True)
    send(review, "Enter", "Enter", keyCode=229)
    expect(review.card).to_contain_text("Quality")


def test_a_browser_without_highlights_says_so_and_can_review(make_team, open_review):
    review = open_review(make_team().ann).ready()
    review.page.add_init_script("delete CSS.highlights; delete window.Highlight")
    review.reload()
    expect(review.page.get_by_text("cannot highlight")).to_be_visible()
    review.press("1")
    review.cite_by_search("audit")
    review.finish()
    assert stored() == [("documented", [[28, 53]], "")]
