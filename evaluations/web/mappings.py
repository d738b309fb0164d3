"""The Audit tab's pages on label schemes: writing a mapping, reading its examples and approving it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import BaseModel, Field

from evaluations.audits import mapping_views, mappings
from evaluations.blinding import exposures
from evaluations.blinding.shown_values import show_question
from evaluations.errors import Invalid
from evaluations.inputs.bodies import ExampleVerdict
from evaluations.inputs.forms import read_form
from evaluations.inputs.refusal_words import say_refusal
from evaluations.models import Reviewer, Role
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt, flash_refusal
from evaluations.web.unblinding import ask_before_results


class Counterparts(BaseModel):
    by_label: dict[str, str] = Field(alias="to *")


@require_safe
@study_page(Role.LEAD)
def schemes(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    questions = [show_question(each.scheme) for each in mappings.mappable_questions(lead.study)]
    context = {"questions": questions, "mappings": mapping_views.list_mappings(lead)}
    return render(request, "audit/schemes.html", context)


@form_page
@study_page(Role.LEAD)
def write(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    source, target = request.GET.get("source", ""), request.GET.get("target", "")
    try:
        blank = mapping_views.blank_mapping(lead, source, target)
    except Invalid as refusal:
        messages.error(request, say_refusal(refusal))
        return redirect("audit-schemes", lead.study.slug)
    chosen = read_form(request, Counterparts).by_label
    rows = [(each, chosen.get(each.label, "").strip()) for each in blank.labels]
    with Attempt(request) as attempt:
        if request.method == "POST":
            pairs = {each.label: counterpart for each, counterpart in rows}
            draft = read_form(request, mappings.Draft, {"source": source, "target": target, "pairs": pairs})
            return redirect("audit-mapping", lead.study.slug, mappings.write_mapping(lead, draft).uid)
    return attempt.render("audit/mapping_form.html", {"blank": blank, "rows": rows})


@require_safe
@study_page(Role.LEAD)
def mapping(request: HttpRequest, lead: Reviewer, mapping: UUID) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    opened = mapping_views.open_mapping(lead, mapping)
    context = {
        "mapping": opened.mapping,
        "labels": opened.labels,
        "unread": _first_unread(opened.mapping.verdicts),
        "failed": False in opened.mapping.verdicts,
        "imported": lead.study.protocol.reference == "imported",
    }
    return render(request, "audit/mapping.html", context)


@require_http_methods(["GET", "POST"])
@study_page(Role.LEAD)
def example(request: HttpRequest, lead: Reviewer, mapping: UUID, number: int) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    if request.method == "GET":
        found = mappings.find_mapping(lead.study, mapping)
        context = {"example": mapping_views.open_example(lead, mapping, number), "mapping": found.uid}
        return render(request, "audit/example.html", context | {"of": len(found.examples), "done": found.approved_at})
    with flash_refusal(request):
        holds = read_form(request, ExampleVerdict).holds
        mappings.review_example(lead, mapping, number, holds)
        verdicts = [each["holds"] for each in mappings.find_mapping(lead.study, mapping).examples]
        if holds and (following := _first_unread(verdicts)):
            return redirect("audit-mapping-example", lead.study.slug, mapping, following)
    return redirect("audit-mapping", lead.study.slug, mapping)


@require_POST
@study_page(Role.LEAD)
def approve(request: HttpRequest, lead: Reviewer, mapping: UUID) -> HttpResponse:
    with flash_refusal(request):
        mappings.approve_mapping(lead, mapping)
    return redirect("audit-mapping", lead.study.slug, mapping)


@require_POST
@study_page(Role.LEAD)
def discard(request: HttpRequest, lead: Reviewer, mapping: UUID) -> HttpResponse:
    with flash_refusal(request):
        mappings.discard_mapping(lead, mapping)
    return redirect("audit-schemes", lead.study.slug)


def _first_unread(verdicts: list[bool | None]) -> int | None:
    return verdicts.index(None) + 1 if None in verdicts else None


urlpatterns = [
    path("s/<slug:slug>/audit/schemes/", schemes, name="audit-schemes"),
    path("s/<slug:slug>/audit/schemes/new", write, name="audit-mapping-new"),
    path("s/<slug:slug>/audit/schemes/<uuid:mapping>/", mapping, name="audit-mapping"),
    path("s/<slug:slug>/audit/schemes/<uuid:mapping>/<int:number>/", example, name="audit-mapping-example"),
    path("s/<slug:slug>/audit/schemes/<uuid:mapping>/approve", approve, name="audit-mapping-approve"),
    path("s/<slug:slug>/audit/schemes/<uuid:mapping>/discard", discard, name="audit-mapping-discard"),
]
