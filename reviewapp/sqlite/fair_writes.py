"""Makes SQLite's writers take turns.

A writer that finds the database busy looks again after ever longer sleeps, so an import that starts one transaction
after another would starve it. Here a writer holds a file lock while it waits, which keeps later ones behind it.
"""

from collections.abc import Callable
from functools import partial
from sqlite3 import Connection, OperationalError
from time import monotonic, sleep
from typing import Any

from django.conf import settings
from django.core.files import locks

BEGIN = "BEGIN IMMEDIATE"
WRITING = (BEGIN, "INSERT", "UPDATE", "DELETE", "ANALYZE")
# Not SQLITE_BUSY_SNAPSHOT, which no waiting ends.
BUSY = ("SQLITE_BUSY", "SQLITE_BUSY_RECOVERY")
PAUSE_SECONDS = 0.0005


def execute_in_turn(connection: Connection, execute: Callable[[str, Any], Any], sql: str, params: Any) -> Any:
    if connection.in_transaction or not sql.startswith(WRITING):
        return execute(sql, params)
    with (settings.DATA / "writers.lock").open("ab") as file:
        locks.lock(file, locks.LOCK_EX)
        return _begin_once_free(connection, partial(execute, sql, params)) if sql == BEGIN else execute(sql, params)


def _begin_once_free(connection: Connection, begin: Callable[[], Any]) -> Any:
    """Wait as long as SQLite would, but look often. Its own sleeps make a wait of 19 ms last 33."""
    [milliseconds] = connection.execute("PRAGMA busy_timeout").fetchone()
    deadline = monotonic() + milliseconds / 1000
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                return begin()
            except OperationalError as error:
                if error.sqlite_errorname not in BUSY or monotonic() > deadline:
                    raise
            sleep(PAUSE_SECONDS)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
