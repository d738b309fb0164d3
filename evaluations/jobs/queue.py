"""Asking for jobs, and finding those that are due."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from evaluations.jobs.keys import key_of
from evaluations.models import Job, Study

KEPT = timedelta(days=7)

logger = logging.getLogger(__name__)
# Without Redis, this is how the threads of `serve` hear of a new job.
wake = threading.Event()


def enqueue(function: Callable[..., Any], study: Study | None, key: str = "", **params: Any) -> Job:
    """Have `function(job, **params)` called once the current transaction has committed.

    A job with the same function, study and key that has yet to start is reused, with these params; one that has
    started finishes first. The function may be run again after a crash. Params and its result must suit JSON.
    """
    # Updating a waiting job locks its row, so it cannot start before the caller's changes are visible.
    job, created = Job.objects.update_or_create(
        function=key_of(function), study=study, key=key, state=Job.State.QUEUED, defaults={"params": params}
    )
    if created:
        transaction.on_commit(lambda: announce(job))
    return job


def announce(job: Job) -> None:
    """Tell whoever runs jobs about one. If the word is lost, the next sweep repeats it."""
    if not settings.REDIS_URL:
        wake.set()
        return
    from reviewapp.celery import app  # Celery is slow to import.

    try:
        with app.connection_for_write(transport_options={"max_retries": 0, "socket_timeout": 1}) as redis:
            app.send_task("run", [job.pk], connection=redis, retry=False)
    except Exception as error:
        logger.warning("Job %s waits for the next sweep, because Redis did not take it: %s", job.uid, error)


def due() -> QuerySet[Job]:
    """The jobs that may start now: those waiting behind no running or resting twin, and those whose lease is over."""
    same_study = Q(study=OuterRef("study")) | Q(study=None)
    busy = Q(state=Job.State.RUNNING) | Q(rest_until__gt=timezone.now())
    twins = Job.objects.filter(same_study, busy, function=OuterRef("function"), key=OuterRef("key"))
    waiting = Q(~Exists(twins), state=Job.State.QUEUED)
    return Job.objects.filter(waiting | Q(state=Job.State.RUNNING, leased_until__lte=timezone.now())).order_by("pk")


def cancel(job: Job) -> None:
    """Cancel a job.

    A waiting job never starts, a running one stops when it next reports progress, a finished one stays as it is.
    """
    unfinished = Job.objects.filter(pk=job.pk, finished_at=None)
    with transaction.atomic():
        unfinished.update(cancel_requested=True)
        unfinished.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    job.refresh_from_db()


def prune() -> None:
    old = Job.objects.filter(finished_at__lt=timezone.now() - KEPT)
    if old.exists():  # On SQLite even a delete of nothing would wait for the write lock.
        old.delete()
