"""Django's SQLite engine, with writers that take turns, and quicker placeholders and imports."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.backends.sqlite3 import base

from reviewapp.sqlite.fair_writes import execute_in_turn
from reviewapp.sqlite.flushing import Flusher

NORMAL = 1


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
    _flusher: Flusher | None = None

    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(factory=Cursor)

    @contextmanager
    def flushing_behind(self) -> Iterator[None]:
        """Let this block's commits reach the disk later. All have when it ends well. Use it outside a transaction.

        A power cut meanwhile leaves what a crash at an earlier commit would. Another connection's commit takes all
        before it to the disk, so nothing that it acknowledges rests on what may be lost.
        """
        with self.cursor() as cursor:
            [usual] = cursor.execute("PRAGMA synchronous").fetchone()
            cursor.execute(f"PRAGMA synchronous = {min(usual, NORMAL)}")
            self._flusher = flusher = Flusher(self.connection, str(self.settings_dict["NAME"]))
            try:
                yield
            finally:
                self._flusher = None
                flusher.close()
                cursor.execute(f"PRAGMA synchronous = {usual}")
        # Only a commit that writes something waits for the disk.
        with transaction.atomic(), self.cursor() as cursor:
            cursor.execute(f"PRAGMA user_version = {cursor.execute('PRAGMA user_version').fetchone()[0]}")

    def _commit(self) -> None:
        if self._flusher is None:
            super()._commit()  # type: ignore[misc]
            return
        with self.wrap_database_errors:
            self._flusher.commit()
