"""The pytest plugin that isolates the tests and gives them real services.

TEST_DATABASE=postgresql runs the suite on a PostgreSQL of its own. With CI=true a skip is a failure.
Tests that start Chromium or the site carry the mark `processes`. `make test` leaves out those marked `slow`.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.test import TransactionTestCase

from evaluations import triggers
from tests.services.migrated import give_database, reset_database
from tests.services.pages import Visitor, chromium
from tests.services.sites import SETTINGS, Site
from tests.services.stores import Redis, running_postgresql

DATABASE = os.environ.get("TEST_DATABASE") or "sqlite"


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    """Runs before the settings are read, so that no test can reach the user's own data."""
    if DATABASE not in ("sqlite", "postgresql"):
        raise pytest.UsageError("TEST_DATABASE must be sqlite or postgresql.")
    for name in [name for name in os.environ if name.startswith(SETTINGS)]:
        del os.environ[name]
    folder = tempfile.TemporaryDirectory(prefix="blindreview")
    early_config.add_cleanup(folder.cleanup)
    os.environ["BLINDREVIEW_DATA"] = folder.name
    # Playwright leaves an event loop running, which Django takes for asynchronous code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    # Its threads spin while they wait, on the cores that other tests need.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if DATABASE == "postgresql":
        os.environ["DATABASE_URL"] = f"postgresql://postgres@/postgres?host={folder.name}"


def pytest_configure(config):
    config.addinivalue_line("markers", "processes: starts Chromium or the site's own processes")
    config.addinivalue_line("markers", "database: uses the test database")
    config.addinivalue_line("markers", "sqlite: left out of a run on PostgreSQL")
    config.addinivalue_line("markers", "slow: left to `make test-all`")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    # Otherwise every new client lists all the static files.
    settings.WHITENOISE_AUTOREFRESH = True
    TransactionTestCase._fixture_teardown = _empty_database
    # On SQLite, tests/conftest.py puts a migrated database in place.
    config.option.reuse_db = DATABASE == "sqlite"


def _empty_database(case, flush=TransactionTestCase._fixture_teardown):
    """Runs after a test that commits. Django's flush needs the triggers gone, and then installs them again."""
    connection.close()
    if DATABASE == "sqlite":
        reset_database(connection)
    else:
        triggers.drop()
        cache.clear()
        flush(case)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    if DATABASE != "sqlite":
        items[:] = [item for item in items if not item.get_closest_marker("sqlite")]
    for item in items:
        if {"browser", "empty_site", "new_site"} & set(item.fixturenames):
            item.add_marker("processes")
        if {"db", "transactional_db", "live_server"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker("database")


def _fail_skip(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skip((yield))


@pytest.fixture(scope="session")
def postgresql():
    with running_postgresql() as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def _place_test_database(request):
    database = settings.DATABASES["default"]
    if DATABASE == "postgresql":
        database["OPTIONS"]["host"] = database["HOST"] = str(request.getfixturevalue("postgresql").folder)
    else:
        # A file, because threads cannot race on a database in memory.
        database["TEST"]["NAME"] = str(Path(settings.DATA) / "test.sqlite3")
        database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
        database["OPTIONS"]["cached_statements"] = 4000


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Call it for each person's page. `allow` lists patterns of errors that the test provokes on purpose."""
    visitors = []

    def open_page(allow=(), **context_options):
        visitors.append(Visitor(browser, allow, **context_options))
        return visitors[-1].context.new_page()

    yield open_page
    faults = [fault for visitor in visitors for fault in visitor.faults]
    for visitor in visitors:
        visitor.context.close()
    assert faults == []


@pytest.fixture
def empty_site(tmp_path):
    """A site on SQLite that has no data folder yet."""
    return Site(tmp_path / "site")


@pytest.fixture
def idle_site(empty_site):
    """For commands: a site on SQLite that is migrated, and has not been started."""
    return give_database(empty_site)


@pytest.fixture
def site(idle_site):
    with idle_site.server:
        yield idle_site
    print(idle_site.output)


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def migrated_postgresql(postgresql, tmp_path_factory):
    """Call it for the URL of a new database that is migrated."""
    url = postgresql.new_database()
    Site(tmp_path_factory.mktemp("migrating"), DATABASE_URL=url).python("pass")
    return partial(postgresql.new_database, template=url.rpartition("/")[2])


@pytest.fixture
def new_site(request, tmp_path):
    """`new_site("copy", "postgresql", **settings)` gives one more site that is migrated, and has not been started."""

    def make(name, database="sqlite", **settings):
        if database == "sqlite":
            return give_database(Site(tmp_path / name, **settings))
        return Site(tmp_path / name, DATABASE_URL=request.getfixturevalue("migrated_postgresql")(), **settings)

    return make


@pytest.fixture
def idle_celery_site(new_site, redis_server):
    return new_site("celery-site", "postgresql", REDIS_URL=redis_server.url)


@pytest.fixture
def celery_site(idle_celery_site):
    with idle_celery_site.server, idle_celery_site.worker:
        yield idle_celery_site
    print(idle_celery_site.output, idle_celery_site.worker.output)
