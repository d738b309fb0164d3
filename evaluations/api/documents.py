"""Documents that could not be read."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_case_as_lead, require_role
from evaluations.api.jobs import STARTED, job_started_response
from evaluations.api.pagination import Page
from evaluations.api.routing import as_admin, caller, described, route
from evaluations.api.uploads import multipart, sent_files
from evaluations.editing import documents
from evaluations.errors import Invalid
from evaluations.inputs.bodies import Rereading
from evaluations.inputs.forms import read_form
from evaluations.models import Role


@described({200: Page[documents.Failure]})
def list_unreadable(request: Request, slug: str) -> Response:
    """For admins: the first cases whose document could not be read, or only in part. Replace them to see the rest."""
    found = documents.failures(as_admin(request, slug))
    return Response(Page(found.count, None, list(found.results)))


@described({204: None, **STARTED}, multipart("read_again", required=False))
def replace_document(request: Request, case: UUID) -> Response:
    """For admins: the case is reviewed afresh, and old answers stay with the old text. A scan is first read by a job.

    With `read_again=true` in place of a file, a job reads the case's own file again.
    """
    admin, found = find_case_as_lead(caller(request), case)
    require_role(admin, Role.ADMIN)
    files = sent_files(request)
    is_again = read_form(request, Rereading).read_again
    if len(files) + is_again != 1:
        raise Invalid("Send one file.")
    job = documents.read_again(admin, found) if is_again else documents.replace_document(admin, found, files[0])
    return job_started_response(request, admin.study.slug, job) if job else Response(status=204)


urlpatterns = [
    route("cases/<uuid:case>/document", "case-document", post=replace_document),
    route("studies/<slug:slug>/unreadable", "unreadable", get=list_unreadable),
]
