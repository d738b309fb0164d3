"""Makes SQLite's writers take turns.

A writer that finds the database busy looks again after ever longer sleeps, so an import that starts one transaction
after another would starve it. Here a writer holds a file lock while it waits, which keeps later ones behind it.
"""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.files import locks

WRITING = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE", "ANALYZE")


def install(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite" and _in_line not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_line)


def _in_line(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    if context["connection"].connection.in_transaction or not sql.startswith(WRITING):
        return execute(sql, params, many, context)
    with (settings.DATA / "writers.lock").open("ab") as file:
        locks.lock(file, locks.LOCK_EX)
        return execute(sql, params, many, context)
