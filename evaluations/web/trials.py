"""The Trial tab: planning one, following it, and its results."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.blinding import exposures
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.inputs.refusal_words import say_refusal
from evaluations.models import Reviewer, Role
from evaluations.reports.sections.trial.compute import results_for
from evaluations.reports.wording import count
from evaluations.trials import changes
from evaluations.trials.forecast import forecast
from evaluations.trials.options import Options, options
from evaluations.trials.plans import Plan
from evaluations.trials.progress import find_trial, trial_status, trials_of
from evaluations.trials.start import start_trial
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt, flash_refusal
from evaluations.web.unblinding import ask_before_results


@require_safe
@study_page(Role.LEAD)
def latest(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    trial = trials_of(lead.study).first()
    return redirect("trial-item", lead.study.slug, trial.number) if trial else redirect("trial-plan", lead.study.slug)


@form_page
@study_page(Role.LEAD)
def plan(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    """A GET with the form's fields gives their forecast, and a POST starts the trial."""
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    choices, starting = options(lead), request.method == "POST"
    typed = _fields(typed_fields(request, query=not starting))
    context: dict[str, Any] = {"options": choices, "plan": typed or _first_plan(lead, choices)}
    with Attempt(request) as attempt:
        chosen = read_form(request, Plan, None if typed else context["plan"], query=not starting)
        context["forecast"] = forecast(lead, chosen)
        if starting:
            return redirect("trial-item", lead.study.slug, start_trial(lead, chosen).number)
    refusal = say_refusal(attempt.refusal, {"primary": "Primary outcome"})
    return attempt.render("trials/plan.html", context | {"refusal": refusal})


def _fields(form: QueryDict) -> dict[str, Any]:
    given: dict[str, Any] = {name: form[name] for name in Plan.model_fields if form.get(name)}
    return given and given | {"reviewers": form.getlist("reviewers")}


def _first_plan(lead: Reviewer, choices: Options) -> dict[str, Any]:
    """The plan that the form starts with.

    Its seed goes with the form, so that the trial that starts is the one that was forecast.
    """
    names = tuple(each.name for each in choices.reviewers if not each.unblinded and each.name != lead.name)
    return Plan.model_construct(reviewers=names).model_dump(exclude={"families"}, exclude_none=True)


@require_safe
@study_page(Role.LEAD)
def follow(request: HttpRequest, lead: Reviewer, number: int) -> HttpResponse:
    trial, every = find_trial(lead.study, number), list(trials_of(lead.study))
    context = {
        "trial": trial_status(lead, trial),
        "running": trial.running,
        "numbers": sorted(each.number for each in every),
        "may_plan": not any(each.running for each in every),
        "members": [each.name for each in options(lead).reviewers if not each.unblinded],
        "unblinded": exposures.is_unblinded(lead),
    }
    return render(request, "trials/progress.html", context)


@require_POST
@study_page(Role.LEAD)
def reassign(request: HttpRequest, lead: Reviewer, number: int) -> HttpResponse:
    trial = find_trial(lead.study, number)
    with flash_refusal(request):
        done = changes.reassign(lead, trial, read_form(request, changes.Handover))
        said = f"Reassigned {count(done.moved, 'case')} within the same arm."
        if done.stuck:
            messages.warning(request, f"{said} Nobody eligible is left for {done.stuck:,} more: choose a new member.")
        else:
            messages.success(request, said)
    return redirect("trial-item", lead.study.slug, number)


@require_POST
@study_page(Role.LEAD)
def end(request: HttpRequest, lead: Reviewer, number: int) -> HttpResponse:
    with flash_refusal(request):
        changes.end_trial(lead, find_trial(lead.study, number))
    return redirect("trial-item", lead.study.slug, number)


@require_safe
@study_page(Role.ADMIN)
def results(request: HttpRequest, admin: Reviewer, number: int) -> HttpResponse:
    return render(request, "trials/results.html", {"trial": results_for(admin, number)})


urlpatterns = [
    path("s/<slug:slug>/trial/", latest, name="trial"),
    path("s/<slug:slug>/trial/new/", plan, name="trial-plan"),
    path("s/<slug:slug>/trial/<int:number>/", follow, name="trial-item"),
    path("s/<slug:slug>/trial/<int:number>/reassign", reassign, name="trial-reassign"),
    path("s/<slug:slug>/trial/<int:number>/end", end, name="trial-end"),
    path("s/<slug:slug>/trial/<int:number>/results/", results, name="trial-results"),
]
