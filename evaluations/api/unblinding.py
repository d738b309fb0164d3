"""An admin's confirmed step to seeing what reviewers may not."""

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.routing import as_admin, described, read_body, route
from evaluations.blinding.unblinding_cost import UnblindingCost, cost_of_unblinding, unblind_as_shown
from evaluations.inputs.bodies import Unblinding


@described({200: UnblindingCost})
def get_unblinding(request: Request, slug: str) -> Response:
    """Whether you are unblinded, and how much blind work you would give up."""
    return Response(cost_of_unblinding(as_admin(request, slug)))


@described({200: UnblindingCost}, Unblinding)
def unblind(request: Request, slug: str) -> Response:
    """It is logged, cannot be undone, and ends your blind work on every case and output that exists now."""
    admin, body = as_admin(request, slug), read_body(request, Unblinding)
    unblind_as_shown(admin, body.reason, body.imports)
    return Response(cost_of_unblinding(admin))


urlpatterns = [route("studies/<slug:slug>/unblinding", "unblinding", get=get_unblinding, post=unblind)]
