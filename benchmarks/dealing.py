"""Lock-and-next must not slow down as a study grows, even for a reviewer who is far ahead of the others.

Each size gets a site of its own on `blindreview serve`, and requests alternate between them so that a busy
machine weighs on both alike.
"""

import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.harness import Targets
from tests.services.sites import Site
from tests.services.stores import running_postgresql

SMALL, LARGE = 1_000, int(sys.argv[1]) if sys.argv[1:] else 100_000
ROUNDS = 200
STUDY = """
slug = "bench"
title = "Benchmark"
questions = [{key = "topic", prompt = "Topic", type = "choice", labels = ["a", "b", "c", "d"]}]
"""
# Seats one simulated reviewer on the first 70% of the tasks, as dealing would have, without 70,000 requests.
GET_AHEAD = """
from django.db import connection
from django.db.models import F
from django.utils import timezone
from evaluations.models import Answer, Assignment, Reviewer, Study, Task
from evaluations.corpus.chunks import chunks
ahead, now = Reviewer.objects.get(name="ahead"), timezone.now()
study = ahead.study
tasks = list(Task.objects.filter(taken=0).order_by("position").values_list("pk", "item_ids")[: study.task_count * 7 // 10])
for chunk in chunks(tasks, 5000):
    seats = Assignment.objects.bulk_create(
        Assignment(study=study, task_id=pk, reviewer=ahead, state="locked", item_ids=items, slots=[], expires_at=now)
        for pk, items in chunk
    )
    Answer.objects.bulk_create(
        Answer(study=study, item_id=seat.item_ids[0], reviewer=ahead, assignment=seat, stage="blind", label="a")
        for seat in seats
    )
    Task.objects.filter(pk__in=dict(chunk)).update(taken=1, queued=F("position") + study.last_position)
Study.objects.update(last_position=2 * study.last_position)
"""


def prepare(site: Site, cases: int) -> None:
    folder = site.folder / "study"
    folder.mkdir()
    (folder / "study.toml").write_text(STUDY)
    rows = (json.dumps({"case": f"c{number}", "text": f"Sentence number {number}."}) for number in range(cases))
    (folder / "cases.jsonl").write_text("\n".join(rows))
    site.run("import", folder)
    for name in ("ahead", "behind"):
        site.invite(name, "bench")


def median_milliseconds(clients: list[httpx.Client]) -> list[float]:
    held = [client.post("studies/bench/next").json() for client in clients]
    times: list[list[float]] = [[] for _ in clients]
    body = {"answers": [{"question": "topic", "label": "a"}], "seconds": 2, "next": True}
    for _ in range(ROUNDS // 2):
        for index, client in enumerate(clients):
            start = time.perf_counter()
            reply = client.post(f"assignments/{held[index]['id']}/lock", json=body)
            times[index].append(1000 * (time.perf_counter() - start))
            held[index] = reply.raise_for_status().json()["next"]
    return [statistics.median(each) for each in times]


def measure(database: str, sites: list[Site], targets: Targets) -> None:
    for site, cases in zip(sites, (SMALL, LARGE), strict=True):
        prepare(site, cases)
    with sites[0].server, sites[1].server:
        for who, name in (("at the start", "ahead"), ("far ahead", "ahead"), ("far behind", "behind")):
            if who == "far ahead":
                for site in sites:
                    site.python(GET_AHEAD)
            small, large = median_milliseconds([site.api(name) for site in sites])
            what = f"{database}, {who}: {small:.1f} ms at {SMALL:,} cases, {large:.1f} ms at {LARGE:,}; ratio"
            targets.at_most(what, large / small, 1.5)


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        measure("SQLite", [Site(folder / f"sqlite-{size}") for size in (SMALL, LARGE)], targets)
        server = stack.enter_context(running_postgresql())
        sites = [Site(folder / f"postgresql-{size}", DATABASE_URL=server.new_database()) for size in (SMALL, LARGE)]
        measure("PostgreSQL", sites, targets)
    targets.finish()


if __name__ == "__main__":
    main()
