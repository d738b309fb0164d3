"""How a running job says where it is, and learns that it should stop."""

from evaluations.jobs.leases import lease_end, leased_row
from evaluations.models import Job


class Stopped(Exception):
    """The job was cancelled, deleted with its study, or taken over after its lease ran out."""


def report_progress(job: Job, done: int, total: int | None, message: str = "") -> None:
    """Store a job's progress and renew its lease, or raise `Stopped`.

    Each call is a write, so report once a batch and not once a row. Others see it when it is committed.
    """
    wanted = leased_row(job).filter(cancel_requested=False)
    if not wanted.update(done=done, total=total, message=message, leased_until=lease_end()):
        raise Stopped
