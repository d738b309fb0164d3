"""A tab of Firefox or WebKit as a person uses it. Keys and the mouse go through the browser's own input."""

import os

from django.conf import settings
from django.test import Client
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.review_page import WORD_ENDS

# Keeps a page's errors in the tab's name, which outlasts the page.
_WATCH = """window.watched ??= ["error", "unhandledrejection", "securitypolicyviolation"].map((type) =>
  addEventListener(type, (event) => {
    window.name += `${type}: ${event.message ?? event.reason ?? event.violatedDirective}\\n`;
  }));"""
_FIND = """(selector, words) => document.readyState === "complete" && [...document.querySelectorAll(selector)].find(
  (each) => each.checkVisibility() && !each.disabled && each.textContent.replace(/\\s+/g, " ").includes(words))"""

_OPTION = """(label, value) => [...document.querySelectorAll("option")].find((option) => option.value === value &&
  [...option.closest("select").labels].some((each) => each.textContent.includes(label)))"""


class EngineTab:
    def __init__(self, driver, url):
        self.driver, self.url = driver, url
        driver.get(f"{url}/healthz")

    def run(self, function, *arguments):
        return self.driver.execute_script(f"{_WATCH} return ({function})(...arguments)", *arguments)

    def wait(self, function, *arguments):
        """The first true value of a function in the page."""
        waiting = WebDriverWait(self.driver, 60, 0.1)
        return waiting.until(lambda _: self.run(function, *arguments), f"{function} {arguments}")

    def shown(self, selector, words):
        return self.run(_FIND, selector, words)

    def find(self, selector, words=""):
        """Wait for an element that is shown, is enabled and holds these words."""
        return self.wait(_FIND, selector, words)

    def open(self, path, person):
        client, name = Client(), settings.SESSION_COOKIE_NAME
        client.force_login(person.user)
        self.driver.add_cookie({"name": name, "value": client.cookies[name].value, "path": "/"})
        self.driver.get(self.url + path)

    def click(self, words, selector="a, button, label, summary"):
        self.find(selector, words).click()

    def choose(self, label, value):
        """Pick a value in the list with this label."""
        self.wait(_OPTION, label, value).click()

    def press(self, *keys, holding=None):
        actions = ActionChains(self.driver)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    def drag(self, start, end):
        actions = ActionChains(self.driver, duration=50)
        mouse = actions.w3c_actions.pointer_action
        mouse.move_to_location(*map(round, start)).pointer_down()
        mouse.move_to_location(*(round((one + other) / 2) for one, other in zip(start, end, strict=True)))
        mouse.move_to_location(*map(round, end)).pointer_up()
        actions.perform()

    def select(self, words, within=""):
        """Drag the mouse over some words of the case, or of the output in slot `within`."""
        first, last = self.run(WORD_ENDS, self.find(f'[data-text="{within}"]'), words)
        self.drag(
            *((x, box["top"] + box["height"] / 2) for x, box in [(first["left"] + 1, first), (last["right"] - 1, last)])
        )

    def point(self, page, x, y):
        """Where fractions of a document's page are in the window, once it is drawn."""
        sheet = self.find(f'.paper.drawn.worded[data-page="{page}"]')
        box = self.run("(sheet) => sheet.getBoundingClientRect().toJSON()", sheet)
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def highlighted(self, layer):
        return self.run("(layer) => Array.from(CSS.highlights.get(layer) ?? [], String)", layer)

    def look(self, name):
        """Check that the screen fits its window. PICTURES=FOLDER keeps a screenshot."""
        if folder := os.environ.get("PICTURES"):
            self.driver.save_screenshot(f"{folder}/{name}-{self.driver.name}.png")
        assert self.run("() => document.documentElement.scrollWidth <= innerWidth"), f"{name} scrolls sideways"

    def leave(self):
        """Sign out, so that no late reply can end the next person's session."""
        self.driver.get(f"{self.url}/healthz")
        self.driver.delete_all_cookies()

    def take_faults(self):
        return self.run("() => { const faults = window.name; window.name = ''; return faults }").splitlines()
