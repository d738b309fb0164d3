"""Whether what a browser shows is accessible and fits its window.

ALL_LOOKS=1 tries both widths in both colour schemes. PICTURES=FOLDER keeps a screenshot of each.
"""

import os
from itertools import product

from axe_playwright_python.base import AXE_SCRIPT

LOOKS = [("light", 1360), ("dark", 390)]
if os.environ.get("ALL_LOOKS"):
    LOOKS = list(product(("light", "dark"), (1280, 390)))
VIOLATIONS = """async () => {
  const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
  const { violations } = await axe.run({ runOnly, resultTypes: ["violations"] });
  return violations.map(({ id, nodes }) => `${id} at ${nodes[0].html.slice(0, 120)}`);
}"""


def awkward(name, long=False):
    return f"{name}{'Unbroken' * 7}" if not long else f"هذه جملة عربية طويلة، وفيها رقم 12. {name}{'Unbroken' * 12}"


def faults_of(page, name):
    page.evaluate(AXE_SCRIPT)
    for scheme, width in LOOKS:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 850})
        found = page.evaluate(VIOLATIONS)
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append("scrolls sideways")
        if folder := os.environ.get("PICTURES"):
            page.screenshot(path=f"{folder}/{name}-{scheme}-{width}.png", full_page=True)
        yield from (f"{name}, {scheme} at {width}: {fault}" for fault in found)
