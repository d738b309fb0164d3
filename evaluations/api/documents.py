"""A PDF's original pages, and documents that could not be read."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_case_as_lead, find_item_as_lead, own_assignment, require_role
from evaluations.api.pagination import Page
from evaluations.api.routing import as_admin, caller, described, route
from evaluations.api.schema import FILE
from evaluations.api.uploads import multipart, sent_files
from evaluations.blinding.page_pictures import assignment_picture, item_picture, page_picture
from evaluations.editing import documents
from evaluations.editing.preview import previewed_task
from evaluations.errors import Invalid
from evaluations.models import Role

PNG = "image/png"
PICTURE = {(200, PNG): FILE}


@described(PICTURE)
def get_assignment_page(request: Request, assignment: UUID, number: int) -> HttpResponse:
    """A page of your assignment's PDF, counted from 1."""
    return HttpResponse(assignment_picture(own_assignment(caller(request), assignment), number), PNG)


@described(PICTURE)
def get_item_page(request: Request, item: UUID, number: int) -> HttpResponse:
    """For leads: a page of the PDF on which this item was answered."""
    return HttpResponse(item_picture(find_item_as_lead(caller(request), item)[1], number), PNG)


@described(PICTURE)
def get_case_page(request: Request, case: UUID, number: int) -> HttpResponse:
    """For leads: a page of the case's PDF."""
    return HttpResponse(page_picture(find_case_as_lead(caller(request), case)[1].document, number), PNG)


@described(PICTURE)
def get_preview_page(request: Request, slug: str, task: int, number: int) -> HttpResponse:
    """For admins: a page of the PDF in a previewed task."""
    return HttpResponse(page_picture(previewed_task(as_admin(request, slug), task).document, number), PNG)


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
    route("assignments/<uuid:assignment>/pages/<int:number>", "assignment-page", get=get_assignment_page),
    route("items/<uuid:item>/pages/<int:number>", "item-page", get=get_item_page),
    route("cases/<uuid:case>/pages/<int:number>", "case-page", get=get_case_page),
    route("cases/<uuid:case>/document", "case-document", post=replace_document),
    route("studies/<slug:slug>/preview/<int:task>/pages/<int:number>", "preview-page", get=get_preview_page),
    route("studies/<slug:slug>/unreadable", "unreadable", get=list_unreadable),
]
