"""Django's SQLite engine, with writers that take turns and a quicker way to rewrite placeholders."""

from typing import Any

from django.db.backends.sqlite3 import base

from reviewapp.sqlite.fair_writes import execute_in_turn


class Cursor(base.SQLiteCursorWrapper):
    def execute(self, query: str, params: Any = None) -> Any:
        return execute_in_turn(self.connection, super().execute, query, params)

    def executemany(self, query: str, param_list: Any) -> Any:
        return execute_in_turn(self.connection, super().executemany, query, param_list)

    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        # Django's own takes a twelfth of a lock's time.
        if param_names is None and "%%" not in query:
            return query.replace("%s", "?")
        return super().convert_query(query, param_names=param_names)  # type: ignore[misc]


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(factory=Cursor)
