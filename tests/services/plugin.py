"""The pytest plugin that isolates the tests and gives them real services.

TEST_DATABASE=postgresql runs the suite on a PostgreSQL of its own. With CI=true a skip is a failure.
Tests that start Chromium or the site carry the mark `processes`.
"""

import os
import tempfile
from pathlib import Path

import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import connection

from evaluations import triggers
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
    if DATABASE == "postgresql":
        os.environ["DATABASE_URL"] = f"postgresql://postgres@/postgres?host={folder.name}"


def pytest_configure(config):
    config.addinivalue_line("markers", "processes: starts Chromium or the site's own processes")
    config.addinivalue_line("markers", "sqlite: left out of a run on PostgreSQL")
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    if DATABASE != "sqlite":
        items[:] = [item for item in items if not item.get_closest_marker("sqlite")]
    for item in items:
        if {"browser", "idle_site", "idle_celery_site"} & set(item.fixturenames):
            item.add_marker("processes")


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


@pytest.fixture(autouse=True)
def _let_flush_past_triggers(request):
    """The flush after a transactional test deletes append-only rows, and then installs the triggers again."""
    mark = request.node.get_closest_marker("django_db")
    marked = mark and (mark.kwargs.get("transaction") or any(mark.args))
    if not (marked or {"transactional_db", "live_server"} & set(request.fixturenames)):
        yield
        return
    request.getfixturevalue("transactional_db")
    yield
    connection.close()
    triggers.drop()
    cache.clear()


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
def idle_site(tmp_path):
    """For commands: a site on SQLite that has not been started."""
    return Site(tmp_path / "site")


@pytest.fixture
def site(idle_site):
    with idle_site.server:
        yield idle_site
    print(idle_site.output)


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture
def idle_celery_site(tmp_path, postgresql, redis_server):
    return Site(tmp_path / "celery-site", DATABASE_URL=postgresql.new_database(), REDIS_URL=redis_server.url)


@pytest.fixture
def celery_site(idle_celery_site):
    with idle_celery_site.server, idle_celery_site.worker:
        yield idle_celery_site
    print(idle_celery_site.output, idle_celery_site.worker.output)
