"""The Reference sets tab: frozen sets, and the export of the whole study."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_GET, require_POST, require_safe

from evaluations.blinding import exposures
from evaluations.exports import downloads
from evaluations.inputs.bodies import NewExport
from evaluations.inputs.forms import read_form
from evaluations.models import Reviewer, Role
from evaluations.references import sets
from evaluations.web.guards import study_page

FORMATS = {"jsonl": "JSON Lines", "csv": "CSV", "xlsx": "Excel (xlsx)"}


@require_safe
@study_page(Role.LEAD)
def references(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    found = downloads.list_sets_and_export(lead)
    context = {
        "listed": found,
        "freezing": found.freezing and not found.freezing.finished,
        "exporting": found.exporting and not found.exporting.finished,
        "formats": FORMATS,
        "sealed": bool(lead.study.protocol.sealed),
        "unblinded": exposures.is_unblinded(lead),
    }
    return render(request, "references/list.html", context)


@require_POST
@study_page(Role.ADMIN)
def freeze(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    sets.ask_for_freeze(admin)
    return redirect("references", admin.study.slug)


@require_POST
@study_page(Role.ADMIN)
def export(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    downloads.ask_for_export(admin, read_form(request, NewExport).format)
    return redirect("references", admin.study.slug)


@require_GET
@study_page(Role.ADMIN)
def download_set(request: HttpRequest, admin: Reviewer, number: int) -> StreamingHttpResponse:
    return sets.download_set(admin, f"v{number}")


@require_GET
@study_page(Role.ADMIN)
def download_export(request: HttpRequest, admin: Reviewer) -> StreamingHttpResponse:
    return downloads.download_export(admin)


urlpatterns = [
    path("s/<slug:slug>/references/", references, name="references"),
    path("s/<slug:slug>/references/freeze", freeze, name="references-freeze"),
    path("s/<slug:slug>/references/v<int:number>.zip", download_set, name="references-download"),
    path("s/<slug:slug>/references/export", export, name="references-export"),
    path("s/<slug:slug>/references/export.zip", download_export, name="references-export-download"),
]
