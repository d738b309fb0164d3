"""The Decision tab: the rules, the tags to check, each tool's result, and signing."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel

from evaluations.blinding import exposures
from evaluations.blinding.flags import FlagLine
from evaluations.decisions import late_acts, sign_off_status, sign_offs, tag_checks
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.models import Reviewer, Role, Terms
from evaluations.reports.report_jobs import latest_report
from evaluations.reports.sections.tools.rule_wording import history
from evaluations.studies.terms import current_rules, versions
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt
from evaluations.web.report import snapshot_context
from evaluations.web.unblinding import ask_before_results

USUAL_TERM = timedelta(days=182)


class WordButton(BaseModel):
    word: str


@require_safe
@study_page(Role.LEAD)
def page(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    polling = "polling" in request.GET
    if polling and exposures.is_unblinded(lead) and (job := latest_report(lead, polling=True).job) and not job.finished:
        return HttpResponse(status=204)
    return render(request, "decision/page.html", _context(lead, polling))


@require_POST
@study_page(Role.ADMIN)
def sign(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    exposures.require_unblinded(admin)
    with Attempt(request) as attempt:
        sign_offs.sign(admin, read_form(request, sign_offs.Signature))
        messages.success(request, "The decision is signed.")
        return redirect("decision", admin.study.slug)
    return attempt.render("decision/page.html", _context(admin) | {"given": typed_fields(request)})


@require_POST
@study_page(Role.LEAD)
def redo(request: HttpRequest, lead: Reviewer, act: str) -> HttpResponse:
    late_acts.redo_act(lead, act)
    messages.success(request, "It now counts as done blind.")
    return redirect("decision", lead.study.slug)


@require_safe
@study_page(Role.ADMIN)
def download(request: HttpRequest, admin: Reviewer, number: int) -> FileResponse:
    made = sign_offs.download(admin, number)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


@study_page(Role.LEAD)
@form_page
def flag(request: HttpRequest, lead: Reviewer, flag: str) -> HttpResponse:
    attempt = Attempt(request)
    if request.method == "POST":
        with attempt:
            confirmed = read_form(request, WordButton).word == "confirm"
            tag_checks.check_flag(lead, flag, read_form(request, tag_checks.NewTagCheck, {"confirmed": confirmed}))
            if waiting := _waiting(tag_checks.flag_lines(lead)):
                return redirect("decision-flag", lead.study.slug, waiting[0].id)
            messages.success(request, "Every tag that would reject a tool has been checked.")
            return redirect("decision", lead.study.slug)
    elif not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    shown = {"flag": tag_checks.open_flag(lead, flag), "waiting": _waiting(tag_checks.flag_lines(lead))}
    shown["unblinded"] = lead.unblinded_through is not None
    cause = attempt.problems[0].cause.removesuffix(".") if attempt.refusal else ""
    return attempt.render("decision/flag.html", {**shown, "refusal": cause})


def _context(lead: Reviewer, polling: bool = False) -> dict[str, Any]:
    study, rules = lead.study, current_rules(lead.study)
    recorded = history(study, list(versions(study, Terms.Kind.RULES)))
    context: dict[str, Any] = {
        "rules": rules,
        "history": recorded,
        "late": any(version.after_unblinding for version in recorded),
        "due": sign_offs.overdue_since(study),
        "listed": sign_off_status.blind_decisions(study),
        "was_unblinded": lead.unblinded_through is not None,
        "results_open": exposures.results_are_open(lead),
        "unblinded": exposures.is_unblinded(lead),
    }
    if acts := late_acts.list_late_acts(lead):
        context |= {"late_acts": acts, "can_redo": late_acts.can_redo(lead)}
    if context["results_open"]:
        lines = tag_checks.flag_lines(lead)
        context |= {"flags": lines, "waiting": _waiting(lines)}
    if lead.is_admin and context["was_unblinded"] and not context["unblinded"]:
        context["readable"] = sign_offs.list_sign_offs(lead).defer("report_text")
    if context["unblinded"] and rules:
        now, today = latest_report(lead, polling=polling), timezone.localdate()
        context |= {"job": now.job, "signed": sign_offs.list_sign_offs(lead), "today": today}
        if in_force := context["signed"].first():
            context["change"] = sign_off_status.change_since(in_force, now.snapshot)
        context["given"] = {"owner": lead.name, "review_on": (today + USUAL_TERM).isoformat()}
        if now.snapshot:
            context |= snapshot_context(lead, now.snapshot)
    return context


def _waiting(lines: list[FlagLine]) -> list[FlagLine]:
    return [line for line in lines if line.state == "waiting"]


urlpatterns = [
    path("s/<slug:slug>/decision/", page, name="decision"),
    path("s/<slug:slug>/decision/tags/<slug:flag>/", flag, name="decision-flag"),
    path("s/<slug:slug>/decision/late-acts/<slug:act>", redo, name="decision-redo"),
    path("s/<slug:slug>/decision/sign", sign, name="decision-sign"),
    path("s/<slug:slug>/decisions/<int:number>.html", download, name="decision-download"),
]
