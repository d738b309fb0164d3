"""Long reads that see one moment of the database, and hold up no writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection

# `transaction.atomic` would take SQLite's only write lock, and give PostgreSQL a new view for each query.
BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}
_viewing = ContextVar("viewing", default=False)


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
