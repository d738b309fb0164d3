"""Holding a job. The attempt's number fences off a process that has lost its lease without knowing it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from evaluations.jobs.queue import due
from evaluations.models import Job

LEASE = timedelta(seconds=20)
HEARTBEAT_SECONDS = 4

logger = logging.getLogger(__name__)


def lease_end() -> datetime:
    return timezone.now() + LEASE


def claim(job_id: int) -> Job | None:
    """Take a job that is due. Of several who try at once, one gets it."""
    job = due().filter(pk=job_id).first()
    if job is None:
        return None
    # Every condition is on the row itself, which is what PostgreSQL checks again after waiting for a lock.
    unchanged = Job.objects.filter(pk=job.pk, state=job.state, attempts=job.attempts, leased_until=job.leased_until)
    if not unchanged.update(state=Job.State.RUNNING, attempts=job.attempts + 1, leased_until=lease_end()):
        return None
    return Job.objects.select_related("study").filter(pk=job.pk, attempts=job.attempts + 1).first()


def leased_row(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as this attempt is the current one."""
    return Job.objects.filter(pk=job.pk, attempts=job.attempts, finished_at=None)


@contextmanager
def heartbeat(job: Job) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(HEARTBEAT_SECONDS):
            try:
                leased_row(job).update(leased_until=lease_end())
            except Error as error:
                logger.warning("The lease of job %s was not renewed: %s", job.uid, error)
            finally:
                connection.close()

    thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        # Within a caller's transaction, the beat may be waiting for that very transaction.
        thread.join(timeout=1)
