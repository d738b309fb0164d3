"""Scored outputs, each with its verdicts, answers and probes, for an admin who has unblinded."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.blinding.shown_values import show_case
from evaluations.inputs.forms import read_form
from evaluations.models import Reviewer, Role
from evaluations.scoring import probes
from evaluations.scoring.samples import find_sample
from evaluations.scoring.transcripts import PAGE, scored_item, scored_items, transcripts
from evaluations.web.guards import study_page
from evaluations.web.refusals import flash_refusal


@study_page(Role.ADMIN)
@require_safe
def outputs(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    items = scored_items(admin, request.GET.get("q", ""), probed="probed" in request.GET)
    page = Paginator(items, PAGE).get_page(request.GET.get("page"))
    return render(request, "scorers/outputs.html", {"page": page, "rows": transcripts(admin, list(page))})


@study_page(Role.ADMIN)
@require_safe
def output(request: HttpRequest, admin: Reviewer, item: UUID) -> HttpResponse:
    found = scored_item(admin, item)
    context = {
        "row": transcripts(admin, [found])[0],
        "case": show_case(found.case, None),
        "document": found.case.document,
        "sample": find_sample(admin.study),
    }
    return render(request, "scorers/transcript.html", context)


@study_page(Role.ADMIN)
@require_POST
def add_probe(request: HttpRequest, admin: Reviewer, item: UUID) -> HttpResponse:
    found = scored_item(admin, item)
    with flash_refusal(request):
        probes.add_probe(admin, found, read_form(request, probes.NewProbe))
        messages.success(request, "The made-up test is added. Scorers judge it when they next run.")
    return redirect("scorers-output", admin.study.slug, item)


@study_page(Role.ADMIN)
@require_POST
def remove_probe(request: HttpRequest, admin: Reviewer, item: UUID, probe: UUID) -> HttpResponse:
    probes.remove_probe(admin, probe)
    return redirect("scorers-output", admin.study.slug, item)


urlpatterns = [
    path("s/<slug:slug>/scorers/outputs/", outputs, name="scorers-outputs"),
    path("s/<slug:slug>/scorers/outputs/<uuid:item>/", output, name="scorers-output"),
    path("s/<slug:slug>/scorers/outputs/<uuid:item>/probes", add_probe, name="scorers-probe"),
    path("s/<slug:slug>/scorers/outputs/<uuid:item>/probes/<uuid:probe>/remove", remove_probe, name="scorers-unprobe"),
]
