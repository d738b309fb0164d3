"""The Audit tab's pages for an unblinded admin: splits, shortcuts and the baseline, and the sealed test set."""

from collections.abc import Mapping

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.audits import baseline, results, seals, splits
from evaluations.blinding import exposures
from evaluations.corpus.splits import cut_families, sealed_splits, split_names
from evaluations.inputs.bodies import Fitting, Lifting, SavedRecipe, Sealing, Suggesting
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.jobs.status import latest_status
from evaluations.models import Reviewer, Role
from evaluations.references.examinations import freshness
from evaluations.reports import sealed
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt, flash_refusal

CUT_LISTED = 10


@require_safe
@study_page(Role.ADMIN)
def splits_page(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    exposures.require_unblinded(admin)
    given, proposal = _shares(typed_fields(request, query=True)), None
    with Attempt(request) as attempt:
        proposal = splits.propose(admin, read_form(request, splits.Recipe, given, query=True)) if given else None
    cut = cut_families(admin.study)
    context = {
        "recipe": splits.Recipe().model_dump() | given,
        "proposal": proposal,
        "support": proposal.support if proposal else splits.current_support(admin),
        "cut": cut[:CUT_LISTED],
        "cut_count": cut.count(),
        "sealed": sealed_splits(admin.study),
    }
    return attempt.render("audit/splits.html", context)


@require_POST
@study_page(Role.ADMIN)
def save_splits(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        saved = read_form(request, SavedRecipe, _shares(typed_fields(request)))
        splits.save_splits(admin, splits.Recipe(**saved.model_dump(exclude={"token"})), saved.token or "")
        messages.success(request, "The splits are saved. No family crosses them.")
    return redirect("audit-splits", admin.study.slug)


@require_safe
@study_page(Role.ADMIN)
def baseline_page(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    exposures.require_unblinded(admin)
    study, standing = admin.study, results.audit_status(admin)
    fitting = latest_status(baseline.baseline_job, study)
    study.refresh_from_db()
    context = {
        "standing": standing,
        "fitting": fitting,
        "job": next((job for job in (fitting, standing.job) if job and not job.finished), None),
        "baselines": baseline.baselines(admin),
        "splits": [name for name in split_names(study) if not study.protocol.is_sealed(name)],
        "never": study.protocol.suggestions == "never",
    }
    return render(request, "audit/baseline.html", context)


@require_POST
@study_page(Role.ADMIN)
def fit(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        baseline.ask_for_baseline(admin, read_form(request, Fitting).train_on)
    return redirect("audit-baseline", admin.study.slug)


@require_POST
@study_page(Role.ADMIN)
def suggest(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    baseline.suggest_from_baseline(admin, read_form(request, Suggesting).model)
    return redirect("audit-baseline", admin.study.slug)


@require_safe
@study_page(Role.ADMIN)
def seal_page(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    opened, found = sealed.own_openings(admin), freshness(admin.study)
    context = {
        "freshness": found,
        "unsealed": [name for name in split_names(admin.study) if name not in found.sealed],
        "opened": opened,
        "waiting": any(not (each.report or each.error) for each in opened),
    }
    return render(request, "audit/seal.html", context)


@require_POST
@study_page(Role.ADMIN)
def seal(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        seals.seal(admin, read_form(request, Sealing).split)
    return redirect("audit-seal", admin.study.slug)


@require_POST
@study_page(Role.ADMIN)
def open_seal(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        sealed.open_sealed(admin, read_form(request, Lifting).reason)
    return redirect("audit-seal", admin.study.slug)


@require_POST
@study_page(Role.ADMIN)
def lift_seal(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        seals.lift_seal(admin, read_form(request, Lifting).reason)
    return redirect("audit-seal", admin.study.slug)


def _shares(typed: Mapping[str, object]) -> dict[str, object]:
    """A split that is left blank gets nothing, not its default."""
    return {name: typed[name] or 0 for name in splits.Recipe.model_fields if name in typed}


urlpatterns = [
    path("s/<slug:slug>/audit/splits/", splits_page, name="audit-splits"),
    path("s/<slug:slug>/audit/splits/save", save_splits, name="audit-splits-save"),
    path("s/<slug:slug>/audit/baseline/", baseline_page, name="audit-baseline"),
    path("s/<slug:slug>/audit/baseline/fit", fit, name="audit-baseline-fit"),
    path("s/<slug:slug>/audit/baseline/suggest", suggest, name="audit-baseline-suggest"),
    path("s/<slug:slug>/audit/seal/", seal_page, name="audit-seal"),
    path("s/<slug:slug>/audit/seal/set", seal, name="audit-seal-set"),
    path("s/<slug:slug>/audit/seal/open", open_seal, name="audit-seal-open"),
    path("s/<slug:slug>/audit/seal/lift", lift_seal, name="audit-seal-lift"),
]
