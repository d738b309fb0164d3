"""What a Celery worker is asked to do."""

from django.db import connection

from evaluations.importers.settling import sweep_imports
from evaluations.jobs import queue, runner
from reviewapp.celery import app


@app.task(name="run")
def run(job_id: int) -> None:
    try:
        runner.run(job_id)
    finally:
        connection.close()


@app.task(name="sweep")
def sweep() -> None:
    """Send again whatever is due: its message or its worker may have been lost. A second message does no harm."""
    try:
        for job in queue.due():
            queue.announce(job)
        queue.prune()
        sweep_imports()
    finally:
        connection.close()
