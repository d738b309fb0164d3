"""A document's pages, their pictures and their words, for whoever may see the document."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_safe

from evaluations.blinding.inbox import message_document
from evaluations.blinding.pages import PictureSize, list_pages, page_picture, page_words
from evaluations.editing.preview import previewed_task
from evaluations.models import Document, Role
from evaluations.web.forms import read_query
from evaluations.web.guards import View, assignment_page, item_page, message_page, shown_case_page, study_page


def _routes(
    owner: str, name: str, guard: Callable[[View], View], find: Callable[..., Document | None]
) -> list[URLPattern]:
    """Make the three routes under an owner's address. `find` gives the document from what `guard` hands over."""

    def pages(request: HttpRequest, *held: Any, **parts: Any) -> HttpResponse:
        return JsonResponse(asdict(list_pages(find(*held, **parts))))

    def picture(request: HttpRequest, *held: Any, number: int, **parts: Any) -> HttpResponse:
        return HttpResponse(*page_picture(find(*held, **parts), number, read_query(request, PictureSize)))

    def words(request: HttpRequest, *held: Any, number: int, **parts: Any) -> HttpResponse:
        return JsonResponse({"words": [vars(word) for word in page_words(find(*held, **parts), number).words]})

    return [
        path(f"{owner}/pages", guard(require_safe(pages)), name=f"{name}-pages"),
        path(f"{owner}/pages/<int:number>", guard(require_safe(picture)), name=f"{name}-page"),
        path(f"{owner}/pages/<int:number>/words", guard(require_safe(words)), name=f"{name}-words"),
    ]


urlpatterns = [
    *_routes("work/<uuid:assignment>", "work", assignment_page, lambda assignment: assignment.task.document),
    *_routes("items/<uuid:item>", "queue", item_page, lambda lead, item: item.document),
    *_routes("messages/<uuid:message>", "inbox", message_page, lambda lead, message: message_document(message)),
    *_routes("cases/<uuid:case>", "cases", shown_case_page, lambda lead, case: case.document),
    *_routes(
        "s/<slug:slug>/setup/preview/<int:task>",
        "setup-preview",
        study_page(Role.ADMIN),
        lambda admin, task: previewed_task(admin, task).document,
    ),
]
