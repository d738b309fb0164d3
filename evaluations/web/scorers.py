"""The Scorers tab: defining and running scorers, and the sample. An admin can use all of it and stay blind."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh
from pydantic import BaseModel

from evaluations.blinding.exposures import is_unblinded
from evaluations.corpus.scorers import defined_methods, evidence_questions, pass_fail_questions
from evaluations.errors import NotFound
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.models import Reviewer, Role
from evaluations.reports.wording import count
from evaluations.schemes.scorers import KINDS, Hybrid, Prompted, Suggester
from evaluations.scoring import catalogue, samples, scorer_runs
from evaluations.scoring.endpoint import endpoint_host
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt, flash_refusal
from evaluations.web.scorer_forms import PURPOSES, ScorerForm


class ScorerButton(BaseModel):
    """The button that was pressed has the action as its name, and the scorer as its value."""

    stop: str
    discard: str
    run: str


@study_page(Role.ADMIN)
@require_safe
def scorers(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    study, names, listed = admin.study, catalogue.ScorerAliases(admin), catalogue.list_scorers(admin)
    busy = any(each.job and each.job.busy for each in listed)
    if request.headers.get("HX-Request") and not busy:
        return HttpResponseClientRefresh()
    questions = pass_fail_questions(study)
    judges = {names.shown(run.model) for question in questions for run in samples.scorer_runs(study, question)}
    context = {
        "scorers": listed,
        "busy": busy,
        "unfinished": any(each.waiting for each in listed),
        "kinds": [(kind, KINDS[kind].title, PURPOSES[kind]) for kind in _kinds(admin)],
        "questions": questions,
        "judges": [each.name for each in listed if each.name in judges],
        "sample": catalogue.sample_size(admin),
        "blind": not is_unblinded(admin),
    }
    return render(request, "scorers/scorers.html", context)


@study_page(Role.ADMIN)
@form_page
def define(request: HttpRequest, admin: Reviewer, kind: str) -> HttpResponse:
    study, names = admin.study, catalogue.ScorerAliases(admin)
    if kind not in _kinds(admin):
        raise NotFound("This study has no question for that kind of scorer.")
    questions = evidence_questions(study) if kind == "evidence" else pass_fail_questions(study)
    parts = [method.name for method in defined_methods(study) if not isinstance(method, Hybrid | Suggester)]
    parts += map(names.shown, names.imported)
    form = ScorerForm(typed_fields(request) or None, kind, questions, parts)
    with Attempt(request, form) as attempt:
        if form.is_valid():
            method = form.method()
            catalogue.define_scorer(admin, method)
            with flash_refusal(request):
                scorer_runs.start_scorer(study, admin, method.name)
            return redirect("scorers", study.slug)
    context = {
        "title": KINDS[kind].title,
        "purpose": PURPOSES[kind],
        "lacks_parts": kind == "hybrid" and len(parts) < 2,
        "prompted": issubclass(KINDS[kind], Prompted),
        "host": endpoint_host(),
    }
    return attempt.render("scorers/define.html", context)


@study_page(Role.ADMIN)
@require_POST
def act(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    study = admin.study
    with flash_refusal(request):
        pressed = read_form(request, ScorerButton)
        if name := pressed.stop:
            catalogue.stop_scorer(admin, name)
        elif name := pressed.discard:
            catalogue.remove_scorer(admin, name)
            messages.success(request, f"{name} and its verdicts are removed.")
        elif name := pressed.run:
            scorer_runs.start_scorer(study, admin, name)
        else:
            scorer_runs.start_all_scorers(study, admin)
    return redirect("scorers", study.slug)


@study_page(Role.ADMIN)
@require_POST
def draw(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        wanted = read_form(request, samples.Draw)
        added = samples.draw_sample(admin.study, admin, catalogue.ScorerAliases(admin).understood(wanted))
        messages.success(request, f"Drew {count(added, 'output')}. Reviewers get only what is drawn or picked.")
    return redirect("scorers", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def pick(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        picked = samples.pick_cases(admin.study, admin, read_form(request, samples.Picks))
        messages.success(request, f"{count(picked, 'case')} will be reviewed too, outside the estimates.")
    return redirect("scorers", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def drop(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        samples.drop_sample(admin.study, admin)
        messages.success(request, "The sample is dropped, and every output is to be reviewed.")
    return redirect("scorers", admin.study.slug)


def _kinds(admin: Reviewer) -> list[str]:
    graded, cited = pass_fail_questions(admin.study), evidence_questions(admin.study)
    return [kind for kind, method in KINDS.items() if (cited if method is Suggester else graded)]


urlpatterns = [
    path("s/<slug:slug>/scorers/", scorers, name="scorers"),
    path("s/<slug:slug>/scorers/new/<slug:kind>", define, name="scorers-define"),
    path("s/<slug:slug>/scorers/act", act, name="scorers-act"),
    path("s/<slug:slug>/scorers/draw", draw, name="scorers-draw"),
    path("s/<slug:slug>/scorers/pick", pick, name="scorers-pick"),
    path("s/<slug:slug>/scorers/drop", drop, name="scorers-drop"),
]
