"""A job as pages and the API show it. Its result is left out, since that may hold what the viewer may not know."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from evaluations.jobs.keys import key_of
from evaluations.models import Job, Study


@dataclass(frozen=True)
class JobStatus:
    """`finished` is true once it is done, failed or cancelled. `error` says why it failed."""

    id: UUID
    state: Job.State
    finished: bool
    done: int
    total: int | None
    message: str
    error: str

    @property
    def busy(self) -> bool:
        return not self.finished

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(job.uid, Job.State(job.state), job.finished, job.done, job.total, job.message, job.error)


def latest_status(function: Callable[..., Any], study: Study, key: str = "") -> JobStatus | None:
    job = Job.objects.filter(study=study, function=key_of(function), key=key).last()
    return JobStatus.of(job) if job else None
