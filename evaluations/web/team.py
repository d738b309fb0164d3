"""The People tab's pages for running a team: progress, quotas, named cases, practice, checks and the log."""

from typing import get_args
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel

from evaluations.assignment.exercises import count_without_right_answers, exercise_cases
from evaluations.blinding import exposures
from evaluations.blinding.cases import CaseFilters
from evaluations.inputs.bodies import ExerciseKind, MemberName
from evaluations.inputs.forms import read_form
from evaluations.models import Case, Reviewer, Role
from evaluations.studies.stopping import stops_when_decided
from evaluations.team import activity, allocation, forecast, log, practice_and_checks
from evaluations.web.forms import read_query, return_address
from evaluations.web.guards import case_page, study_page
from evaluations.web.refusals import flash_refusal
from evaluations.web.unblinding import ask_before_results


class TickedCases(BaseModel):
    case: list[str]


class PracticeButton(BaseModel):
    again: bool = False


@study_page(Role.LEAD)
@require_safe
def progress(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    study = lead.study
    results_open = exposures.results_are_open(lead)
    scores = {each.name: each for each in activity.scores(lead)} if results_open else {}
    context = {
        "rows": [(each, scores.get(each.name)) for each in activity.activities(lead)],
        "results_open": results_open,
        "has_answered": lead.last_locked_at is not None,
        "forecast": forecast.forecast_end(lead),
        "stops_early": stops_when_decided(study),
        "has_practice": study.practice_count > 0,
        "scored": exercise_cases(study).exists(),
        "lacking_answers": count_without_right_answers(study),
        "rules": allocation.team_rules(lead),
        "unblinded": exposures.is_unblinded(lead),
    }
    return render(request, "people/progress.html", context)


@study_page(Role.ADMIN)
@require_POST
def rules(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        allocation.set_rules(admin, read_form(request, allocation.TeamRules))
        messages.success(request, "Saved.")
    return _back(request, admin)


@study_page(Role.LEAD)
@require_POST
def quota(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        member = allocation.set_quota(lead, read_form(request, allocation.OwnQuota))
        outcome = "follows the study's quota" if member.quota is None else f"has a quota of {member.quota:,}"
        messages.success(request, f"{member.name} now {outcome}.")
    return _back(request, lead)


@study_page(Role.LEAD)
@require_POST
def assign(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        naming = read_form(request, allocation.Naming, {"cases": read_form(request, TickedCases).case})
        count = allocation.assign_cases(lead, naming)
        done = f"Assigned {count:,} case{pluralize(count)} to {naming.name}."
        messages.success(request, done if count else f"{naming.name} already has what you named.")
    return _back(request, lead)


@study_page(Role.LEAD)
@require_POST
def take_back(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    allocation.take_cases_back(lead, read_form(request, MemberName).name)
    messages.success(request, "Those cases are open to everyone again.")
    return _back(request, lead)


@study_page(Role.LEAD)
@require_POST
def free_seat(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        held = read_form(request, allocation.HeldSeat)
        allocation.free_held_seat(lead, held)
        done = f"{held.name} holds no case now. Their draft is kept, and a colleague can take the seat."
        messages.success(request, done)
    return _back(request, lead)


@study_page(Role.LEAD)
@require_POST
def decide_practice(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        again = read_form(request, PracticeButton).again
        member = practice_and_checks.decide_practice(lead, read_form(request, MemberName).name, again)
        messages.success(request, f"{member.name} {'takes the practice round next' if again else 'can start work'}.")
    return _back(request, lead)


@study_page(Role.LEAD)
@require_safe
def exercises(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    after = read_query(request, CaseFilters).after
    context = {
        "page": practice_and_checks.list_exercises(lead, after),
        "after": after,
        "rules": allocation.team_rules(lead),
    }
    return render(request, "people/exercises.html", context)


@case_page
@require_POST
def mark(request: HttpRequest, lead: Reviewer, case: Case) -> HttpResponse:
    with flash_refusal(request):
        practice_and_checks.mark_case(lead, case, read_form(request, ExerciseKind).kind)
        messages.success(request, f"It is now a {case.exercise} case, and counts in no result.")
        return redirect("people-exercises", lead.study.slug)
    return redirect("cases-case", case.uid)


@study_page(Role.LEAD)
@require_POST
def unmark(request: HttpRequest, lead: Reviewer, case: UUID) -> HttpResponse:
    with flash_refusal(request):
        returned = practice_and_checks.unmark_case(lead, case)
        stopped = (
            "It is dealt no more and counts in nobody's score. People have had it, so it stays out of the results."
        )
        messages.success(request, "It is an ordinary case again." if returned else stopped)
    return redirect("people-exercises", lead.study.slug)


@study_page(Role.ADMIN)
@require_safe
def read_log(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    filters = read_query(request, log.LogFilters)
    context = {
        "page": log.read_log(admin, filters),
        "filters": filters,
        "kinds": get_args(log.Kind),
        "names": Reviewer.objects.filter(study=admin.study).exclude(user=None).order_by("name").values("name"),
        "unblinded": exposures.is_unblinded(admin),
    }
    return render(request, "people/log.html", context)


@study_page(Role.ADMIN)
@require_safe
def download_log(request: HttpRequest, admin: Reviewer) -> StreamingHttpResponse:
    return log.download_log(admin, read_query(request, log.LogFilters))


def _back(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    return redirect(return_address(request, reverse("people-progress", args=[lead.study.slug])))


urlpatterns = [
    path("s/<slug:slug>/people/progress", progress, name="people-progress"),
    path("s/<slug:slug>/people/rules", rules, name="people-rules"),
    path("s/<slug:slug>/people/quota", quota, name="people-quota"),
    path("s/<slug:slug>/people/assign", assign, name="people-assign"),
    path("s/<slug:slug>/people/take-back", take_back, name="people-take-back"),
    path("s/<slug:slug>/people/free-seat", free_seat, name="people-free-seat"),
    path("s/<slug:slug>/people/practice", decide_practice, name="people-practice"),
    path("s/<slug:slug>/people/exercises", exercises, name="people-exercises"),
    path("s/<slug:slug>/people/exercises/<uuid:case>/remove", unmark, name="people-unmark"),
    path("cases/<uuid:case>/exercise", mark, name="cases-mark"),
    path("s/<slug:slug>/people/log", read_log, name="people-log"),
    path("s/<slug:slug>/people/log.csv", download_log, name="people-log-download"),
]
