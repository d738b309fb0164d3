"""Two reference sets, compared."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_GET, require_safe

from evaluations.models import ReferenceSet, Reviewer, Role
from evaluations.reports import versions
from evaluations.web.guards import study_page

KINDS = {
    "relabelled": "Label changed",
    "labelled": "Newly labelled",
    "unlabelled": "Label lost",
    "restated": "Same label, other grounds",
    "added": "Added",
    "removed": "Removed",
    "regrouped": "Other family or split",
}


@require_safe
@study_page(Role.ADMIN)
def compare(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    asked = request.GET
    found = versions.compare_sets(admin, asked.get("old", ""), asked.get("new", ""), polling="polling" in asked)
    result = found.result or versions.Differences(counts={}, changes=[], scores=[])
    context = {
        "comparison": found,
        "sets": [each.name for each in ReferenceSet.objects.filter(study=admin.study).order_by("number")],
        "counts": [(words, result.counts[kind]) for kind, words in KINDS.items() if kind in result.counts],
        "changes": [(KINDS[change.kind], change) for change in result.changes],
        "total": sum(result.counts.values()),
        "sealed": admin.study.protocol.sealed,
    }
    return render(request, "audit/versions.html", context)


@require_GET
@study_page(Role.ADMIN)
def download(request: HttpRequest, admin: Reviewer) -> StreamingHttpResponse:
    return versions.download_changes(admin, request.GET.get("old", ""), request.GET.get("new", ""))


urlpatterns = [
    path("s/<slug:slug>/references/compare", compare, name="references-compare"),
    path("s/<slug:slug>/references/changes.csv", download, name="references-changes"),
]
