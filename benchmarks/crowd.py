"""Simulated reviewers who each lock a case every 10 seconds, on PostgreSQL and gunicorn as docker-compose.yml runs it.

python -m benchmarks.crowd [REVIEWERS [LOCKS_EACH]]
"""

import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import requests

from benchmarks.harness import Targets
from benchmarks.sites import Member, call, join, milliseconds, new_site, p95
from tests.services.processes import Process
from tests.services.stores import running_postgresql

EVERY_SECONDS = 10
GUNICORN = [sys.executable, "-m", "gunicorn", "reviewapp.wsgi", "--workers", "4", "--threads", "8"]


def main(reviewers: int = 200, locks: int = 60) -> None:
    times: list[float] = []
    errors: list[str] = []

    def work(member: Member) -> None:
        # gunicorn drops an idle connection long before the next lock.
        member.http.headers["Connection"] = "close"
        for number in range(locks + 1):
            time.sleep(max(0, first[member.name] + number * EVERY_SECONDS - time.monotonic()))
            try:
                times.append(milliseconds(member.submit)) if number else member.next()
            except requests.RequestException as error:
                errors.append(str(error))

    with running_postgresql(fsync=True) as database, new_site(DATABASE_URL=database.new_database()) as site:
        call(site, "open_study", "study", 10_000)
        members = join(site, "study", *(f"simulated-{number}" for number in range(reviewers)))
        command = [*GUNICORN, "--bind", f"127.0.0.1:{site.port}"]
        server = Process(command, site.folder / "gunicorn.log", site.healthy, env=site.env, cwd=site.folder)
        with server, ThreadPoolExecutor(reviewers) as pool:
            draws = random.Random(0)
            first = {member.name: time.monotonic() + draws.uniform(0, EVERY_SECONDS) for member in members}
            list(pool.map(work, members))
        stored = call(site, "count_answers")

    spread = f"median {statistics.median(times):.1f} ms, p95 {p95(times):.1f} ms, longest {max(times):.0f} ms"
    print(f"{reviewers} reviewers, {len(times)} locks: {spread}", *sorted(set(errors))[:5], sep="\n")
    targets = Targets()
    targets.at_most("Errors", len(errors), 0)
    targets.at_most("Difference between answers acknowledged and stored", abs(len(times) - stored), 0)
    targets.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
