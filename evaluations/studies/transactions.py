"""A study's transactions: one for writing, which holds the study, and one for long reads, which holds up nobody.

A study has one writer at a time, so that seats, cursors and statuses are never computed from stale rows.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection, transaction
from django.db.models import QuerySet

from evaluations.errors import NotFound
from evaluations.models import Study
from evaluations.models.statements import Prepared, execute, reread
from evaluations.studies.stopping import ask_for_look_if_due

_afterwards: ContextVar[list[Callable[[], None]]] = ContextVar("afterwards")

# `transaction.atomic` would take SQLite's only write lock, and give PostgreSQL a new view for each query.
BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}
_viewing = ContextVar("viewing", default=False)


@contextmanager
def study_transaction(study: Study) -> Iterator[None]:
    """A transaction that holds the study, with `study` freshly read. Anything else read before it may be stale."""
    with _calling_afterwards(), transaction.atomic():
        held = _hold.first(study)
        if held is None:
            raise NotFound("This study has been deleted.")
        reread(study, held)
        yield


def after_study_transaction(function: Callable[[], None]) -> None:
    """Have a function called once the outermost transaction has ended well."""
    _afterwards.get().append(function)


@contextmanager
def _calling_afterwards() -> Iterator[None]:
    if _afterwards.get(None) is not None:
        yield
        return
    functions: list[Callable[[], None]] = []
    token = _afterwards.set(functions)
    try:
        yield
    finally:
        _afterwards.reset(token)
    for function in functions:
        function()


@Prepared
def _hold(study: int) -> QuerySet[Study]:
    # `no_key` leaves imports free to insert rows that point at the study. SQLite has one writer anyway.
    return Study.objects.select_for_update(no_key=True).filter(pk=study).exclude(state=Study.State.DELETING)


def mark_changed(study: Study) -> None:
    """Tell stored figures that they are out of date, and the stopping rule that there may be more to look at."""
    execute("UPDATE evaluations_study SET revision = revision + 1 WHERE id = %s", [study.pk])
    study.revision += 1
    ask_for_look_if_due(study)


@contextmanager
def consistent_view() -> Iterator[None]:
    """Read one moment of the database for the whole block, and hold up no writer.

    Write nothing to the database inside it, not even a job's progress. One inside another is the same view.
    """
    if connection.in_atomic_block or _viewing.get():
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute(BEGIN[connection.vendor])
        token = _viewing.set(True)
        try:
            yield
        finally:
            _viewing.reset(token)
            cursor.execute("ROLLBACK")
