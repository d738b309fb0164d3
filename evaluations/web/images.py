"""The pictures of cases and outputs, for those who may see them."""

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe

from evaluations.blinding import images
from evaluations.editing.preview import previewed_task
from evaluations.models import Assignment, Case, Item, Message, Reviewer, Role
from evaluations.web.guards import assignment_page, item_page, message_page, shown_case_page, study_page

PNG = "image/png"


@assignment_page
@require_safe
def own_image(request: HttpRequest, assignment: Assignment, digest: str) -> HttpResponse:
    return HttpResponse(images.assignment_image(assignment, digest), PNG)


@item_page
@require_safe
def items_image(request: HttpRequest, lead: Reviewer, item: Item, digest: str) -> HttpResponse:
    return HttpResponse(images.item_image(item, digest), PNG)


@shown_case_page
@require_safe
def cases_image(request: HttpRequest, lead: Reviewer, case: Case, digest: str) -> HttpResponse:
    return HttpResponse(images.case_image(lead, case, digest), PNG)


@message_page
@require_safe
def messages_image(request: HttpRequest, lead: Reviewer, message: Message, digest: str) -> HttpResponse:
    return HttpResponse(images.message_image(message, digest), PNG)


@study_page(Role.ADMIN)
@require_safe
def previewed_image(request: HttpRequest, admin: Reviewer, task: int, digest: str) -> HttpResponse:
    return HttpResponse(images.task_image(previewed_task(admin, task), digest), PNG)


urlpatterns = [
    path("work/<uuid:assignment>/images/<slug:digest>", own_image, name="work-image"),
    path("items/<uuid:item>/images/<slug:digest>", items_image, name="queue-image"),
    path("messages/<uuid:message>/images/<slug:digest>", messages_image, name="inbox-image"),
    path("cases/<uuid:case>/images/<slug:digest>", cases_image, name="cases-image"),
    path("s/<slug:slug>/setup/preview/<int:task>/images/<slug:digest>", previewed_image, name="setup-preview-image"),
]
