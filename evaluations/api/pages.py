"""A document's pages, their pictures and their words, for whoever may see the document."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.urls import URLPattern
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_case_to_read, find_item_as_lead, own_assignment
from evaluations.api.routing import Handler, as_admin, caller, described, read_query, route
from evaluations.api.schema import FILE
from evaluations.blinding.pages import Pages, PageWords, PictureSize, list_pages, page_picture, page_words
from evaluations.editing.preview import previewed_task
from evaluations.models import Document


def _of_assignment(request: Request, assignment: UUID) -> Document | None:
    """The document is your assignment's."""
    return own_assignment(caller(request), assignment).task.document


def _of_item(request: Request, item: UUID) -> Document | None:
    """For leads: the document is the one on which this item was answered."""
    return find_item_as_lead(caller(request), item)[1].document


def _of_case(request: Request, case: UUID) -> Document | None:
    """For leads and viewers: the document is the case's."""
    return find_case_to_read(caller(request), case)[1].document


def _of_preview(request: Request, slug: str, task: int) -> Document | None:
    """For admins: the document is a previewed task's."""
    return previewed_task(as_admin(request, slug), task).document


def _routes(owner: str, name: str, find: Callable[..., Document | None]) -> list[URLPattern]:
    """Make the three routes under an owner's address. `find` gives its document, or refuses the caller."""

    def pages(request: Request, **parts: Any) -> Response:
        """The size of each page of a PDF or picture, and its outline."""
        return Response(list_pages(find(request, **parts)))

    def page(request: Request, number: int, **parts: Any) -> HttpResponse:
        """A picture of a page, counted from 1."""
        return HttpResponse(*page_picture(find(request, **parts), number, read_query(request, PictureSize)))

    def words(request: Request, number: int, **parts: Any) -> Response:
        """A page's words in reading order, each with its box and its span in the text."""
        return Response(page_words(find(request, **parts), number))

    def get(address: str, handler: Handler, replies: dict[Any, Any], *query: Any) -> URLPattern:
        own = f"{name}-{handler.__name__}"
        handler.__name__, handler.__doc__ = f"get_{name}_{handler.__name__}", f"{handler.__doc__} {find.__doc__}"
        return route(f"{owner}/{address}", own, get=described(replies, query=query)(handler))

    return [
        get("pages", pages, {200: Pages}),
        get("pages/<int:number>", page, {(200, "image/png"): FILE, (200, "image/webp"): FILE}, PictureSize),
        get("pages/<int:number>/words", words, {200: PageWords}),
    ]


urlpatterns = [
    *_routes("assignments/<uuid:assignment>", "assignment", _of_assignment),
    *_routes("items/<uuid:item>", "item", _of_item),
    *_routes("cases/<uuid:case>", "case", _of_case),
    *_routes("studies/<slug:slug>/preview/<int:task>", "preview", _of_preview),
]
