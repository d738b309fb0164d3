"""A report on a million answers, beside reading those answers with a plain cursor.

The study is synthetic: 50,000 cases, 10 evidence questions, two simulated reviewers for each item, cited passages,
one model's predictions, and a split and a metadata column to slice by.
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

CASES, QUESTIONS, REVIEWERS = 50_000, 10, 8
# SQL that stands in for random draws, so that every run has the same rows.
TRUTH = "CASE WHEN i.id * 7919 % 100 < 45 THEN 'documented' WHEN i.id * 7919 % 100 < 90 THEN 'not_located' "
TRUTH += "ELSE 'explicitly_missing' END"
SPANS = "'[[' || (i.id * 31 % 9000) || ', ' || (i.id * 31 % 9000 + 40 + i.id % 97) || ']]'"
CITED = f"CASE {TRUTH} WHEN 'not_located' THEN '[]' ELSE {SPANS} END"
DISPUTED, WRONG = "i.id * 104729 % 13 = 0", "i.id * 1299709 % 7 = 0"


def fill(table: str, source: str, **columns: object) -> None:
    values = ", ".join(map(str, columns.values()))
    connection.cursor().execute(f"INSERT INTO evaluations_{table} ({', '.join(columns)}) SELECT {values} FROM {source}")


@transaction.atomic
def seed() -> None:
    from evaluations.models import ModelRun, Reviewer
    from evaluations.schemes.protocol import Protocol
    from evaluations.schemes.questions import read_scheme
    from evaluations.studies.lifecycle import create_study

    schemes = [read_scheme({"key": f"q{n}", "prompt": f"Statement {n}", "type": "evidence"}) for n in range(QUESTIONS)]
    study = create_study("large", "Large", Protocol(), schemes)
    Reviewer.objects.bulk_create(Reviewer(study=study, name=f"simulated-{n}") for n in range(REVIEWERS))
    run = ModelRun.objects.create(study=study, model="model")
    shared = {"study_id": study.pk, "metadata": "'{}'"}
    numbers = f"(WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {CASES}) SELECT i FROM n)"
    fill(
        "case",
        numbers,
        study_id=study.pk,
        uid="printf('%032x', i)",
        key="'case-' || i",
        family="'family-' || (i / 2)",
        split="CASE i / 2 % 5 WHEN 0 THEN 'test' ELSE 'train' END",
        metadata="json_object('source', 'source-' || (i % 4))",
        **dict.fromkeys(("kind", "exclusion", "prompt", "reference"), "''"),
    )
    fill(
        "item",
        f"(SELECT (c.id - 1) * {QUESTIONS} + q.id AS id, c.id AS c, q.id AS q "
        "FROM evaluations_case c, evaluations_question q ORDER BY 1) i",
        study_id=study.pk,
        uid="printf('%032x', i.id)",
        case_id="i.c",
        question_id="i.q",
        field="''",
        retired=0,
        status=f"CASE WHEN {DISPUTED} THEN 'pending' ELSE 'agreed' END",
        label=f"CASE WHEN {DISPUTED} THEN '' ELSE {TRUTH} END",
        origin=f"CASE WHEN {DISPUTED} THEN '' ELSE 'human' END",
        queue=f"CASE WHEN {DISPUTED} THEN 'dispute' ELSE '' END",
    )
    for seat in range(2):
        fill(
            "answer",
            "evaluations_item i",
            item_id="i.id",
            reviewer_id=f"1 + (i.case_id + {seat}) % {REVIEWERS}",
            stage="'blind'",
            origin="'human'",
            label=f"CASE WHEN {seat} AND {DISPUTED} THEN 'ambiguous' ELSE {TRUTH} END",
            seconds="20.5 + i.case_id % 200",
            at="datetime()",
            spans=CITED,
            note="''",
            picked="''",
            **shared,
        )
    fill(
        "prediction",
        "evaluations_item i",
        item_id="i.id",
        model_run_id=run.pk,
        label=f"CASE WHEN {WRONG} THEN 'not_located' ELSE {TRUTH} END",
        spans=f"CASE WHEN {WRONG} THEN '[]' ELSE {CITED} END",
        error="''",
        rationale="''",
        **shared,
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
        child = subprocess.run([sys.executable, "-m", __spec__.name, "measure"], stdout=subprocess.PIPE, check=True)
    reading, reporting, gigabytes = json.loads(child.stdout)
    print(f"Reading 1,000,000 answers: {reading[0]:.1f} s, with {reading[1]:.1f} s of processor time")
    print(f"The report, stored: {reporting[0]:.1f} s, with {reporting[1]:.1f} s of processor time")
    targets = Targets()
    targets.at_most("Report over reading, in processor time", reporting[1] / reading[1], 5, " times")
    targets.at_most("Peak memory", gigabytes, 1, " GB")
    targets.finish()


if __name__ == "__main__":
    measure() if sys.argv[1:] == ["measure"] else main()
