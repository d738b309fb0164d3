"""No reviewer may wait for an admin's action, in any study.

python -m benchmarks.admin_actions [PERCENT_OF_FULL_SIZE]
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from html import unescape
from typing import Any

from benchmarks import memory
from benchmarks.harness import Targets
from benchmarks.sites import Member, call, join, milliseconds, new_site, p95
from tests.services.processes import wait_for
from tests.services.sites import Site

PAUSE_SECONDS, QUIET_SECONDS, TAB_SECONDS = 0.2, 6, 12
LABELS = {"q0": "a", "ok": "yes", "best": "tie"}


def main(percent: int) -> None:
    targets = Targets()
    with new_site() as site:
        unwatched(site, percent, targets)
        call(site, "open_study", "live", 10_000)
        with site.server:
            watched(site, percent, targets)
    targets.finish()


def unwatched(site: Site, percent: int, targets: Targets) -> None:
    """While nobody reviews, an import's steps are largest. The first lock to arrive can wait for one whole step."""
    figures = call(site, "run_actions", str(site.folder), percent, module="admin_studies")
    for name, (seconds, busy, longest, longest_busy) in figures.items():
        what = f"{name}: {seconds:.1f} s, {busy:.1f} s of CPU; longest transaction, with {longest_busy:.2f} s of CPU"
        targets.at_most(what, longest, 1, " s")
    few, many = (figures[f"Importing {tools} tools x 3 runs"] for tools in (3, 30))
    targets.at_most(f"Importing 30 tools against 3 (in CPU time {many[1] / few[1]:.2f})", many[0] / few[0], 15, "x")


def watched(site: Site, percent: int, targets: Targets) -> None:
    """One reviewer works in another study, and one in the admin's own where it has work."""
    [other] = join(site, "live", "other")
    [many, reviews_many], [large, reviews_large], [decided, reviews_decided] = (
        [*join(site, slug, "admin", role="admin"), *join(site, slug, "reviewer")]
        for slug in ("tools30", "large", "decided")
    )
    quiet = p95(review_during([other], partial(time.sleep, QUIET_SECONDS))[0])
    limit = max(10 * quiet, 1000)
    print(f"Quiet p95: {quiet:.1f} ms")
    documents = memory.write_study(site.folder / "documents", "files", 10 * percent)
    log = memory.inspect_log(site.folder, 10 * percent)
    # Otherwise the first action's commits would wait for the disk to take these 600 MB.
    os.sync()
    question = {"key": "rating", "prompt": "Rating", "type": "scale", "about": "output", "min": 1, "max": 5}
    run = partial(partial, site.run)
    actions: dict[str, tuple[list[Member], Callable[[], object]]] = {
        "Adding a question": ([reviews_many], partial(change, many, "POST", "questions", question)),
        "Changing reviewers": ([reviews_many], partial(change, many, "PATCH", "protocol", {"reviewers": 2})),
        "Importing 30 tools x 3 runs": (
            [],
            run("import", site.folder / "tools30", "--study", "again", "--accept-masking"),
        ),
        "Drawing a sample": ([reviews_large], partial(change, large, "POST", "sample", {"budget": 2 * percent})),
        "Dropping it": ([reviews_large], partial(change, large, "DELETE", "sample", None)),
        "The Decision tab left open": ([reviews_decided], partial(leave_decision_open, decided, targets)),
        "Auditing and merging duplicates": ([reviews_large], partial(merge, large)),
        "Importing long documents": ([], run("import", documents)),
        "Exporting them": ([], run("export", "files", site.folder / "out")),
        "Importing an Inspect log": ([], run("import", log, "--study", "log", "--origin", "model")),
    }
    for name, (own, action) in actions.items():
        start = time.perf_counter()
        times, alive = review_during([other, *own], action)
        what = f"{name}: {time.perf_counter() - start:.1f} s, /livez within {max(alive):.0f} ms"
        targets.at_most(f"{what}; longest of {len(times)} locks", max(times), limit, " ms")
        shutil.rmtree(site.folder / "out", ignore_errors=True)


def review_during(reviewers: list[Member], action: Callable[[], object]) -> tuple[list[float], list[float]]:
    """The milliseconds that each lock took, and each request for /livez. Any error ends the benchmark."""
    probe = partial(reviewers[0].ask, "GET", "/livez")
    works = [*(partial(lock_and_next, each) for each in reviewers), probe]
    with ThreadPoolExecutor(1 + len(works)) as pool:
        acting = pool.submit(action)
        *locks, alive = pool.map(partial(repeat_until, acting), works)
        acting.result()
    return [each for own in locks for each in own], alive


def repeat_until(acting: Future[object], work: Callable[[], object]) -> list[float]:
    times = [milliseconds(work)]
    while not acting.done():
        time.sleep(PAUSE_SECONDS)
        times.append(milliseconds(work))
    return times


def lock_and_next(reviewer: Member) -> None:
    """It asks for its case first, as a page does that has been told of a change."""
    reply = reviewer.api("POST", "next")
    if reply.status_code == 200:
        sheet = reply.json()
        answers = [ask | {"label": LABELS.get(ask["question"], 3)} for ask in sheet["asks"]]
        path = f"{reviewer.url}/api/v1/assignments/{sheet['id']}/lock"
        locked = reviewer.http.post(path, json={"answers": answers, "seconds": 2}, timeout=120)
        # The admin's change may have withdrawn the case in between.
        assert locked.status_code in (200, 409), locked.text


def change(admin: Member, method: str, path: str, body: Any) -> None:
    admin.api(method, path, json=body)
    wait_for(lambda: not admin.ask("GET", f"/api/v1/studies/{admin.slug}").json()["catching_up"], 600, pause=0.5)


def merge(admin: Member) -> None:
    job = admin.api("POST", "audit").json()["id"]
    wait_for(lambda: admin.api("GET", f"jobs/{job}").json()["finished"], 600, pause=0.5)
    change(admin, "POST", "audit/duplicates/merge", {})


def leave_decision_open(admin: Member, targets: Targets) -> None:
    """Follow the page's own polls, as a browser would."""
    page, end = admin.ask("GET", f"/s/{admin.slug}/decision/").text, time.monotonic() + TAB_SECONDS
    while (polled := re.search(r'hx-get="([^"]+)"', page)) or time.monotonic() < end:
        assert time.monotonic() < end + 120, "The Decision tab never stops asking."
        time.sleep(1)
        page = (polled and admin.ask("GET", unescape(polled[1])).text) or page
    assert "Read report" in page
    targets.at_most("Reports that the open tab stored", admin.api("GET", "reports").json()["count"], 1)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
