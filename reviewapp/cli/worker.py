"""Jobs in a process of their own."""

from typing import Annotated

import typer
from celery.beat import EmbeddedService
from django.conf import settings

from evaluations.errors import Invalid
from reviewapp.celery import app
from reviewapp.cli.output import show


def worker(
    concurrency: Annotated[int, typer.Option(metavar="N", min=1, help="Jobs of one kind that may run at once.")] = 2,
    scheduler: Annotated[bool, typer.Option(help="Also schedule the sweep that re-sends lost jobs.")] = True,
) -> None:
    """Run jobs from Redis with Celery."""
    if not settings.REDIS_URL:
        raise Invalid("A worker needs REDIS_URL. Without Redis, `blindreview serve` runs the jobs itself.")
    show("This worker takes jobs from Redis, and logs each as it ends. Ctrl+C stops it.")
    if scheduler:
        EmbeddedService(app, thread=True, scheduler_cls=app.conf.beat_scheduler).start()
    app.conf.jobs_of_a_kind = concurrency
    app.worker_main(["--quiet", "worker", "--without-mingle", "--without-gossip"])
