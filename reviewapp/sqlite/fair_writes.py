"""Makes SQLite's writers take turns.

A writer that finds the database busy looks again after ever longer sleeps, so an import that starts one transaction
after another would starve it. Here a writer holds a file lock while it waits, which keeps later ones behind it.
"""

from collections.abc import Callable
from sqlite3 import Connection
from typing import Any

from django.conf import settings
from django.core.files import locks

WRITING = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE", "ANALYZE")


def execute_in_turn(connection: Connection, execute: Callable[[str, Any], Any], sql: str, params: Any) -> Any:
    if connection.in_transaction or not sql.startswith(WRITING):
        return execute(sql, params)
    with (settings.DATA / "writers.lock").open("ab") as file:
        locks.lock(file, locks.LOCK_EX)
        return execute(sql, params)
