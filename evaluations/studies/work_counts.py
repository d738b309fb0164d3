"""The stored counts from which work left is read. Every function here runs within `study_transaction`.

A study counts its vacant shared tasks, and each reviewer how many of those they are shut out of, so that the
difference is what the shared lines hold for them. Nothing else writes these counts: a change to one task's seats goes
through `assignment.seats.change_seats`, and any other write to tasks, named seats or bars stands inside `recounting`.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import connection

from evaluations.models import Bar, Case, Reviewer, Study, Task
from evaluations.models.bulk import among
from evaluations.models.statements import execute
from evaluations.models.work import SECOND_REVIEW_WAITS
from evaluations.studies.horizons import Horizon, horizon_of

FAMILIES_AT_ONCE = 1_000
# By column and reviewer; a study's own columns stand under None.
Counts = Counter[tuple[str, int | None]]

# Pairs of a reviewer and one of the tasks in `chosen` that no line offers them: the opposite of `seats.undealt_tasks`.
# Each condition on `o` names `t` too, even the one for "is reserved", or SQLite reads every task into a Bloom filter.
SHUT_OUT = """
SELECT a.reviewer_id AS reviewer, t.id AS task FROM chosen t JOIN evaluations_assignment a ON a.task_id = t.id
UNION SELECT f.reviewer_id, t.id FROM chosen t JOIN evaluations_firstreviewer f ON f.task_id = t.id
UNION SELECT b.reviewer_id, t.id FROM chosen t
    CROSS JOIN evaluations_bar b WHERE b.family = t.family AND b.study_id = t.study_id
    AND b.newest_case >= t.newest_case AND b.newest_output >= t.newest_output
UNION SELECT r.id, t.id FROM chosen t
    CROSS JOIN evaluations_reviewer r WHERE r.study_id = t.study_id AND r.unblinded_through >= t.newest_case
    AND r.unblinded_through_output >= t.newest_output
UNION SELECT o.reserved_for_id, t.id FROM chosen t
    CROSS JOIN evaluations_task o WHERE o.family = t.family AND o.study_id = t.study_id
    AND o.reserved_for_id > -t.id AND (o.purpose = 'trial') > (t.purpose = 'trial')"""
SHUT_OUT_READS = "id, study_id, family, purpose, newest_case, newest_output"
# A seat that is kept for someone is counted among their named seats instead.
NAMED = "SELECT n.reviewer_id AS reviewer, t.id AS task FROM chosen t JOIN evaluations_namedseat n ON n.task_id = t.id"

COUNT = f"""
WITH scope AS (
    SELECT {SHUT_OUT_READS}, reserved_for_id, vacant, seats + extra_seats - taken AS free
    FROM evaluations_task WHERE case_id IN ({{cases}}) AND NOT closed AND purpose NOT IN ('practice', 'check')),
chosen AS (SELECT * FROM scope WHERE vacant)
SELECT 'task_count', CAST(NULL AS bigint), COUNT(*) FROM scope WHERE reserved_for_id IS NULL
UNION ALL SELECT 'vacant_count', NULL, COUNT(*) FROM chosen WHERE reserved_for_id IS NULL
UNION ALL SELECT 'free_seats', NULL, COALESCE(SUM(free), 0) FROM chosen WHERE reserved_for_id IS NULL
UNION ALL SELECT 'reserved_left', reserved_for_id, COUNT(*) FROM chosen WHERE reserved_for_id IS NOT NULL GROUP BY 2
UNION ALL SELECT 'named_left', n.reviewer_id, COUNT(*) FROM scope t
    JOIN evaluations_namedseat n ON n.task_id = t.id GROUP BY 2
