"""How fast a study folder imports and exports, in how much memory, and how long another writer waits meanwhile.

Run `python -m benchmarks.importing [CASES [REVIEWERS]]`. The cases are synthetic, and the reviewers are simulated.
"""

import csv
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.harness import scratch_site

STUDY = """
slug = "{slug}"
questions = [{{key = "tone", prompt = "Tone", type = "choice", labels = ["warm", "cold"]}}]
"""
TEXT = "The parcel came on time, and the note inside it was friendly. " * 5


def main(cases: int = 100_000, reviewers: int = 10) -> None:
    with scratch_site() as scratch:
        # A small study comes first, as it would on a real site, and leaves its statistics with the query planner.
        _run("import", _study(scratch, "small", 1_500))
        _measure(f"Import {cases:,} cases", "import", _study(scratch, "large", cases))
        labels = (
            (f"c{case}", "tone", f"r{reviewer}", "cold" if (case + reviewer) % 50 == 0 else "warm", "rule")
            for case in range(cases)
            for reviewer in range(reviewers)
        )
        table = _table(scratch / "labels.csv", ("case", "question", "reviewer", "label", "origin"), labels)
        _measure(f"Import {cases * reviewers:,} labels", "import", table, "--study", "large")
        _measure("Export them", "export", "large", scratch / "large-export")
        _measure("Export 1,500 cases", "export", "small", scratch / "small-export")
        _review_during(_start("import", scratch / "large", "--study", "again"))


def _review_during(importing: subprocess.Popen[bytes]) -> None:
    from evaluations.models import Study
    from evaluations.studies.turns import mark_changed, turn

    study, waits = Study.objects.get(slug="small"), []
    while importing.poll() is None:
        start = time.perf_counter()
        with turn(study):
            waits.append(1000 * (time.perf_counter() - start))
            mark_changed(study)
        time.sleep(0.02)
    p95 = statistics.quantiles(waits, n=20)[-1]
    print(f"A writer's wait during an import: p95 {p95:.0f} ms, longest {max(waits):.0f} ms")


def _study(scratch: Path, slug: str, cases: int) -> Path:
    folder = scratch / slug
    folder.mkdir()
    (folder / "study.toml").write_text(STUDY.format(slug=slug))
    _table(folder / "cases.csv", ("case", "text"), ((f"c{case}", f"{case}. {TEXT}") for case in range(cases)))
    return folder


def _table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerow(columns)
        csv.writer(file).writerows(rows)
    return path


def _start(*words: str | Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, "-m", "reviewapp", *words], stdout=subprocess.DEVNULL)


def _run(*words: str | Path) -> Any:
    _, status, usage = os.wait4(_start(*words).pid, 0)
    if status:
        sys.exit(f"blindreview {words[0]} failed")
    return usage


def _measure(what: str, *words: str | Path) -> None:
    start = time.perf_counter()
    usage = _run(*words)
    spent = f"{time.perf_counter() - start:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU)"
    print(f"{what}: {spent}, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
