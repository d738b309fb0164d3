"""Long reads that see one moment of the database, and hold up no writer."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

# `transaction.atomic` would take SQLite's only write lock, and give PostgreSQL a new view for each query.
BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def consistent_view() -> Iterator[None]:
    """Write nothing to the database inside it, not even a job's progress."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute(BEGIN[connection.vendor])
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
