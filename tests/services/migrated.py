"""An empty, migrated SQLite database, made once and then copied. Migrating takes as long as fifty usual tests."""

import shutil
import sqlite3
from contextlib import closing
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import locks

from tests.services.sites import INSTALLED, Site

CHECKOUT = Path(__file__).parents[2]
KEPT = CHECKOUT / ".pytest_cache" / "migrated"
NAME = "blindreview.sqlite3"
# All that decides what a new database holds. The models say which tables have triggers.
SOURCES = (
    *("evaluations/migrations/*.py", "evaluations/models/*.py", "evaluations/triggers.py", "evaluations/apps.py"),
    "reviewapp/settings.py",
)


def _hash_sources():
    digest = sha256(f"{version('django')} {version('django-allauth')} {sqlite3.sqlite_version}".encode())
    for path in sorted(path for pattern in SOURCES for path in CHECKOUT.glob(pattern)):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def migrated_file():
    """The database as `blindreview setup` would migrate it. It is kept between runs, until its sources change."""
    KEPT.mkdir(parents=True, exist_ok=True)
    path = KEPT / f"{_hash_sources()}.sqlite3"
    with (KEPT / "lock").open("ab") as lock:
        locks.lock(lock, locks.LOCK_EX)
        if not path.exists():
            with TemporaryDirectory(dir=KEPT) as folder:
                site = Site(Path(folder))
                site.python("from django.db import connection; connection.close()")
                (site.data / NAME).rename(path)
    return path


def give_database(site):
    """Spare a new site on SQLite its migrations. An installed wheel has to show that it can run them."""
    if not INSTALLED:
        site.data.mkdir(mode=0o700, exist_ok=True)
        shutil.copyfile(migrated_file(), site.data / NAME)
    return site


def reset_database(connection):
    """Make an open database as new, whatever a test has done to its rows and triggers."""
    connection.ensure_connection()
    with closing(sqlite3.connect(f"{migrated_file().as_uri()}?immutable=1", uri=True)) as source:
        source.backup(connection.connection)
