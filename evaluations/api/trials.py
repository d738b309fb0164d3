"""Planning and running trials, and their results."""

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_admin, as_lead, described, read_body, route
from evaluations.reports.sections.trial.compute import results_for
from evaluations.reports.sections.trial.figures import TrialResults
from evaluations.trials import changes
from evaluations.trials.forecast import Forecast, forecast
from evaluations.trials.options import Options, options
from evaluations.trials.plans import Plan
from evaluations.trials.progress import TrialStatus, find_trial, trial_status, trials_of
from evaluations.trials.start import start_trial


@described({200: Page[TrialStatus]})
def list_trials(request: Request, slug: str) -> Response:
    """For leads: the study's trials, newest first."""
    lead = as_lead(request, slug)
    return Response(single_page(trial_status(lead, each) for each in trials_of(lead.study)))


@described({200: Options})
def get_trial_options(request: Request, slug: str) -> Response:
    """What a new plan can choose from."""
    return Response(options(as_lead(request, slug)))


@described({200: Forecast}, Plan)
def forecast_trial(request: Request, slug: str) -> Response:
    """What this plan could detect, with warnings. It starts nothing, and counts as opening the results."""
    return Response(forecast(as_lead(request, slug), read_body(request, Plan)))


@described({201: TrialStatus}, Plan)
def create_trial(request: Request, slug: str) -> Response:
    """Freeze the suggestions, assign the arms and start."""
    lead = as_lead(request, slug)
    return Response(trial_status(lead, start_trial(lead, read_body(request, Plan))), status=201)


@described({200: TrialStatus})
def get_trial(request: Request, slug: str, number: int) -> Response:
    """Its plan and progress, with the cases that have stalled."""
    lead = as_lead(request, slug)
    return Response(trial_status(lead, find_trial(lead.study, number)))


@described({200: changes.Reassigned}, changes.Handover)
def reassign_trial_cases(request: Request, slug: str, number: int) -> Response:
    """Give stalled cases, or all that one reviewer has left, to others in the same arm."""
    lead = as_lead(request, slug)
    return Response(changes.reassign(lead, find_trial(lead.study, number), read_body(request, changes.Handover)))


@described({200: TrialStatus})
def end_trial(request: Request, slug: str, number: int) -> Response:
    """Make its answers final. Unanswered cases are taken back, and count as missing."""
    lead = as_lead(request, slug)
    changes.end_trial(lead, trial := find_trial(lead.study, number))
    return Response(trial_status(lead, trial))


@described({200: TrialResults})
def get_trial_results(request: Request, slug: str, number: int) -> Response:
    """In the shape of the report's `trial`. It needs unblinding."""
    return Response(results_for(as_admin(request, slug), number).as_json())


urlpatterns = [
    route("studies/<slug:slug>/trials", "trials", get=list_trials, post=create_trial),
    route("studies/<slug:slug>/trials/options", "trial-options", get=get_trial_options),
    route("studies/<slug:slug>/trials/forecast", "trial-forecast", post=forecast_trial),
    route("studies/<slug:slug>/trials/<int:number>", "trial", get=get_trial),
    route("studies/<slug:slug>/trials/<int:number>/reassign", "trial-reassign", post=reassign_trial_cases),
    route("studies/<slug:slug>/trials/<int:number>/end", "trial-end", post=end_trial),
    route("studies/<slug:slug>/trials/<int:number>/results", "trial-results", get=get_trial_results),
]
