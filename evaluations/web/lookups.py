"""What js/review/lookups.js posts: a search, or a passage that was opened."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from evaluations.inputs.forms import read_form
from evaluations.trials import lookups
from evaluations.web.guards import OwnAssignment
from evaluations.web.review import action


@action
def search(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    asked = read_form(request, lookups.Search, json_in="lookup")
    return JsonResponse(asdict(lookups.search(assignment, asked)))


@action
def opened(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    passage = read_form(request, lookups.OpenedPassage, json_in="lookup")
    lookups.open_passage(assignment, passage)
    return HttpResponse(status=204)


urlpatterns = [
    path("work/<uuid:assignment>/search/", search, name="work-search"),
    path("work/<uuid:assignment>/opened/", opened, name="work-opened"),
]
