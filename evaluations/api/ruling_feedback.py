"""A reviewer's routes for the rulings that differ from their answers."""

from math import ceil
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.adjudication import objections
from evaluations.api.pagination import Numbered, Page, numbered_page, page_number
from evaluations.api.routing import caller, described, read_body, route
from evaluations.blinding import ruling_feedback
from evaluations.blinding.values import RulingFeedback


@described({200: Page[RulingFeedback]}, query=[Numbered])
def list_rulings_seen(request: Request, slug: str) -> Response:
    """The rulings that you have opened, with their discussions. 403 while the study shows none."""
    shown, count = ruling_feedback.list_feedback(membership(caller(request), slug), page_number(request))
    return Response(numbered_page(request, shown, count, ceil(count / ruling_feedback.PAGE)))


@described({200: ruling_feedback.Opened})
def open_rulings(request: Request, slug: str) -> Response:
    """Open the rulings that differ from your answers, in up to 20 families that have no work left for you.

    It is logged, and ends your blind work in those families and blind amendment of all that you have locked.
    """
    return Response(ruling_feedback.open_feedback(membership(caller(request), slug)))


@described({201: RulingFeedback}, objections.Comment)
def object_to_ruling(request: Request, slug: str, item: UUID) -> Response:
    """Put the item back in the leads' queue, once. Its label stands meanwhile."""
    member, text = membership(caller(request), slug), read_body(request, objections.Comment).text
    return Response(objections.object_to_ruling(member, item, text), status=201)


@described({201: RulingFeedback}, objections.Comment)
def comment_on_ruling(request: Request, slug: str, item: UUID) -> Response:
    """Add to the discussion of your objection."""
    member, text = membership(caller(request), slug), read_body(request, objections.Comment).text
    return Response(objections.add_comment(member, item, text), status=201)


urlpatterns = [
    route("studies/<slug:slug>/feedback", "ruling-feedback", get=list_rulings_seen, post=open_rulings),
    route("studies/<slug:slug>/feedback/<uuid:item>/objection", "objection", post=object_to_ruling),
    route("studies/<slug:slug>/feedback/<uuid:item>/comments", "objection-comments", post=comment_on_ruling),
]
