"""The review screen as a person uses it."""

from django.conf import settings
from django.test import Client
from playwright.sync_api import expect

from evaluations.models import Answer

# The boxes of the first and the last character of some words, wherever the text's nodes break.
WORD_ENDS = """(text, words) => {
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT), places = [];
  while (walker.nextNode()) for (let i = 0; i < walker.currentNode.length; i++) places.push([walker.currentNode, i]);
  const start = text.textContent.indexOf(words);
  return [start, start + words.length - 1].map((at) => {
    const range = new Range();
    range.setStart(...places[at]);
    range.setEnd(places[at][0], places[at][1] + 1);
    return range.getBoundingClientRect().toJSON();
  });
}"""


def sign_in(page, url, user):
    client = Client()
    client.force_login(user)
    name = settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": url}])


def stored(stage="blind"):
    """Each answer of a stage as (label, spans, note), oldest first."""
    return list(Answer.objects.filter(stage=stage).order_by("pk").values_list("label", "spans", "note"))


class ReviewPage:
    def __init__(self, page):
        self.page = page
        self.card = page.locator(".ask.current")
        self.status = page.locator("[data-status]")
        self.alert = page.locator("[role=alert][data-alert]")
        self.submit = page.locator("[data-submit]")

    def ready(self):
        expect(self.card).to_be_visible()
        expect(self.submit).to_be_enabled()
        return self

    def reload(self):
        self.page.reload()
        self.ready()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def select(self, words, within=""):
        """Drag the mouse over some words of the case, or of the output in slot `within`."""
        first, last = self.page.locator(f'[data-text="{within}"]').evaluate(WORD_ENDS, words)
        mouse = self.page.mouse
        mouse.move(first["left"] + 1, first["top"] + first["height"] / 2)
        mouse.down()
        mouse.move(last["right"] - 1, last["top"] + last["height"] / 2, steps=3)
        mouse.up()

    def cite_by_search(self, words):
        self.press("/")
        self.type(words)
        self.press("Escape", "e")

    def highlighted(self, layer):
        return self.page.evaluate("(layer) => Array.from(CSS.highlights.get(layer) ?? [], String)", layer)

    def chosen(self):
        return self.page.locator('.editor .choice[aria-pressed="true"]').evaluate_all("all => all.map(b => b.value)")

    def saved(self):
        expect(self.status).to_have_text("Draft saved.", timeout=10_000)

    def finish(self, key="Enter"):
        """Lock or go on, and wait for the screen that follows."""
        self.ready()
        leaving = self.page.query_selector("main")
        self.press(key)
        leaving.wait_for_element_state("hidden")

    def go_on_from(self, words):
        """Wait for a notice, and follow its link."""
        notice = self.page.locator("[data-notice-at]")
        expect(notice).to_contain_text(words, timeout=15_000)
        expect(self.alert).to_be_hidden()
        with self.page.expect_navigation():
            notice.get_by_role("link", name="Go on").click()

    def heading(self, words):
        expect(self.page.get_by_role("heading", name=words, exact=True)).to_be_attached()
