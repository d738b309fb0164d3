"""The Audit tab's pages for an unblinded admin: splits, shortcuts and the baseline, and the sealed test set."""

from collections.abc import Mapping

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.audits import baseline, results, seals, splits
from evaluations.blinding import sight
from evaluations.corpus.splits import cut_families, sealed_splits, split_names
from evaluations.errors import Invalid
from evaluations.jobs.status import latest_status
from evaluations.models import Reviewer, Role
from evaluations.references.examinations import freshness
from evaluations.reports import sealed
from evaluations.schemes.validation import validated
from evaluations.web.guards import study_page
from evaluations.web.posted import posted_reason
from evaluations.web.refusals import flashing

CUT_LISTED = 10


@require_safe
@study_page(Role.ADMIN)
def splits_page(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    sight.require_unblinded(admin)
    given, proposal, problem = _recipe_fields(request.GET.dict()), None, None
    try:
        proposal = splits.propose(admin, _recipe(given)) if given else None
    except Invalid as refusal:
        problem = refusal
    cut = cut_families(admin.study)
    context = {
        "recipe": splits.Recipe().model_dump() | given,
        "proposal": proposal,
        "problem": problem,
        "support": proposal.support if proposal else splits.current_support(admin),
        "cut": cut[:CUT_LISTED],
        "cut_count": cut.count(),
        "sealed": sealed_splits(admin.study),
    }
    return render(request, "audit/splits.html", context)


@require_POST
@study_page(Role.ADMIN)
def save_splits(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        splits.save_splits(admin, _recipe(_recipe_fields(request.POST.dict())), request.POST.get("token", ""))
        messages.success(request, "The splits are saved. No family crosses them.")
    return redirect("audit-splits", admin.study.slug)


@require_safe
@study_page(Role.ADMIN)
def baseline_page(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    sight.require_unblinded(admin)
    study, standing = admin.study, results.standing(admin)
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
    with flashing(request):
        baseline.ask_for_baseline(admin, request.POST.get("train_on") or None)
    return redirect("audit-baseline", admin.study.slug)


@require_POST
@study_page(Role.ADMIN)
def suggest(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    baseline.suggest_from_baseline(admin, request.POST.get("model", ""))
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
    with flashing(request):
        seals.seal(admin, request.POST.get("split", ""))
    return redirect("audit-seal", admin.study.slug)


@require_POST
@study_page(Role.ADMIN)
def open_seal(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        sealed.open_sealed(admin, posted_reason(request))
    return redirect("audit-seal", admin.study.slug)


@require_POST
@study_page(Role.ADMIN)
def lift_seal(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        seals.lift_seal(admin, posted_reason(request))
    return redirect("audit-seal", admin.study.slug)


def _recipe_fields(given: Mapping[str, object]) -> dict[str, object]:
    return {name: given[name] or 0 for name in splits.Recipe.model_fields if name in given}


def _recipe(fields: dict[str, object]) -> splits.Recipe:
    return validated(splits.Recipe, fields)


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
