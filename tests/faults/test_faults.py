"""Real processes are broken while reviewers lock and jobs run. `make faults` repeats each fault; here it is once."""

import os
import signal
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.review_page import ReviewPage
from tests.cast import write_study
from tests.faults.disks import filled, may_mount, small_disk, unable_to_write
from tests.faults.drill import under_load
from tests.services.pages import join
from tests.services.processes import wait_for
from tests.services.sites import Site
from tests.services.stores import PostgreSQL, running_postgresql

pytestmark = [pytest.mark.processes, pytest.mark.slow]

KILLS = range(int(os.environ.get("FAULT_ROUNDS", 1)))
OUTAGES = KILLS[:3]
NO_REPLY = 0


@pytest.mark.parametrize("kind", ["site", "celery_site"], ids=["sqlite", "postgresql"])
def test_the_web_process_is_killed(kind, request):
    site = request.getfixturevalue(kind)
    with under_load(site) as drill:
        for _ in KILLS:
            drill.get_busy()
            site.server.kill()
            drill.check()
            site.server.start()
        drill.finish({NO_REPLY})


def test_the_worker_is_killed(celery_site):
    with under_load(celery_site) as drill:
        for _ in KILLS:
            drill.get_busy()
            celery_site.worker.kill()
            drill.check()
            celery_site.worker.start()
        drill.finish(set())


def test_redis_is_stopped_and_restarted(celery_site, redis_server):
    with under_load(celery_site) as drill:
        for _ in OUTAGES:
            drill.get_busy()
            redis_server.kill()
            drill.queue_jobs()
            drill.see_reviewing()
            assert celery_site.healthy()
            drill.check()
            redis_server.start()
        drill.finish(set())


def test_postgresql_is_restarted(tmp_path, redis_server):
    with running_postgresql(fsync=True) as database:
        site = Site(tmp_path / "site", DATABASE_URL=database.new_database(), REDIS_URL=redis_server.url)
        with site.server, site.worker, under_load(site) as drill:
            for number in OUTAGES:
                drill.get_busy()
                # After SIGQUIT it has to recover as from a crash.
                database.child.send_signal(signal.SIGINT if number % 2 else signal.SIGQUIT)
                database.child.wait()
                probes = [httpx.get(f"{site.url}/{path}", timeout=60, trust_env=False) for path in ("healthz", "livez")]
                assert [probe.status_code for probe in probes] == [503, 200]
                wait_for(lambda: drill.failures[503])
                database.start()
                drill.check()
            drill.finish({503})


def run_out_of_room(site, no_room, statuses=frozenset({507})):
    with site.server, under_load(site) as drill:
        for _ in OUTAGES:
            drill.get_busy()
            before = drill.failures.total()
            with no_room():
                wait_for(lambda before=before: drill.failures.total() > before + 8)
            drill.check()
        drill.finish(statuses)


def test_sqlite_cannot_write(idle_site):
    run_out_of_room(idle_site, lambda: unable_to_write(idle_site.server))


if may_mount():

    def test_the_disk_of_sqlite_is_full(tmp_path):
        with small_disk(100) as disk:
            run_out_of_room(Site(tmp_path / "site", BLINDREVIEW_DATA=str(disk)), lambda: filled(disk))

    def test_the_disk_of_postgresql_is_full(tmp_path):
        """It refuses a write if a table cannot grow, but shuts down if its write-ahead log cannot."""

        @contextmanager
        def no_room():
            with filled(disk):
                yield
            wait_for(lambda: database.answers() or database.child.poll() is not None)
            if not database.answers():
                database.start()

        with small_disk(250) as disk, PostgreSQL(disk, fsync=True) as database:
            run_out_of_room(Site(tmp_path / "site", DATABASE_URL=database.new_database()), no_room, {503, 507})


def test_the_browser_goes_offline_in_mid_lock(site, new_page, tmp_path):
    """First before the lock reaches the server, and then before its reply comes back."""
    site.run("import", write_study(tmp_path, cases=2 * len(OUTAGES), suggestions="never"))
    page = join(new_page(allow="ERR_|htmx:|409"), site.invite("ann", "study"))
    page.goto(f"{site.url}/s/study/review/")
    review = ReviewPage(page)
    for arrives in [False, True] * len(OUTAGES):

        def cut(route, _request, arrives=arrives):
            if arrives:
                route.fetch()
            page.context.set_offline(True)
            route.abort("internetdisconnected")

        page.route("**/lock/", cut, times=1)
        review.ready().press("2", "Enter")
        expect(review.alert).to_contain_text("safe to try again", timeout=30_000)
        page.context.set_offline(False)
        if arrives:
            review.go_on_from("already locked")
        else:
            review.finish()
    review.heading("You have finished")
    stored = site.python("print(Answer.objects.count(), Answer.objects.values('item').distinct().count())")
    assert stored.split() == [str(2 * len(OUTAGES))] * 2
