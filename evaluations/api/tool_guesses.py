"""A reviewer's guesses at the tools, after the lock."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import own_assignment
from evaluations.api.routing import caller, described, read_body, route
from evaluations.blinding.values import GuessSheet
from evaluations.inputs.bodies import Guesses
from evaluations.review import tool_guesses


@described({200: GuessSheet})
def get_guesses(request: Request, assignment: UUID) -> Response:
    """The tools to choose from. 403 unless the study asks for guesses and you have locked this case's family."""
    return Response(tool_guesses.guess_sheet(own_assignment(caller(request), assignment)))


@described({200: GuessSheet}, Guesses)
def guess_tools(request: Request, assignment: UUID) -> Response:
    """A tool for each slot, or null for "don't know". The same guesses again give 200, and others 409."""
    own = own_assignment(caller(request), assignment)
    tool_guesses.guess(own, read_body(request, Guesses).guesses)
    return Response(tool_guesses.guess_sheet(own))


urlpatterns = [route("assignments/<uuid:assignment>/guesses", "guesses", get=get_guesses, post=guess_tools)]