UNION ALL SELECT CASE WHEN t.reserved_for_id IS NULL THEN 'shut_out_count' ELSE 'reserved_left' END, shut.reviewer,
    SUM(CASE WHEN t.reserved_for_id IS NULL THEN 1 ELSE -1 END)
    FROM ({SHUT_OUT} UNION {NAMED}) shut JOIN evaluations_task t ON t.id = shut.task
    WHERE t.reserved_for_id IS NULL OR t.reserved_for_id = shut.reviewer GROUP BY 1, 2"""

MOVE_SHUT_OUT = f"""
UPDATE evaluations_reviewer SET shut_out_count = shut_out_count + %s WHERE id IN (
    WITH chosen AS (SELECT {SHUT_OUT_READS} FROM evaluations_task WHERE id = %s)
    SELECT reviewer FROM ({SHUT_OUT} UNION {NAMED}) shut)"""

OPEN_TO_ONE = f"""
WITH chosen AS (SELECT {SHUT_OUT_READS} FROM evaluations_task WHERE id IN ({{tasks}}))
SELECT COUNT(*) FROM chosen WHERE id NOT IN (SELECT task FROM ({SHUT_OUT} UNION {NAMED}) shut WHERE reviewer = %s)"""


@contextmanager
def recounting(study: Study, case_ids: Collection[int]) -> Iterator[None]:
    """Count these cases' tasks before and after a change, and store the difference. It costs what they do.

    Nothing inside it may change seats through `change_seats`, or the change would be counted twice.
    """
    before = _count(case_ids)
    yield
    change = _count(case_ids)
    change.subtract(before)
    add_to_study(study, **{column: by for (column, who), by in change.items() if who is None})
    for (column, who), by in change.items():
        if who is not None:
            add_to_reviewer(who, **{column: by})


def _count(case_ids: Collection[int]) -> Counts:
    counts = Counts()
    if case_ids:
        these = among(case_ids)
        with connection.cursor() as cursor:
            cursor.execute(COUNT.format(cases=these.sql), these.params)
            for column, who, count in cursor.fetchall():
                counts[column, who] += int(count)
    return counts


def cases_of(study: Study, families: Collection[str]) -> list[int]:
    """The ids of these families' cases."""
    cases = Case.everything.filter(study=study).values_list("pk", flat=True)
    return [pk for some in _in_parts(families) for pk in cases.filter(family__in=some)]


def add_bars(reviewer: Reviewer, families: Collection[str], reach: Horizon | None = None) -> None:
    """Shut a reviewer out of what these families hold now, or held at an earlier horizon. No bar is ever narrowed."""
    reach = reach or horizon_of(reviewer.study)
    for some in _in_parts(families):
        wanted = dict.fromkeys(some, reach)
        for bar in Bar.objects.filter(reviewer=reviewer, family__in=some):
            if horizon_of(bar).covers(reach):
                del wanted[bar.family]
            else:
                wanted[bar.family] = reach.widened(horizon_of(bar))
        with recounting(reviewer.study, cases_of(reviewer.study, wanted)):
            store_bars(reviewer.study, {(reviewer.pk, family): each for family, each in wanted.items()})


def store_bars(study: Study, bars: Mapping[tuple[int, str], Horizon]) -> None:
    """Write bars by reviewer and family, inside `recounting` if those families have tasks."""
    Bar.objects.bulk_create(
        (
            Bar(study=study, reviewer_id=reviewer, family=family, newest_case=reach.case, newest_output=reach.output)
            for (reviewer, family), reach in bars.items()
        ),
        update_conflicts=True,
        unique_fields=["reviewer", "family"],
        update_fields=["newest_case", "newest_output"],
    )


def _in_parts(families: Collection[str]) -> Iterator[set[str]]:
    listed = list(families)
    return (set(listed[start : start + FAMILIES_AT_ONCE]) for start in range(0, len(listed), FAMILIES_AT_ONCE))


def count_vacancy(task: Task) -> None:
    """Tell those who are shut out of a shared task that it has just joined the lines, or left them."""
    execute(MOVE_SHUT_OUT, [1 if task.vacant else -1, task.pk])


def shut_out_of_all(reviewer: Reviewer) -> None:
    """Count someone who has just unblinded as shut out of every task but the revisions, without reading the rest."""
    vacant = Study.objects.filter(pk=reviewer.study_id).values("vacant_count")
    Reviewer.objects.filter(pk=reviewer.pk).update(shut_out_count=vacant, reserved_left=0)
    revisions = Task.objects.filter(SECOND_REVIEW_WAITS, study=reviewer.study_id, purpose=Task.Purpose.REVISION)
    with connection.cursor() as cursor:
        if ids := ",".join(f"{pk:d}" for pk in revisions.values_list("pk", flat=True)):
            cursor.execute(OPEN_TO_ONE.format(tasks=ids), [reviewer.pk])
            add_to_reviewer(reviewer.pk, shut_out_count=-cursor.fetchone()[0])


def add_to_study(study: Study, **changes: int) -> None:
    """Add to a study's counts, in the database and on this copy of its row."""
    _add(Study, study.pk, changes)
    for column, by in changes.items():
        setattr(study, column, getattr(study, column) + by)


def add_to_reviewer(reviewer_id: int, **changes: int) -> None:
    """Add to a reviewer's counts. Other people's work moves them too, so a copy of the row is never trusted."""
    _add(Reviewer, reviewer_id, changes)


def _add(model: Any, pk: int, changes: dict[str, int]) -> None:
    if changes := {column: by for column, by in changes.items() if by}:
        columns = ", ".join(f"{column} = {column} + %s" for column in changes)
        execute(f"UPDATE {model._meta.db_table} SET {columns} WHERE id = %s", [*changes.values(), pk])
