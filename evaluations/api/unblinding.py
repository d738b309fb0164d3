"""An admin's confirmed step to seeing what reviewers may not."""

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, read_body, route
from evaluations.blinding import sight
from evaluations.blinding.cost import Cost, cost_of_unblinding
from evaluations.models import Role
from evaluations.schemes.answers import Note


class Unblinding(BaseModel):
    reason: Note = ""


@described({200: Cost})
def get_unblinding(request: Request, slug: str) -> Response:
    """Whether you are unblinded, and how much blind work you would give up."""
    return Response(cost_of_unblinding(membership(caller(request), slug, Role.ADMIN)))


@described({200: Cost}, Unblinding)
def unblind(request: Request, slug: str) -> Response:
    """It is logged, cannot be undone, and ends your blind work on every case that exists now."""
    admin = membership(caller(request), slug, Role.ADMIN)
    sight.unblind(admin, read_body(request, Unblinding).reason.strip())
    return Response(cost_of_unblinding(admin))


urlpatterns = [route("studies/<slug:slug>/unblinding", "unblinding", get=get_unblinding, post=unblind)]
