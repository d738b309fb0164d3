"""Takes a reviewer's guesses at the tools. Their screen comes in the flow of review."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from evaluations.review import guessing
from evaluations.schemes.answers import Guessed
from evaluations.schemes.validation import refusing
from evaluations.web.guards import OwnAssignment, assignment_page
from evaluations.web.refusals import flashing

FIELD = "tool-"


@assignment_page
@require_POST
def guess(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    posted = [(name.removeprefix(FIELD), request.POST[name]) for name in request.POST if name.startswith(FIELD)]
    with flashing(request), refusing():
        guessing.guess(assignment, [Guessed.model_validate({"slot": slot, "tool": tool}) for slot, tool in posted])
    return redirect("review", assignment.study.slug)


urlpatterns = [path("work/<uuid:assignment>/guess/", guess, name="work-guess")]
