"""What js/review/lookups.js posts: a search, or a passage that was opened."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from evaluations.schemes.validation import refusing
from evaluations.trials import lookups
from evaluations.web.guards import OwnAssignment
from evaluations.web.review import action


@action
def search(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    with refusing():
        asked = lookups.Search.model_validate_json(request.POST.get("lookup", ""))
    return JsonResponse(asdict(lookups.search(assignment, asked)))


@action
def opened(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    with refusing():
        passage = lookups.OpenedPassage.model_validate_json(request.POST.get("lookup", ""))
    lookups.open_passage(assignment, passage)
    return HttpResponse(status=204)


urlpatterns = [
    path("work/<uuid:assignment>/search/", search, name="work-search"),
    path("work/<uuid:assignment>/opened/", opened, name="work-opened"),
]
