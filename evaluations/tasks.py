"""What a Celery worker is asked to do."""

from collections import defaultdict
from threading import Semaphore

from django.db import connection

from evaluations.access.receipts import prune_receipts
from evaluations.importers.recovery import sweep_imports
from evaluations.jobs import queue, runner
from evaluations.notifying.watch import watch_studies
from evaluations.studies.backlog import resume_changes
from reviewapp.celery import app

# For each function, so that long imports never keep a short count waiting.
_places: dict[str, Semaphore] = defaultdict(lambda: Semaphore(app.conf.jobs_of_a_kind))


@app.task(name="run")
def run(job_id: int) -> None:
    """Run a job, if this worker has a place for its kind.

    A job that finds no place stays due. It is sent again when one of its kind ends, and by each sweep.
    """
    try:
        job = queue.due().filter(pk=job_id).first()
        if job is None or not (place := _places[job.function]).acquire(blocking=False):
            return
        try:
            runner.run(job_id)
        finally:
            place.release()
        if waiting := queue.due().filter(function=job.function).first():
            queue.announce(waiting)
    finally:
        connection.close()


@app.task(name="sweep")
def sweep() -> None:
    """Send again whatever is due: its message or its worker may have been lost. A second message does no harm."""
    try:
        for job in queue.due():
            queue.announce(job)
        queue.prune()
        prune_receipts()
        sweep_imports()
        resume_changes()
        watch_studies()
    finally:
        connection.close()
