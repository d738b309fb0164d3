"""An admin's confirmed step to seeing what reviewers may not."""

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.routing import as_admin, described, read_body, route
from evaluations.blinding import exposures
from evaluations.blinding.unblinding_cost import UnblindingCost, cost_of_unblinding
from evaluations.inputs.bodies import Unblinding


@described({200: UnblindingCost})
def get_unblinding(request: Request, slug: str) -> Response:
    """Whether you are unblinded, and how much blind work you would give up."""
    return Response(cost_of_unblinding(as_admin(request, slug)))


@described({200: UnblindingCost}, Unblinding)
def unblind(request: Request, slug: str) -> Response:
    """It is logged, cannot be undone, and ends your blind work on every case that exists now."""
    admin = as_admin(request, slug)
    exposures.unblind(admin, read_body(request, Unblinding).reason.strip())
    return Response(cost_of_unblinding(admin))


urlpatterns = [route("studies/<slug:slug>/unblinding", "unblinding", get=get_unblinding, post=unblind)]
