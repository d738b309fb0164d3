"""For an unblinded admin: splits, the baseline, the sealed test set, and two reference sets compared."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, read_body, read_query, route
from evaluations.audits import baseline, results, seals, splits
from evaluations.blinding import sight
from evaluations.models import Reviewer, Role
from evaluations.references.examinations import Freshness, freshness
from evaluations.reports import sealed, versions
from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Strict, Text


class SavedRecipe(splits.Recipe):
    """With a proposal's `token`, it is refused unless it still gives that proposal."""

    token: Text | None = None


class Fitting(Strict):
    """With no `train_on`, in five folds grouped by family."""

    train_on: Text | None = None


class Suggesting(Strict):
    model: Text


class Baselines(BaseModel):
    baselines: list[baseline.Baseline]
    job: results.Progress | None


class Sealing(Strict):
    split: Text


class Lifting(Strict):
    reason: Note


class Unsealing(Lifting):
    reference: Text | None = None


class Seal(BaseModel):
    freshness: Freshness
    opened: list[sealed.Opened]


def _admin(request: Request, slug: str) -> Reviewer:
    admin = membership(caller(request), slug, Role.ADMIN)
    sight.require_unblinded(admin)
    return admin


@described({200: splits.Support})
def get_splits(request: Request, slug: str) -> Response:
    """Each split's cases, families and reference labels."""
    return Response(splits.current_support(_admin(request, slug)))


@described({200: splits.Proposal}, query=[splits.Recipe])
def propose_splits(request: Request, slug: str) -> Response:
    """What these shares and this seed would give. Nothing is saved."""
    return Response(splits.propose(_admin(request, slug), read_query(request, splits.Recipe)))


@described({200: splits.Support}, SavedRecipe)
def save_splits(request: Request, slug: str) -> Response:
    """Replace every case's split."""
    admin, recipe = _admin(request, slug), read_body(request, SavedRecipe)
    return Response(splits.save_splits(admin, recipe, recipe.token))


@described({200: Baselines})
def list_baselines(request: Request, slug: str) -> Response:
    """The baselines that have been fitted. Their scores are in the report."""
    return Response(_baselines(_admin(request, slug)))


@described({202: Baselines}, Fitting)
def fit_baseline(request: Request, slug: str) -> Response:
    """Start fitting two models over five seeds. Read the list until `job.finished`."""
    admin = _admin(request, slug)
    baseline.ask_for_baseline(admin, read_body(request, Fitting).train_on)
    return Response(_baselines(admin), status=202)


@described({200: Baselines}, Suggesting)
def suggest_from_baseline(request: Request, slug: str) -> Response:
    """Make a baseline's first seed the study's suggestions."""
    admin = _admin(request, slug)
    baseline.suggest_from_baseline(admin, read_body(request, Suggesting).model)
    return Response(_baselines(admin))


@described({200: Seal})
def get_seal(request: Request, slug: str) -> Response:
    """What is sealed, every look at it, and the reports of the caller's own looks."""
    return Response(_seal(_admin(request, slug)))


@described({200: Seal}, Sealing)
def seal_split(request: Request, slug: str) -> Response:
    """Keep a split out of every report."""
    admin = _admin(request, slug)
    seals.seal(admin, read_body(request, Sealing).split)
    return Response(_seal(admin))


@described({202: Seal}, Unsealing)
def open_sealed_results(request: Request, slug: str) -> Response:
    """Log a look, and compute one report on the sealed splits. Read the seal until `opened[0].report` is set."""
    admin, body = _admin(request, slug), read_body(request, Unsealing)
    sealed.open_sealed(admin, body.reason, body.reference)
    return Response(_seal(admin), status=202)


@described({200: Seal}, Lifting)
def lift_seal(request: Request, slug: str) -> Response:
    """Put the sealed splits back in every report. It counts as a look."""
    admin = _admin(request, slug)
    seals.lift_seal(admin, read_body(request, Lifting).reason)
    return Response(_seal(admin))


@described({200: versions.Comparison, 202: versions.Comparison})
def compare_reference_sets(request: Request, slug: str, old: int, new: int) -> Response:
    """What changed, why, and what that does to each score. 202 while it is being computed."""
    found = versions.compare_sets(_admin(request, slug), f"v{old}", f"v{new}")
    return Response(found, status=200 if found.result or found.error else 202)


@described({(200, "text/csv"): OpenApiTypes.BINARY})
def download_changes(request: Request, slug: str, old: int, new: int) -> StreamingHttpResponse:
    """Every item that differs between two sets."""
    return versions.download_changes(_admin(request, slug), f"v{old}", f"v{new}")


def _baselines(admin: Reviewer) -> Baselines:
    job = results.progress_of(baseline.baseline_job, admin.study)
    admin.study.refresh_from_db()
    return Baselines(baselines=baseline.baselines(admin), job=job)


def _seal(admin: Reviewer) -> Seal:
    return Seal(freshness=freshness(admin.study), opened=sealed.own_openings(admin))


PAIR = "studies/<slug:slug>/references/v<int:old>/compare/v<int:new>"
urlpatterns = [
    route("studies/<slug:slug>/splits", "splits", get=get_splits, put=save_splits),
    route("studies/<slug:slug>/splits/proposal", "splits-proposal", get=propose_splits),
    route("studies/<slug:slug>/baselines", "baselines", get=list_baselines, post=fit_baseline),
    route("studies/<slug:slug>/baselines/suggest", "baselines-suggest", post=suggest_from_baseline),
    route("studies/<slug:slug>/seal", "seal", get=get_seal, post=seal_split),
    route("studies/<slug:slug>/seal/open", "seal-open", post=open_sealed_results),
    route("studies/<slug:slug>/seal/lift", "seal-lift", post=lift_seal),
    route(PAIR, "references-compare", get=compare_reference_sets),
    route(f"{PAIR}.csv", "references-changes", get=download_changes),
]
