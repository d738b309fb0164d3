"""Documents that could not be read."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_case_as_lead, require_role
from evaluations.api.pagination import Page
from evaluations.api.routing import as_admin, caller, described, route
from evaluations.api.uploads import multipart, sent_files
from evaluations.editing import documents
from evaluations.errors import Invalid
from evaluations.models import Role


@described({200: Page[documents.Failure]})
def list_unreadable(request: Request, slug: str) -> Response:
    """For admins: the first cases whose document could not be read, or only in part. Replace them to see the rest."""
    found = documents.failures(as_admin(request, slug))
    return Response(Page(found.count, None, list(found.results)))


@described({204: None}, multipart())
def replace_document(request: Request, case: UUID) -> Response:
    """For admins: the case is reviewed afresh, and old answers stay with the old text."""
    admin, found = find_case_as_lead(caller(request), case)
    require_role(admin, Role.ADMIN)
    if len(files := sent_files(request)) != 1:
        raise Invalid("Send one file.")
    documents.replace_document(admin, found, files[0])
    return Response(status=204)


urlpatterns = [
    route("cases/<uuid:case>/document", "case-document", post=replace_document),
    route("studies/<slug:slug>/unreadable", "unreadable", get=list_unreadable),
]
