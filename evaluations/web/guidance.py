"""The versions of a study's guidance, and making a ruling an example."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel, Field

from evaluations.adjudication.examples import make_example
from evaluations.blinding.guidance_history import list_versions
from evaluations.models import Item, Reviewer
from evaluations.web.forms import read_query
from evaluations.web.guards import item_page, study_page
from evaluations.web.queue import Filters
from evaluations.web.refusals import flash_refusal


class Numbered(BaseModel):
    page: int = Field(1, ge=1, le=1_000_000)


@require_safe
@study_page()
def versions(request: HttpRequest, member: Reviewer) -> HttpResponse:
    page = read_query(request, Numbered).page
    listed, more = list_versions(member.study, page)
    return render(request, "guidance/versions.html", {"versions": listed, "page": page, "more": more})


@require_POST
@item_page
def example(request: HttpRequest, lead: Reviewer, item: Item) -> HttpResponse:
    with flash_refusal(request):
        made = make_example(lead, item)
        words = f"This ruling is now an example, in version {made.guidance_version} of the guidance."
        if made.left_open:
            words += f" Related questions that lacked answers now wait for a ruling: {made.left_open}."
        messages.success(request, words)
    return redirect(reverse("queue-item", args=[item.uid]) + read_query(request, Filters).query)


urlpatterns = [
    path("s/<slug:slug>/guidance/", versions, name="overview-guidance"),
    path("items/<uuid:item>/example", example, name="queue-example"),
]
