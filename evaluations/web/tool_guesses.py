"""Takes a reviewer's guesses at the tools. Their screen comes in the flow of review."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field

from evaluations.inputs.bodies import Guesses
from evaluations.inputs.forms import read_form
from evaluations.review import tool_guesses
from evaluations.web.guards import OwnAssignment, assignment_page
from evaluations.web.refusals import flash_refusal


class ToolFields(BaseModel):
    by_slot: dict[str, str] = Field(alias="tool-*")


@assignment_page
@require_POST
def guess(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    with flash_refusal(request):
        guesses = [{"slot": slot, "tool": tool} for slot, tool in read_form(request, ToolFields).by_slot.items()]
        tool_guesses.guess(assignment, read_form(request, Guesses, {"guesses": guesses}).guesses)
    return redirect("review", assignment.study.slug)


urlpatterns = [path("work/<uuid:assignment>/guess/", guess, name="work-guess")]
