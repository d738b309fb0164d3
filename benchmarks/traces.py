"""How soon an agent's trace of 500 steps opens for review, against one of 50."""

import json
import statistics
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import SENTENCE, Targets
from benchmarks.pages import LOCK, new_tab
from benchmarks.sites import join, new_site
from tests.services.pages import chromium
from tests.services.sites import Site

SIZES, ROUNDS = (50, 500), 7
QUESTION = '[[questions]]\nkey = "ok"\nprompt = "Right?"\ntype = "choice"\nabout = "output"\nlabels = ["yes", "no"]\n'
# The frame after the one in which the screen first takes keys.
OPENED = """async () => {
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(".ask.current"));
  await new Promise(requestAnimationFrame);
  return performance.now();
}"""

WHOLE = """async () => {
  const start = performance.now();
  while (document.querySelector(".step[data-waiting]")) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def invent_trace(case: int, steps: int) -> Iterator[dict[str, Any]]:
    """Of every ten steps, three are the user's, four answers in Markdown, and three calls with 700 bytes of JSON."""
    for step in range(steps):
        words = f"Case {case}, step {step}. {SENTENCE}"
        if step % 10 in (0, 4, 8):
            yield {"role": "user", "content": words}
        elif step % 10 in (2, 5, 6):
            call = {"id": f"c{step}", "function": {"name": "list_sailings", "arguments": json.dumps({"day": step})}}
            sailing = {"ref": f"{case}-{step}", "from": "Harbour", "to": "Island", "leaves": "08:15", "status": "open"}
            found = [sailing | {"seats": {"deck": 40, "cabin": each}, "fares": [12, 64]} for each in range(5)]
            yield {"role": "assistant", "content": None, "tool_calls": [call]}
            yield {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(found)}
        else:
            listed = f"1. **Friday**\n   - {SENTENCE}\n2. **Sunday**\n   - Full"
            yield {"role": "assistant", "content": f"{words}\n\n{listed}"}


def import_traces(site: Site, steps: int) -> str:
    slug, cases = f"steps-{steps}", range(ROUNDS + 2)
    (folder := site.folder / slug).mkdir()
    (folder / "study.toml").write_text(f'slug = "{slug}"\ntitle = "{slug}"\nreviewers = 1\n{QUESTION}')
    (folder / "cases.csv").write_text("case,prompt\n" + "".join(f"c{case},Booking {case}\n" for case in cases))
    rows = ({"case": f"c{case}", "tool": "north", "messages": list(invent_trace(case, steps))} for case in cases)
    (folder / "outputs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    site.run("import", folder, "--accept-masking")
    return slug


def time_round(page: Any, address: str, steps: int) -> tuple[float, float, float]:
    """The milliseconds to load the review page, from a lock to the next trace, and from then until all is drawn."""
    page.goto(address, wait_until="commit")
    loaded = page.evaluate(OPENED)
    assert page.locator(".step").count() == steps
    # A reviewer locks a trace that is all drawn, and no drawing may be left to slow the other size down.
    page.evaluate(WHOLE)
    page.keyboard.press("1")
    return loaded, page.evaluate(LOCK), page.evaluate(WHOLE)


def main() -> None:
    with new_site() as site:
        members = [join(site, import_traces(site, steps), f"simulated{steps}")[0] for steps in SIZES]
        with site.server, chromium() as browser:
            tabs = [(new_tab(browser, each), f"{site.url}/s/{each.slug}/review/") for each in members]
            # They take turns, so that a busy machine weighs on both alike. The first round fills the caches.
            _, *rounds = (
                [time_round(*tab, steps) for tab, steps in zip(tabs, SIZES, strict=True)] for _ in range(ROUNDS + 1)
            )
    (short, short_next, _), (long, long_next, rest) = (
        [statistics.median(each[size][way] for each in rounds) for way in range(3)] for size in (0, 1)
    )
    targets = Targets()
    targets.at_most(f"The page opens in {long:.0f} ms with 500 steps, {short:.0f} with 50", long / short, 3, " times")
    locked = f"From a lock to the next trace takes {long_next:.0f} ms with 500 steps, {short_next:.0f} with 50"
    targets.at_most(locked, long_next / short_next, 3, " times")
    print(f"The last of 500 steps is drawn {rest:.0f} ms later")
    targets.finish()


if __name__ == "__main__":
    main()
