from contextlib import contextmanager
from unittest.mock import patch

from django.db import connection

from evaluations.models import bulk


@contextmanager
def rows_written():
    """Gives a list that gains, for each outermost transaction and each write outside one, the rows that it wrote."""
    counts, depth, current = [], len(connection.atomic_blocks), [None]

    def note(rows):
        outermost = next(iter(connection.savepoint_ids[max(depth - 1, 0) :]), None)
        if outermost is None or outermost != current[0]:
            counts.append(0)
        current[0] = outermost
        counts[-1] += rows

    def count(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            note(max(context["cursor"].rowcount, 1))
        return result

    def copy(table, columns, real=bulk._copy):
        real(table, columns)
        note(len(next(iter(columns.values()))))

    with connection.execute_wrapper(count), patch.object(bulk, "_copy", copy):
        yield counts
