"""A report on a million answers, beside reading those answers with a plain cursor.

The study is synthetic: 50,000 cases, 10 evidence questions, two simulated reviewers for each item, cited passages,
one model's predictions, and a split and a metadata column to slice by.

python -m benchmarks.report [CASES]
"""

import json
import resource
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable

import django
from django.db import connection, transaction

from benchmarks.harness import Targets, scratch_site

CASES, QUESTIONS, REVIEWERS = int(sys.argv[1]) if sys.argv[1:] else 50_000, 10, 8
# SQL that stands in for random draws, so that every run has the same rows.
TRUTH = "CASE WHEN i.id * 7919 % 100 < 45 THEN 'documented' WHEN i.id * 7919 % 100 < 90 THEN 'not_located' "
TRUTH += "ELSE 'explicitly_missing' END"
SPANS = "'[[' || (i.id * 31 % 9000) || ', ' || (i.id * 31 % 9000 + 40 + i.id % 97) || ']]'"
CITED = f"CASE {TRUTH} WHEN 'not_located' THEN '[]' ELSE {SPANS} END"
DISPUTED, WRONG = "i.id * 104729 % 13 = 0", "i.id * 1299709 % 7 = 0"


@transaction.atomic
def seed() -> None:
    from benchmarks.seeding import fill, numbers
    from evaluations.models import Answer, Case, Item, ModelRun, Prediction, Reviewer
    from evaluations.schemes.protocol import Protocol
    from evaluations.schemes.questions import read_scheme
    from evaluations.studies.lifecycle import create_study

    schemes = [read_scheme({"key": f"q{n}", "prompt": f"Statement {n}", "type": "evidence"}) for n in range(QUESTIONS)]
    study = create_study("large", "Large", Protocol(), schemes)
    Reviewer.objects.bulk_create(Reviewer(study=study, name=f"simulated-{n}") for n in range(REVIEWERS))
    run = ModelRun.objects.create(study=study, model="model")
    fill(
        Case,
        numbers(CASES),
        study=study.pk,
        uid="printf('%032x', i)",
        key="'case-' || i",
        family="'family-' || (i / 2)",
        split="CASE i / 2 % 5 WHEN 0 THEN 'test' ELSE 'train' END",
        metadata="json_object('source', 'source-' || (i % 4))",
    )
    fill(
        Item,
        f"(SELECT (c.id - 1) * {QUESTIONS} + q.id AS id, c.id AS c, q.id AS q "
        "FROM evaluations_case c, evaluations_question q ORDER BY 1) i",
        study=study.pk,
        uid="printf('%032x', i.id)",
        case="i.c",
        question="i.q",
        status=f"CASE WHEN {DISPUTED} THEN 'pending' ELSE 'agreed' END",
        label=f"CASE WHEN {DISPUTED} THEN '' ELSE {TRUTH} END",
        origin=f"CASE WHEN {DISPUTED} THEN '' ELSE 'human' END",
        queue=f"CASE WHEN {DISPUTED} THEN 'dispute' ELSE '' END",
    )
    for seat in range(2):
        fill(
            Answer,
            "evaluations_item i",
            item="i.id",
            reviewer=f"1 + (i.case_id + {seat}) % {REVIEWERS}",
            stage="'blind'",
            origin="'human'",
            label=f"CASE WHEN {seat} AND {DISPUTED} THEN 'ambiguous' ELSE {TRUTH} END",
            seconds="20.5 + i.case_id % 200",
            at="datetime()",
            spans=CITED,
            study=study.pk,
        )
    fill(
        Prediction,
        "evaluations_item i",
        item="i.id",
        model_run=run.pk,
        label=f"CASE WHEN {WRONG} THEN 'not_located' ELSE {TRUTH} END",
        spans=f"CASE WHEN {WRONG} THEN '[]' ELSE {CITED} END",
        study=study.pk,
    )


def read_plainly() -> None:
    """By the database's own driver, without Django's conversion of dates."""
    cursor = sqlite3.connect(connection.settings_dict["NAME"]).execute("SELECT * FROM evaluations_answer")
    assert sum(map(len, iter(lambda: cursor.fetchmany(5_000), []))) == 2 * CASES * QUESTIONS


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and seconds of processor time."""
    clock, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - processor


def measure() -> None:
    """Runs in a process of its own, so that seeding adds nothing to the memory that is measured."""
    django.setup()
    from evaluations.reports.snapshots import take_snapshot
    from evaluations.studies.lifecycle import find_study

    reading = min(timed(read_plainly) for _ in range(2))
    reporting = timed(lambda: take_snapshot(find_study("large")))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([reading, reporting, peak / 1e9]))


def main() -> None:
    with scratch_site():
        seed()
        child = subprocess.run(
            [sys.executable, "-m", __spec__.name, str(CASES), "measure"], stdout=subprocess.PIPE, check=True
        )
    reading, reporting, gigabytes = json.loads(child.stdout)
    print(f"Reading {2 * CASES * QUESTIONS:,} answers: {reading[0]:.1f} s, with {reading[1]:.1f} s of processor time")
    print(f"The report, stored: {reporting[0]:.1f} s, with {reporting[1]:.1f} s of processor time")
    targets = Targets()
    targets.at_most("Report over reading, in processor time", reporting[1] / reading[1], 5, " times")
    targets.at_most("Peak memory", gigabytes, 1, " GB")
    targets.finish()


if __name__ == "__main__":
    measure() if sys.argv[2:] == ["measure"] else main()
