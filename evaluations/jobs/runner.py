"""The one function that runs a job, whether Celery or a thread of `serve` calls it."""

import logging
from datetime import timedelta
from typing import Any

from django.utils import timezone

from evaluations.errors import Refusal
from evaluations.jobs.keys import function_of
from evaluations.jobs.leases import claim, heartbeat, leased_row
from evaluations.jobs.progress import Stopped
from evaluations.jobs.queue import announce, due
from evaluations.models import Job
from evaluations.outages import outage_behind

ATTEMPTS = 4
# An exception's own words could quote hidden data.
CRASHED = f"This failed {ATTEMPTS} times and was given up. The server's log has the cause."
# A killed process logs nothing.
INTERRUPTED = (
    f"This was started {ATTEMPTS} times and never finished, so it was given up. "
    "The server was stopped meanwhile, or ran out of memory. Try again."
)

logger = logging.getLogger(__name__)


def run(job_id: int) -> None:
    """Run a job if it is due. An unexpected error is raised for the caller to log, once the retry is arranged."""
    job = claim(job_id)
    if job is None:
        return
    if job.cancel_requested:
        _finish(job, Job.State.CANCELLED)
    elif job.attempts > ATTEMPTS:
        _finish(job, Job.State.FAILED, error=INTERRUPTED)
    else:
        _attempt(job)


def _attempt(job: Job) -> None:
    try:
        with heartbeat(job):
            result = function_of(job.function)(job, **job.params)
        _finish(job, Job.State.DONE, result=result)
    except Stopped:
        _finish(job, Job.State.CANCELLED)
    except Refusal as refusal:
        _finish(job, Job.State.FAILED, error=str(refusal).replace("\0", "\ufffd"))
    except Exception as error:
        if job.attempts < ATTEMPTS:
            leased_row(job).update(leased_until=timezone.now() + timedelta(seconds=2**job.attempts))
        else:
            outage = outage_behind(error)
            _finish(job, Job.State.FAILED, error=f"{outage.cause}, so this was given up." if outage else CRASHED)
        raise


def _finish(job: Job, state: str, **outcome: Any) -> None:
    leased_row(job).update(state=state, finished_at=timezone.now(), leased_until=None, **outcome)
    logger.info("A job ended", extra={"ours": {"job": str(job.uid), "function": job.function, "state": state}})
    for twin in due().filter(function=job.function, study=job.study_id, key=job.key):
        announce(twin)
