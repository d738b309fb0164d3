"""The Audit tab's first page: what is alike, and what a lead decides about it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import include, path, reverse
from django.utils.html import escape, format_html_join
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel

from evaluations.audits import families, look_alikes, results
from evaluations.audits.family_merges import CrossesSeal
from evaluations.audits.jobs import ask_for_audit
from evaluations.blinding import exposures
from evaluations.inputs.bodies import Dismissing, Merging, SealChoice
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.models import LookAlikes, Reviewer, Role
from evaluations.web.forms import read_query, return_address
from evaluations.web.guards import study_page
from evaluations.web.refusals import flash_refusal
from evaluations.web.unblinding import ask_before_results

KINDS = dict(LookAlikes.Kind.choices)


class Choices(BaseModel):
    dismissed: bool = False
    page: int = 1
    beside: UUID | None = None


class ChosenCases(BaseModel):
    # Their ids, with spaces between.
    only: str


@require_safe
@study_page(Role.LEAD)
def audit(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    chosen, standing, unblinded = read_query(request, Choices), results.audit_status(lead), exposures.is_unblinded(lead)
    groups = look_alikes.list_groups(lead, chosen.dismissed, chosen.page)
    context = {
        "standing": standing,
        "job": standing.job,
        # The groups speak for themselves on this page.
        "findings": [each for each in standing.findings if each.code in ("cross_split_overlap", "shortcut")],
        "groups": groups,
        "lines": [(line, KINDS[line.kind]) for line in groups.lines],
        "dismissed": chosen.dismissed,
        "undecided": sum(standing.undecided.values()),
        "unblinded": unblinded,
        "crossings": look_alikes.list_crossings(lead) if unblinded else [],
    }
    return render(request, "audit/overlap.html", context)


@require_POST
@study_page(Role.LEAD)
def run(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    ask_for_audit(lead)
    return redirect(return_address(request, reverse("audit", args=[lead.study.slug])))


@require_safe
@study_page(Role.LEAD)
def group(request: HttpRequest, lead: Reviewer, group: UUID) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    opened = look_alikes.open_group(lead, group, read_query(request, Choices).beside)
    context = {"opened": opened, "kind": KINDS[opened.group.kind], "sides": _marked(opened.sides)}
    return render(request, "audit/group.html", context)


@require_safe
@study_page(Role.ADMIN)
def crossing(request: HttpRequest, admin: Reviewer, case: UUID) -> HttpResponse:
    return render(request, "audit/crossing.html", {"sides": _marked(look_alikes.open_crossing(admin, case))})


@require_POST
@study_page(Role.LEAD)
def merge(request: HttpRequest, lead: Reviewer, group: UUID) -> HttpResponse:
    with flash_refusal(request):
        merging = read_form(request, Merging, {"cases": read_form(request, ChosenCases).only.split()})
        try:
            families.merge_group(lead, group, merging.cases, merging.across_seal)
        except CrossesSeal as warning:
            return _ask_about_seal(request, warning)
        messages.success(request, "Those cases are now one family.")
    return redirect("audit", lead.study.slug)


@require_POST
@study_page(Role.LEAD)
def merge_duplicates(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        try:
            merged = families.merge_duplicates(lead, read_form(request, SealChoice).across_seal)
        except CrossesSeal as warning:
            return _ask_about_seal(request, warning)
        messages.success(request, f"Groups with the same text merged: {merged:,}.")
    return redirect("audit", lead.study.slug)


@require_POST
@study_page(Role.LEAD)
def dismiss(request: HttpRequest, lead: Reviewer, group: UUID) -> HttpResponse:
    with flash_refusal(request):
        families.dismiss_group(lead, group, read_form(request, Dismissing).reason.strip())
        messages.success(request, "Dismissed. Those cases keep their families.")
    return redirect("audit", lead.study.slug)


@require_POST
@study_page(Role.LEAD)
def restore(request: HttpRequest, lead: Reviewer, group: UUID) -> HttpResponse:
    families.restore_group(lead, group)
    return redirect("audit-group", lead.study.slug, group)


def _ask_about_seal(request: HttpRequest, warning: CrossesSeal) -> HttpResponse:
    context = {"warning": str(warning), "typed": typed_fields(request)}
    return render(request, "audit/across_seal.html", context, status=warning.status)


def _marked(sides: tuple[look_alikes.Side, ...]) -> list[tuple[look_alikes.AlikeCase, SafeString]]:
    """Each case with its text, in which the shared pieces are marked."""
    marked = []
    for side in sides:
        pieces, last = [], 0
        for start, end in side.shared:
            pieces.append((side.text[last:start], side.text[start:end]))
            last = end
        html = format_html_join("", "{}<mark>{}</mark>", pieces) + escape(side.text[last:])
        marked.append((side.case, html))
    return marked


urlpatterns = [
    path("s/<slug:slug>/audit/", audit, name="audit"),
    path("s/<slug:slug>/audit/run", run, name="audit-run"),
    path("s/<slug:slug>/audit/duplicates/merge", merge_duplicates, name="audit-merge-duplicates"),
    path("s/<slug:slug>/audit/groups/<uuid:group>/", group, name="audit-group"),
    path("s/<slug:slug>/audit/groups/<uuid:group>/merge", merge, name="audit-merge"),
    path("s/<slug:slug>/audit/groups/<uuid:group>/dismiss", dismiss, name="audit-dismiss"),
    path("s/<slug:slug>/audit/groups/<uuid:group>/restore", restore, name="audit-restore"),
    path("s/<slug:slug>/audit/crossings/<uuid:case>/", crossing, name="audit-crossing"),
    path("", include("evaluations.web.splits")),
    path("", include("evaluations.web.mappings")),
    path("", include("evaluations.web.versions")),
]
