"""Planning and running trials, and their results."""

from typing import Any

from pydantic import BaseModel, RootModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, read_body, route
from evaluations.models import Reviewer, Role
from evaluations.reports.figures.trial import results_for
from evaluations.trials import running
from evaluations.trials.drawing import Plan
from evaluations.trials.forecast import Forecast, forecast
from evaluations.trials.options import Options, options
from evaluations.trials.progress import TrialStatus, find_trial, status, trials_of
from evaluations.trials.starting import start_trial


class Trials(BaseModel):
    options: Options
    results: list[TrialStatus]


class TrialReply(RootModel[TrialStatus]): ...


class ForecastReply(RootModel[Forecast]): ...


class ReassignedReply(RootModel[running.Reassigned]): ...


class TrialResults(RootModel[dict[str, Any]]): ...


@described({200: Trials})
def list_trials(request: Request, slug: str) -> Response:
    """The study's trials, newest first, and what a new plan can choose from."""
    lead = _lead(request, slug)
    return Response(Trials(options=options(lead), results=[status(lead, each) for each in trials_of(lead.study)]))


@described({200: ForecastReply}, Plan)
def forecast_trial(request: Request, slug: str) -> Response:
    """What this plan could detect, with warnings. It starts nothing, and counts as opening the results."""
    return Response(forecast(_lead(request, slug), read_body(request, Plan)))


@described({201: TrialReply}, Plan)
def create_trial(request: Request, slug: str) -> Response:
    """Freeze the suggestions, assign the arms and start."""
    lead = _lead(request, slug)
    return Response(status(lead, start_trial(lead, read_body(request, Plan))), status=201)


@described({200: TrialReply})
def get_trial(request: Request, slug: str, number: int) -> Response:
    """Its plan and progress, with the cases that have stalled."""
    lead = _lead(request, slug)
    return Response(status(lead, find_trial(lead.study, number)))


@described({200: ReassignedReply}, running.Handover)
def reassign_trial_cases(request: Request, slug: str, number: int) -> Response:
    """Give stalled cases, or all that one reviewer has left, to others in the same arm."""
    lead = _lead(request, slug)
    return Response(running.reassign(lead, find_trial(lead.study, number), read_body(request, running.Handover)))


@described({200: TrialReply})
def end_trial(request: Request, slug: str, number: int) -> Response:
    """Make its answers final. Unanswered cases are taken back, and count as missing."""
    lead = _lead(request, slug)
    running.end_trial(lead, trial := find_trial(lead.study, number))
    return Response(status(lead, trial))


@described({200: TrialResults})
def get_trial_results(request: Request, slug: str, number: int) -> Response:
    """In the shape of the report's `trial`. It needs unblinding."""
    return Response(results_for(membership(caller(request), slug, Role.ADMIN), number))


def _lead(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.LEAD)


urlpatterns = [
    route("studies/<slug:slug>/trials", "trials", get=list_trials, post=create_trial),
    route("studies/<slug:slug>/trials/forecast", "trial-forecast", post=forecast_trial),
    route("studies/<slug:slug>/trials/<int:number>", "trial", get=get_trial),
    route("studies/<slug:slug>/trials/<int:number>/reassign", "trial-reassign", post=reassign_trial_cases),
    route("studies/<slug:slug>/trials/<int:number>/end", "trial-end", post=end_trial),
    route("studies/<slug:slug>/trials/<int:number>/results", "trial-results", get=get_trial_results),
]
