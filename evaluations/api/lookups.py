"""A reviewer's searches and opened passages, on an assignment that has `aids`."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import own_assignment
from evaluations.api.routing import caller, described, read_body, route
from evaluations.trials import lookups


@described({200: lookups.Found}, lookups.Search)
def search_case(request: Request, assignment: UUID) -> Response:
    """Phrase and ranked search inside the case's text. The query is recorded. 403 if the assignment has no `aids`."""
    return Response(lookups.search(own_assignment(caller(request), assignment), read_body(request, lookups.Search)))


@described({204: None}, lookups.OpenedPassage)
def open_passage(request: Request, assignment: UUID) -> Response:
    """Record that you opened a passage."""
    lookups.open_passage(own_assignment(caller(request), assignment), read_body(request, lookups.OpenedPassage))
    return Response(status=204)


urlpatterns = [
    route("assignments/<uuid:assignment>/search", "search", post=search_case),
    route("assignments/<uuid:assignment>/opened", "opened", post=open_passage),
]
