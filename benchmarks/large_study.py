"""A lead's pages on a large study beside a small one, and then reviewing while that site reports and imports.

python -m benchmarks.large_study [ANSWERS]
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.harness import Targets
from benchmarks.sites import Member, call, cases_csv, join, medians, milliseconds, new_site, p95
from tests.services.processes import wait_for
from tests.services.sites import Site

SMALL, QUESTIONS, ROUNDS = 10_000, 10, 7
PAGES = {
    "Home": "/",
    "Overview": "/s/study/",
    "Overview, API": "/api/v1/studies/study/overview",
    "Results grid": "/s/study/cases/",
    "Case list, API": "/api/v1/studies/study/cases",
    "Pending queue": "/s/study/disagreements/",
    "Pending queue, API": "/api/v1/studies/study/pending",
}
PAUSE_SECONDS = 0.05


def main(answers: int) -> None:
    targets = Targets()
    with new_site() as small, new_site() as large:
        for site, size in ((small, SMALL), (large, answers)):
            call(site, "answered_study", "study", size // (2 * QUESTIONS), QUESTIONS)
        call(large, "open_study", "live", 10_000)
        with small.server, large.server:
            compare_pages([join(site, "study", "lead", role="lead")[0] for site in (small, large)], answers, targets)
            review_under_load(large, answers, targets)
    targets.finish()


def compare_pages(leads: list[Member], answers: int, targets: Targets) -> None:
    for lead in leads:
        wait_for(lambda lead=lead: lead.api("GET", "overview").json()["fresh"], pause=0.5)
    for name, path in PAGES.items():
        small, large = medians([partial(lead.ask, "GET", path) for lead in leads], ROUNDS)
        what = f"{name}: {small:.1f} ms at {SMALL:,} answers, {large:.1f} ms at {answers:,}; ratio"
        targets.at_most(what, large / small, 3)


def review_under_load(site: Site, answers: int, targets: Targets) -> None:
    """The import goes into the very study that is being reviewed. Any error ends the benchmark."""
    [reviewer] = join(site, "live", "reviewer")
    [reporter], [importer] = (join(site, slug, "admin", role="admin") for slug in ("study", "live"))
    reviewer.next()
    quiet = p95(review_during(reviewer, lambda: time.sleep(8)))
    loads = {
        f"a report on {answers:,} answers": partial(report, reporter),
        f"an import of {answers // 10:,} cases": partial(upload, importer, cases_csv(answers // 10)),
    }
    for name, work in loads.items():
        times = review_during(reviewer, work)
        what = f"{len(times)} locks during {name}: p95 {p95(times):.1f} ms, longest {max(times):.0f} ms"
        targets.at_most(f"{what}, quiet p95 {quiet:.1f} ms; ratio", p95(times) / quiet, 3)


def review_during(reviewer: Member, work: Callable[[], None]) -> list[float]:
    times = []
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            times.append(milliseconds(reviewer.submit))
            time.sleep(PAUSE_SECONDS)
        working.result()
    return times


def report(admin: Member) -> None:
    wait_for(lambda: admin.api("GET", "report").json()["fresh"], pause=0.5)


def upload(admin: Member, table: str) -> None:
    path = "uploads/" + admin.api("POST", "uploads", files={"files": ("cases.csv", table)}).json()["id"]
    wait_for(lambda: admin.api("GET", path).json()["state"] == "ready", pause=0.5)
    admin.api("POST", f"{path}/import", json={})
    wait_for(lambda: admin.api("GET", path).json()["state"] == "done", seconds=1200, pause=0.5)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
