"""Jobs for the tests to queue. Real workers import them too."""

from pathlib import Path

from evaluations.errors import Invalid
from evaluations.jobs import progress, queue
from evaluations.models import Job
from tests.services.processes import wait_for


def add(job, a=1, b=1):
    progress.report_progress(job, 1, 2, "Adding")
    return a + b


def refuse(job):
    raise Invalid("cases.csv is empty.")


def crash(job):
    raise ValueError("a hidden value")


def cancel_itself(job):
    queue.cancel(Job.objects.get(pk=job.pk))
    progress.report_progress(job, 1, 2)
    return "went on"


def wait_at_gate(job, gate):
    Path(f"{gate}.reached").touch()
    wait_for(Path(gate).exists)
    return job.attempts
