"""Named locks that all of a site's processes share, and that end when their holder does, however it ends.

On SQLite they are file locks. On PostgreSQL they are advisory locks, each on a connection of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from django.conf import settings
from django.core.files import locks
from django.db import connection


@contextmanager
def process_lock(name: str, *, wait: bool) -> Iterator[bool]:
    """Hold a named lock for the block. Gives whether it was got, which with `wait` it always is."""
    key = int.from_bytes(sha256(ascii(name).encode()).digest()[:7])
    with (_file_lock if connection.vendor == "sqlite" else _advisory_lock)(key, wait) as got:
        yield got


@contextmanager
def _file_lock(key: int, wait: bool) -> Iterator[bool]:
    folder = settings.DATA / "locks"
    folder.mkdir(exist_ok=True)
    with (folder / f"{key:x}").open("ab") as file:
        yield locks.lock(file, locks.LOCK_EX if wait else locks.LOCK_EX | locks.LOCK_NB)


@contextmanager
def _advisory_lock(key: int, wait: bool) -> Iterator[bool]:
    # Outside the pool, which would retry an unreachable server for half a minute and then hide the cause.
    driver, params = connection.Database, connection.get_connection_params()  # type: ignore[attr-defined]
    with connection.wrap_database_errors, driver.connect(**params, autocommit=True) as holder:
        # By default the server takes two hours to notice that a holder's machine is gone.
        holder.execute("SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5")
        [got] = holder.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s)", [key]).fetchone()
        try:
            yield wait or got
        finally:
            # Closing would end it too, but only a moment later.
            with suppress(driver.Error):
                holder.execute("SELECT pg_advisory_unlock_all()")
