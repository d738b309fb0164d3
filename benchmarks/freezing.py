"""Time and peak memory of `blindreview freeze` on simulated answers, at a tenth of the size and at all of it.

python -m benchmarks.freezing [ANSWERS]
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import Targets, scratch_site

QUESTIONS = 10
CASES_AT_ONCE = 200


def main(answers: int) -> None:
    targets, peaks = Targets(), []
    with scratch_site() as scratch:
        for size in (answers // 10, answers):
            _simulate(f"s{size}", size // (2 * QUESTIONS))
            peaks.append(_freeze(f"s{size}", size, scratch))
    targets.at_most("Peak memory of a freeze ten times as large", peaks[1] / peaks[0], 1.25, "x")
    targets.finish()


def _simulate(slug: str, cases: int) -> None:
    """Two reviewers who agree on every item, written straight to the tables since only the freeze is measured."""
    from evaluations.corpus.bulk import insert
    from evaluations.corpus.chunks import chunks
    from evaluations.models import Answer, Case, Item, Question, Reviewer
    from evaluations.schemes.protocol import Protocol
    from evaluations.schemes.questions import read_scheme
    from evaluations.studies.lifecycle import create_study

    schemes = [read_scheme({"key": f"q{n}", "prompt": "Is it so?", "type": "evidence"}) for n in range(QUESTIONS)]
    study = create_study(slug, slug, Protocol(), schemes)
    questions = list(Question.objects.filter(study=study).values_list("pk", flat=True))
    reviewers = [Reviewer.objects.create(study=study, name=name).pk for name in "ab"]
    said = {"study": study.pk, "label": "documented", "origin": "human"}
    for numbers in chunks(range(cases), CASES_AT_ONCE):
        insert(Case, ["key", "family"], [(str(n), str(n)) for n in numbers], study=study.pk, prompt="Some words. " * 40)
        case_ids = Case.everything.order_by("-pk").values_list("pk", flat=True)[: len(numbers)]
        items = [(case, question) for case in case_ids for question in questions]
        insert(Item, ["case", "question"], items, status="agreed", **said)
        item_ids = Item.everything.order_by("-pk").values_list("pk", flat=True)[: len(items)]
        given = [(item, reviewer) for item in item_ids for reviewer in reviewers]
        insert(Answer, ["item", "reviewer"], given, stage="blind", spans=[[0, 11]], **said)


def _freeze(slug: str, answers: int, scratch: Path) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "reviewapp", "freeze", slug, str(scratch / slug)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("The freeze failed.")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    elapsed, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"Freeze of {answers:,} answers: {elapsed:.0f} s, {busy:.0f} s of CPU, {megabytes:.0f} MB", flush=True)
    return megabytes


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
