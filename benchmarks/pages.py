"""A long PDF in the page view: how soon it shows, what it weighs, and the browser's memory while it is scrolled.

Review of plain text is also timed beside release 0.1.0, which is taken from the git history.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from typing import Any

from benchmarks.harness import Targets
from benchmarks.sites import Member, call, join, new_site
from tests.services.pages import chromium
from tests.services.sites import Site
from tests.shared import SHARED

FILES = {"short": "pdflatex-4-pages.pdf", "book": "GeoTopo-komprimiert.pdf"}
QUESTION = '[[questions]]\nkey = "proved"\nprompt = "A theorem is proved"\ntype = "evidence"\n'
RELEASE = "ef7049a"
ROUNDS, LOCKS, PAGES, WARM_PAGES = 5, 60, 117, 30
DRAWN = """(number) => document.querySelector(`.paper.drawn[data-page="${number}"]:is(.worded, .wordless)`)
    && performance.now()"""
# From the key that locks to the frame that shows the next case.
LOCK = """async () => {
  const [main, start] = [document.querySelector("main"), performance.now()];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (main.isConnected || !document.querySelector(".ask.current"));
  return performance.now() - start;
}"""


def new_tab(browser: Any, member: Member) -> Any:
    context = browser.new_context(viewport={"width": 1360, "height": 800})
    context.add_cookies([{"name": "sessionid", "value": member.http.cookies["sessionid"], "url": member.url}])
    return context.new_page()


def open_cold(browser: Any, site: Site, member: Member) -> tuple[float, float]:
    """The milliseconds until page 1 can be read and selected, and the kB received, with nothing cached anywhere."""
    shutil.rmtree(site.data / "uploads" / "page-cache", ignore_errors=True)
    page, finished = new_tab(browser, member), []
    page.on("requestfinished", lambda request: finished.append(request))
    page.goto(f"{site.url}/s/{member.slug}/review/", wait_until="commit")
    visible = page.wait_for_function(DRAWN, arg=1).json_value()
    page.wait_for_load_state("networkidle")
    sizes = [request.sizes() for request in finished]
    page.context.close()
    return visible, sum(each["responseHeadersSize"] + each["responseBodySize"] for each in sizes) / 1000


def memory(browser: Any, page: Any) -> dict[str, float]:
    """What the tab holds once its garbage is collected."""
    tab = page.context.new_cdp_session(page)
    tab.send("HeapProfiler.collectGarbage")
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    ids = ",".join(str(each["id"]) for each in processes if each["type"] == "renderer")
    resident = subprocess.run(["ps", "-o", "rss=", "-p", ids], capture_output=True, text=True, check=True).stdout
    return {
        "script heap in MB": tab.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
        "DOM nodes": tab.send("Memory.getDOMCounters")["nodes"],
        "resident memory in MB": max(map(int, resident.split())) / 1024,
    }


def scroll_through(browser: Any, member: Member, targets: Targets) -> None:
    page, held = new_tab(browser, member), []
    page.goto(f"{member.url}/s/{member.slug}/review/")
    for number in range(1, PAGES + 1):
        page.wait_for_function(DRAWN, arg=number)
        if number in (WARM_PAGES, PAGES):
            held.append(memory(browser, page))
        page.keyboard.press("]")
    page.context.close()
    for name, early in held[0].items():
        late = held[1][name]
        what = f"The {name}: {early:.1f} at page {WARM_PAGES} and {late:.1f} at page {PAGES}, or"
        targets.at_most(what, late / early, 1.25, " times")


def time_pages(browser: Any, targets: Targets) -> None:
    with new_site() as site:
        members = {}
        for slug, name in FILES.items():
            (folder := site.folder / slug).mkdir()
            (folder / "study.toml").write_text(f'slug = "{slug}"\ntitle = "{slug}"\n{QUESTION}')
            (folder / "cases.csv").write_text(f"case,file\none,{name}\n")
            shutil.copyfile(SHARED / "formats" / "pdf" / name, folder / name)
            site.run("import", folder, "--accept-masking")
            [members[slug]] = join(site, slug, "simulated")
        with site.server:
            # The first round starts the server's reading process, and does not count.
            _, *rounds = ([open_cold(browser, site, each) for each in members.values()] for _ in range(ROUNDS + 1))
            short, book = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
            targets.at_most(
                f"Page 1 of the book in {book:.0f} ms, of 4 pages in {short:.0f}", book / short, 2, " times"
            )
            targets.at_most("Sent for the book's first screen", max(each[1][1] for each in rounds), 400, " kB")
            scroll_through(browser, members["book"], targets)


def time_plain_text(browser: Any, targets: Targets) -> None:
    with ExitStack() as stack:
        release = stack.enter_context(tempfile.TemporaryDirectory())
        archive = subprocess.run(["git", "archive", RELEASE], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-xC", release], input=archive, check=True)
        tabs, asked = [], []
        for site in (stack.enter_context(new_site(PYTHONPATH=release)), stack.enter_context(new_site())):
            call(site, "open_study", "study", LOCKS + 5)
            [member] = join(site, "study", "simulated")
            stack.enter_context(site.server)
            tabs.append(new_tab(browser, member))
            tabs[-1].on("request", lambda request: asked.append(request.url))
            tabs[-1].goto(f"{site.url}/s/study/review/")

        def lock(page: Any) -> float:
            page.locator("[data-submit]:enabled").wait_for()
            page.keyboard.press("1")
            return float(page.evaluate(LOCK))

        # They take turns, also at going first, so that a busy machine weighs on both alike.
        times: dict[Any, list[float]] = {page: [] for page in tabs}
        for number in range(LOCKS):
            for page in tabs[:: -1 if number % 2 else 1]:
                times[page].append(lock(page))
    before, now = map(statistics.median, times.values())
    targets.at_most(f"The next plain text in {now:.0f} ms, and in 0.1.0 in {before:.0f}", now / before, 1.1, " times")
    targets.at_most("Requests for the page view's files with plain text", sum("/pages" in url for url in asked), 0)


def main() -> None:
    if not SHARED.is_dir():
        print("Skipped: the sample PDFs in ../shared are not here.")
        sys.exit()
    targets = Targets()
    with chromium() as browser:
        time_pages(browser, targets)
        time_plain_text(browser, targets)
    targets.finish()


if __name__ == "__main__":
    main()
