"""Blindreview beside Label Studio and Potato, each on SQLite or files as its own start command runs it.

python -m benchmarks.peers [CASES [PART ...]]
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from benchmarks.harness import Targets
from benchmarks.peer_scripts import browser, common, potato, studio
from benchmarks.sites import Member, call, join, milliseconds, new_site
from tests.services.processes import wait_for

CYCLES, SECONDS = 100, 8
STUDY = 'slug = "new"\nquestions = [{key = "q0", prompt = "Which?", type = "choice", labels = ["a", "b", "c", "d"]}]'


class Reviewer(Member):
    def submit(self, label: str = "") -> None:
        super().submit("abcd"[common.LABELS.index(label)])


def locking(cases: int, targets: Targets) -> None:
    with new_site() as site:
        call(site, "open_study", "study", cases)
        joined = call(site, "join", "study", [f"simulated-{number}" for number in range(8)], "annotator")
        with site.server:
            ours = _rates([Reviewer(site, "study", **each) for each in joined])
    with studio.server("locking") as server:
        of_studio = _rates(studio.setup(server, cases)[1])
    # Its default way of assigning is its fastest.
    with potato.server("locking", cases) as server:
        of_potato = _rates(potato.team_of(server))
    for count, own in ours.items():
        targets.at_most(f"Our errors with {count} reviewing", sum(own["errors"].values()), 0)
        for name, rates, least in (("Label Studio", of_studio, 10), ("Potato", of_potato, 2)):
            theirs = rates[count]["per_s"]
            what = f"Locks a second with {count} reviewing: ours {own['per_s']}, {name} {theirs}; ratio"
            targets.at_least(what, own["per_s"] / theirs, least)


def _rates(team: list[Any]) -> dict[int, dict[str, Any]]:
    """By the number of reviewers. Everyone has a first case, and the server is warm, before the clock starts."""
    for reviewer in team:
        reviewer.next()
    common.drive(team[:1], 3, SECONDS)
    return {count: common.drive(team[:count], CYCLES, SECONDS) for count in (1, 8)}


def browsing(cases: int, targets: Targets) -> None:
    with new_site() as site:
        call(site, "open_study", "study", 1_000)
        [member] = join(site, "study", "simulated")
        with site.server:
            ours = _recorded(lambda: browser.measure("blindreview", member, "/s/study/review/", "Enter", "blindreview"))
    peers = [_recorded(lambda name=name: browser.run(name)) for name in ("ls", "potato", "potato-auto")]
    for step, figure, what, least in (
        ("key_to_next_visible", "p50_ms", "Milliseconds from key press to next case", 6),
        ("cold_load", "bytes", "Bytes of a cold review page", 10),
    ):
        own, best = ours[step][figure], min(peer[step][figure] for peer in peers)
        targets.at_least(f"{what}: ours {own:,}, the best peer's {best:,}; ratio", best / own, least)


def importing(cases: int, targets: Targets) -> None:
    """Our time includes starting the command. Label Studio's server is already running.

    The disk first takes what was written before, so that neither waits for the other's files.
    """
    texts = [common.text(number) for number in range(10 * cases)]
    with new_site() as site:
        folder = site.folder / "study"
        folder.mkdir()
        (folder / "study.toml").write_text(STUDY)
        rows = (json.dumps({"case": f"c{number}", "text": text}) for number, text in enumerate(texts))
        (folder / "cases.jsonl").write_text("\n".join(rows))
        call(site, "count_answers")  # Makes the tables.
        os.sync()
        ours = milliseconds(lambda: site.run("import", folder)) / 1000
    with studio.server("importing") as server:
        os.sync()
        theirs = _recorded(lambda: studio.setup(server, len(texts)))["import"]["wall_s"]
    what = f"Seconds to import {len(texts):,} cases: ours {ours:.1f}, Label Studio {theirs}; ratio"
    targets.at_least(what, theirs / ours, 2)


def exporting(cases: int, targets: Targets) -> None:
    with new_site() as site:
        call(site, "answered_study", "study", cases)
        [admin] = join(site, "study", "admin", role="admin")
        with site.server:
            _export(admin)  # The first waits for the process that runs jobs to start.
            ours = milliseconds(lambda: _export(admin)) / 1000
    theirs = _recorded(lambda: studio.labelled(cases))["export_labelled"]["wall_s"]
    what = f"Seconds to export {cases:,} cases with two answers each: ours {ours:.2f}, Label Studio {theirs}; ratio"
    targets.at_least(what, theirs / ours, 10)


def _export(admin: Member) -> None:
    job = admin.api("POST", "export", json={}).json()["id"]
    wait_for(lambda: admin.api("GET", f"jobs/{job}").json()["finished"])
    admin.api("GET", "export.zip")


def _recorded(work: Callable[[], object]) -> dict[str, dict[str, Any]]:
    """The results that the peers' scripts log meanwhile, by step."""
    with (common.HOME / "results.jsonl").open("a+") as log:
        work()
        return {row["step"]: row for row in map(json.loads, log)}


PARTS = {part.__name__: part for part in (locking, browsing, importing, exporting)}


def main(cases: str = "10000", *names: str) -> None:
    targets = Targets()
    for name in names or PARTS:
        PARTS[name](int(cases), targets)
    targets.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
