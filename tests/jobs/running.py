from evaluations.jobs.queue import due
from evaluations.jobs.runner import run


def run_due():
    """Run jobs in the caller until none is due."""
    while job := due().first():
        run(job.pk)
