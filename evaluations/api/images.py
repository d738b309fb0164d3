"""The pictures of cases and outputs, by the `digest` of a part whose kind is "picture"."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from evaluations.access.scope import find_case_to_read, find_item_as_lead, own_assignment
from evaluations.api.routing import as_admin, caller, described, route
from evaluations.api.schema import FILE
from evaluations.blinding import images
from evaluations.editing.preview import previewed_task

PNG = "image/png"
PICTURE = {(200, PNG): FILE}


@described(PICTURE)
def get_assignment_image(request: Request, assignment: UUID, digest: str) -> HttpResponse:
    """A picture in your assignment's case or outputs, by its part's digest."""
    return HttpResponse(images.assignment_image(own_assignment(caller(request), assignment), digest), PNG)


@described(PICTURE)
def get_item_image(request: Request, item: UUID, digest: str) -> HttpResponse:
    """For leads: a picture in this item's case or output."""
    return HttpResponse(images.item_image(find_item_as_lead(caller(request), item)[1], digest), PNG)


@described(PICTURE)
def get_case_image(request: Request, case: UUID, digest: str) -> HttpResponse:
    """For leads and viewers: a picture in this case or any of its outputs."""
    return HttpResponse(images.case_image(*find_case_to_read(caller(request), case), digest), PNG)


@described(PICTURE)
def get_preview_image(request: Request, slug: str, task: int, digest: str) -> HttpResponse:
    """For admins: a picture in a previewed task."""
    return HttpResponse(images.task_image(previewed_task(as_admin(request, slug), task), digest), PNG)


urlpatterns = [
    route("assignments/<uuid:assignment>/images/<slug:digest>", "assignment-image", get=get_assignment_image),
    route("items/<uuid:item>/images/<slug:digest>", "item-image", get=get_item_image),
    route("cases/<uuid:case>/images/<slug:digest>", "case-image", get=get_case_image),
    route("studies/<slug:slug>/preview/<int:task>/images/<slug:digest>", "preview-image", get=get_preview_image),
]
