"""Lets another process wait for the disk after a large commit, while this one prepares the next.

It is a process because a thread in its place gained only a third as much.
"""

import sqlite3
import sys
from subprocess import DEVNULL, PIPE, Popen

# A smaller commit checkpoints as usual, or reviewers' locks would be left to do it.
MANY_ROWS = 5_000
# The log starts again only after a checkpoint that no write has overtaken. At this length it gets one.
MOST_PAGES = 16_000
# For each line that it reads it makes a checkpoint, and prints the log's length in pages.
CHILD = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("PRAGMA synchronous = FULL")
for _ in sys.stdin:
    print(connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()[1], flush=True)
"""


class Flusher:
    """Commits for a connection whose database is at `path`. If its child fails, SQLite checkpoints as usual."""

    def __init__(self, connection: sqlite3.Connection, path: str) -> None:
        self._connection, self._path = connection, path
        self._changes = connection.total_changes
        self._child: Popen[bytes] | None = None
        self._is_asked = self._has_failed = False

    def commit(self) -> None:
        connection = self._connection
        changed, self._changes = connection.total_changes - self._changes, connection.total_changes
        if changed < MANY_ROWS or self._has_failed:
            connection.commit()
            return
        [usual] = connection.execute("PRAGMA wal_autocheckpoint").fetchone()
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        try:
            connection.commit()
        finally:
            connection.execute(f"PRAGMA wal_autocheckpoint = {usual}")
        try:
            pages = self._wait()
            self._ask()
            if pages >= MOST_PAGES:
                self._wait()
        except (OSError, ValueError):
            # The rows are stored, so this must not look like a failed commit.
            self._has_failed = True

    def _ask(self) -> None:
        command = [sys.executable, "-I", "-S", "-c", CHILD, self._path]
        self._child = self._child or Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, bufsize=0)
        assert self._child.stdin
        self._child.stdin.write(b"\n")
        self._is_asked = True

    def _wait(self) -> int:
        was_asked, self._is_asked = self._is_asked, False
        return int(self._child.stdout.readline()) if was_asked and self._child and self._child.stdout else 0

    def close(self) -> None:
        if self._child:
            self._child.communicate()
