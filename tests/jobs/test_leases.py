from contextlib import suppress

import pytest
from django.db import connection
from django.utils import timezone

from evaluations.jobs import leases, progress, queue
from evaluations.jobs.runner import ATTEMPTS
from evaluations.models import Job, Study
from tests.jobs.functions import add
from tests.jobs.running import run_due

pytestmark = pytest.mark.django_db


def end_leases():
    Job.objects.update(leased_until=timezone.now())


def abandoned():
    """A job whose worker has gone silent, as that worker holds it."""
    job = leases.claim(queue.enqueue(add, None).pk)
    end_leases()
    return job


def be_taken_over(job, crash):
    end_leases()
    leases.claim(job.pk)
    if crash:
        raise ValueError
    return "stale"


@pytest.mark.parametrize("crash", [False, True])
def test_an_attempt_that_was_taken_over_neither_ends_the_job_nor_cuts_its_lease(crash):
    queue.enqueue(be_taken_over, None, crash=crash)
    with suppress(ValueError):
        run_due()
    job = Job.objects.get()
    assert (job.state, job.attempts, job.result) == ("running", 2, None)
    assert job.leased_until > timezone.now() + leases.LEASE / 2


def test_progress_renews_the_lease():
    progress.report_progress(abandoned(), 1, 2)
    assert not queue.due()


def test_a_lease_that_is_renewed_in_the_middle_of_a_claim_stays_with_its_worker():
    job = abandoned()
    waiting = [job]

    def renew_first(execute, sql, *rest):
        if sql.startswith("UPDATE") and waiting:
            progress.report_progress(waiting.pop(), 1, 2)
        return execute(sql, *rest)

    with connection.execute_wrapper(renew_first):
        assert leases.claim(job.pk) is None


def test_the_last_attempt_runs():
    abandoned()
    Job.objects.update(attempts=ATTEMPTS - 1)
    run_due()
    assert Job.objects.get().result == 2


def test_a_lost_job_that_was_cancelled_does_not_run_again():
    job = leases.claim(queue.enqueue(be_taken_over, None, crash=True).pk)
    queue.cancel(job)
    end_leases()
    run_due()
    assert Job.objects.values_list("state", "attempts").get() == ("cancelled", 2)


def test_a_running_job_holds_back_no_other_studys():
    one, other = (queue.enqueue(add, Study.objects.create(slug=slug, title=slug)) for slug in ("one", "other"))
    leases.claim(one.pk)
    assert list(queue.due()) == [other]
