"""Following a job."""

from uuid import UUID

from django.urls import reverse
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import require_role
from evaluations.api.routing import as_admin, as_lead, described, route
from evaluations.audits.jobs import audit_job
from evaluations.errors import NotFound
from evaluations.jobs import queue
from evaluations.jobs.keys import key_of
from evaluations.jobs.status import JobStatus
from evaluations.models import Job, Role, Study

STARTED = {202: JobStatus}


def job_started_response(request: Request, slug: str, job: Job) -> Response:
    """The reply of every route that starts a job."""
    address = request.build_absolute_uri(reverse("api-job", args=[slug, job.uid]))
    return Response(JobStatus.of(job), status=202, headers={"Location": address})


@described({200: JobStatus})
def get_job(request: Request, slug: str, job: UUID) -> Response:
    """For admins, and for leads if it is an audit: how far a job has come, or why it failed."""
    lead = as_lead(request, slug)
    found = _find(lead.study, job)
    if found.function != key_of(audit_job):
        require_role(lead, Role.ADMIN)
    return Response(JobStatus.of(found))


@described({200: JobStatus})
def cancel_job(request: Request, slug: str, job: UUID) -> Response:
    """For admins: a waiting job never starts, and a running one stops at its next step."""
    found = _find(as_admin(request, slug).study, job)
    queue.cancel(found)
    return Response(JobStatus.of(found))


def _find(study: Study, uid: UUID) -> Job:
    if job := Job.objects.filter(study=study, uid=uid).first():
        return job
    raise NotFound("There is no such job.")


urlpatterns = [
    route("studies/<slug:slug>/jobs/<uuid:job>", "job", get=get_job),
    route("studies/<slug:slug>/jobs/<uuid:job>/cancel", "job-cancel", post=cancel_job),
]
