"""Following a job. Its result is left out, since it may hold what the caller has not unblinded."""

from typing import Self
from uuid import UUID

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, route
from evaluations.errors import NotFound
from evaluations.jobs import queue
from evaluations.models import Job, Role


class JobStatus(BaseModel):
    id: UUID
    state: Job.State
    done: int
    total: int | None
    message: str
    error: str

    @classmethod
    def of(cls, job: Job) -> Self:
        state = Job.State(job.state)
        return cls(id=job.uid, state=state, done=job.done, total=job.total, message=job.message, error=job.error)


@described({200: JobStatus})
def get_job(request: Request, slug: str, job: UUID) -> Response:
    """For admins: how far a job has come, or why it failed."""
    return Response(JobStatus.of(_administered(request, slug, job)))


@described({200: JobStatus})
def cancel_job(request: Request, slug: str, job: UUID) -> Response:
    """For admins: a waiting job never starts, and a running one stops at its next step."""
    found = _administered(request, slug, job)
    queue.cancel(found)
    return Response(JobStatus.of(found))


def _administered(request: Request, slug: str, uid: UUID) -> Job:
    admin = membership(caller(request), slug, Role.ADMIN)
    if job := Job.objects.filter(study=admin.study, uid=uid).first():
        return job
    raise NotFound("There is no such job.")


urlpatterns = [
    route("studies/<slug:slug>/jobs/<uuid:job>", "job", get=get_job),
    route("studies/<slug:slug>/jobs/<uuid:job>/cancel", "job-cancel", post=cancel_job),
]
