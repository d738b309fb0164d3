"""For an unblinded admin: splits, the baseline, and the sealed test set."""

from dataclasses import dataclass
from datetime import datetime

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.jobs import STARTED, job_started_response
from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_admin, described, read_body, read_query, route
from evaluations.audits import baseline, seals, splits
from evaluations.blinding import exposures
from evaluations.inputs.bodies import Fitting, Lifting, SavedRecipe, Sealing, Suggesting
from evaluations.models import Reviewer
from evaluations.references.examinations import freshness
from evaluations.reports import sealed
from evaluations.reports.sealed import Opened
from evaluations.schemes.validation import Text


class Unsealing(Lifting):
    reference: Text | None = None


@dataclass(frozen=True)
class SealLook:
    """`by` is null for the operator at the command line."""

    at: datetime
    by: str | None
    splits: list[str]
    reason: str


@dataclass(frozen=True)
class Seal:
    """`examined` counts every look, of which some were taken `elsewhere`. `opened` has your own, newest first."""

    sealed: list[str]
    sealed_cases: int
    examined: int
    elsewhere: int
    looks: list[SealLook]
    opened: list[Opened]


def _unblinded(request: Request, slug: str) -> Reviewer:
    admin = as_admin(request, slug)
    exposures.require_unblinded(admin)
    return admin


@described({200: splits.Support})
def get_splits(request: Request, slug: str) -> Response:
    """Each split's cases, families and reference labels."""
    return Response(splits.current_support(_unblinded(request, slug)))


@described({200: splits.Proposal}, query=[splits.Recipe])
def propose_splits(request: Request, slug: str) -> Response:
    """What these shares and this seed would give. Nothing is saved."""
    return Response(splits.propose(_unblinded(request, slug), read_query(request, splits.Recipe)))


@described({200: splits.Support}, SavedRecipe)
def save_splits(request: Request, slug: str) -> Response:
    """Replace every case's split."""
    admin, recipe = _unblinded(request, slug), read_body(request, SavedRecipe)
    return Response(splits.save_splits(admin, recipe, recipe.token))


@described({200: Page[baseline.Baseline]})
def list_baselines(request: Request, slug: str) -> Response:
    """The baselines that have been fitted. Their scores are in the report."""
    return Response(single_page(baseline.baselines(_unblinded(request, slug))))


@described(STARTED, Fitting)
def fit_baseline(request: Request, slug: str) -> Response:
    """Fit two models over five seeds."""
    admin = _unblinded(request, slug)
    return job_started_response(request, slug, baseline.ask_for_baseline(admin, read_body(request, Fitting).train_on))


@described({204: None}, Suggesting)
def suggest_from_baseline(request: Request, slug: str) -> Response:
    """Make a baseline's first seed the study's suggestions."""
    admin = _unblinded(request, slug)
    baseline.suggest_from_baseline(admin, read_body(request, Suggesting).model)
    return Response(status=204)


@described({200: Seal})
def get_seal(request: Request, slug: str) -> Response:
    """What is sealed, every look at it, and the reports of the caller's own looks."""
    return Response(_seal(_unblinded(request, slug)))


@described({200: Seal}, Sealing)
def seal_split(request: Request, slug: str) -> Response:
    """Keep a split out of every report."""
    admin = _unblinded(request, slug)
    seals.seal(admin, read_body(request, Sealing).split)
    return Response(_seal(admin))


@described(STARTED, Unsealing)
def open_sealed_results(request: Request, slug: str) -> Response:
    """Log a look, and compute one report on the sealed splits. Its number is then in the seal's `opened`."""
    admin, body = _unblinded(request, slug), read_body(request, Unsealing)
    return job_started_response(request, slug, sealed.open_sealed(admin, body.reason, body.reference))


@described({200: Seal}, Lifting)
def lift_seal(request: Request, slug: str) -> Response:
    """Put the sealed splits back in every report. It counts as a look."""
    admin = _unblinded(request, slug)
    seals.lift_seal(admin, read_body(request, Lifting).reason)
    return Response(_seal(admin))


def _seal(admin: Reviewer) -> Seal:
    found = freshness(admin.study)
    looks = [SealLook(datetime.fromisoformat(each.at), each.by, each.splits, each.reason) for each in found.looks]
    return Seal(found.sealed, found.sealed_cases, found.examined, found.elsewhere, looks, sealed.own_openings(admin))


urlpatterns = [
    route("studies/<slug:slug>/splits", "splits", get=get_splits, put=save_splits),
    route("studies/<slug:slug>/splits/proposal", "splits-proposal", get=propose_splits),
    route("studies/<slug:slug>/baselines", "baselines", get=list_baselines, post=fit_baseline),
    route("studies/<slug:slug>/baselines/suggest", "baselines-suggest", post=suggest_from_baseline),
    route("studies/<slug:slug>/seal", "seal", get=get_seal, post=seal_split),
    route("studies/<slug:slug>/seal/open", "seal-open", post=open_sealed_results),
    route("studies/<slug:slug>/seal/lift", "seal-lift", post=lift_seal),
]
