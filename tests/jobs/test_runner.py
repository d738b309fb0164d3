from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from evaluations.jobs import leases, progress, queue
from evaluations.jobs.runner import ATTEMPTS, CRASHED, INTERRUPTED
from evaluations.models import Job, Study
from evaluations.studies.lifecycle import delete_study
from tests.jobs.functions import add, cancel_itself, crash, refuse
from tests.jobs.running import run_due


@pytest.fixture
def study(db):
    return Study.objects.create(slug="jobs", title="Jobs")


def finished(job):
    run_due()
    job.refresh_from_db()
    return job


def expire_leases():
    Job.objects.update(leased_until=timezone.now())


def race(function):
    def call(_):
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(call, range(6)))


def test_a_job_keeps_its_progress_and_result(study):
    job = finished(queue.enqueue(add, study, a=2, b=3))
    assert (job.state, job.result, job.done, job.total, job.message) == ("done", 5, 1, 2, "Adding")


def test_a_waiting_job_is_reused_with_the_newest_params(study):
    first = queue.enqueue(add, study, a=1)
    assert queue.enqueue(add, study, a=5) == first != queue.enqueue(add, study, key="other")
    assert finished(first).result == 6


def test_a_job_waits_for_its_running_twin(study):
    leases.claim(queue.enqueue(add, study).pk)
    twin, other = queue.enqueue(add, study), queue.enqueue(add, study, key="other")
    assert (finished(twin).state, finished(other).state) == ("queued", "done")


def test_a_rolled_back_job_never_runs(study):
    with transaction.atomic():
        queue.enqueue(add, study)
        transaction.set_rollback(True)
    assert not queue.due()


def test_a_refusal_fails_the_job_at_once_with_its_message(study):
    job = finished(queue.enqueue(refuse, study))
    assert (job.state, job.attempts, job.error) == ("failed", 1, "cases.csv is empty.")


def test_a_crash_is_retried_after_a_pause_and_then_given_up(study):
    job = queue.enqueue(crash, study)
    for _ in range(ATTEMPTS):
        expire_leases()
        with pytest.raises(ValueError, match="hidden"):
            run_due()
        assert not queue.due()
    assert (finished(job).state, job.attempts, job.error) == ("failed", ATTEMPTS, CRASHED)


def test_a_job_that_keeps_killing_its_worker_is_given_up(study):
    job = queue.enqueue(add, study)
    for _ in range(ATTEMPTS):
        leases.claim(job.pk)
        expire_leases()
    assert (finished(job).state, job.result, job.error) == ("failed", None, INTERRUPTED)


def test_a_worker_that_lost_its_lease_is_stopped(study):
    lost = leases.claim(queue.enqueue(add, study).pk)
    expire_leases()
    current = leases.claim(lost.pk)
    progress.report_progress(current, 1, 2)
    with pytest.raises(progress.Stopped):
        progress.report_progress(lost, 1, 2)


def test_cancelling_stops_waiting_and_running_jobs_only(study):
    done, waiting = finished(queue.enqueue(add, study)), queue.enqueue(add, study)
    queue.cancel(done)
    queue.cancel(waiting)
    running = finished(queue.enqueue(cancel_itself, study))
    assert [(job.state, job.result) for job in (done, waiting, running)] == [("done", 2), *[("cancelled", None)] * 2]


def test_only_old_finished_jobs_are_pruned(study):
    finished(queue.enqueue(add, study))
    Job.objects.update(finished_at=timezone.now() - timedelta(days=8))
    kept = {finished(queue.enqueue(add, study)), queue.enqueue(add, study)}
    queue.prune()
    assert set(Job.objects.all()) == kept


def test_jobs_go_with_their_study(study):
    queue.enqueue(add, study)
    delete_study(study)
    assert not Job.objects.exists()


@pytest.mark.parametrize("in_study", [True, False])
def test_racing_callers_queue_one_job_and_one_claims_it(transactional_db, study, in_study):
    (job,) = set(race(lambda: queue.enqueue(add, study if in_study else None)))
    assert sum(claimed is not None for claimed in race(lambda: leases.claim(job.pk))) == 1
