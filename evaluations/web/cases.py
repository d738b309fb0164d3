"""One case's own page, for leads."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.adjudication.disputes import case_histories
from evaluations.adjudication.exclusions import exclude_case, restore_case
from evaluations.blinding import exposures
from evaluations.blinding.cases import open_case
from evaluations.blinding.seen_passages import seen_passages
from evaluations.editing.members import team
from evaluations.inputs.bodies import Exclusion
from evaluations.inputs.forms import read_form
from evaluations.models import Case, Reviewer
from evaluations.web.guards import case_page
from evaluations.web.refusals import flash_refusal
from evaluations.web.unblinding import ask_before_results


@require_safe
@case_page
def one_case(request: HttpRequest, lead: Reviewer, case: Case) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    opened = open_case(lead, case)
    groups = [
        (output, [item for item in opened.items if item.output == (output and output.number)])
        for output in (None, *opened.outputs)
    ]
    context = {
        "opened": opened,
        "histories": case_histories(lead, case).items(),
        "seen": seen_passages(lead, case).items(),
        # A lead who is still blind is told of the seal on every case, since a case's split is hidden.
        "under_seal": lead.study.protocol.is_sealed(case.split)
        if opened.identity
        else bool(lead.study.protocol.sealed),
        "team": team(lead.study),
        "groups": [(output, items) for output, items in groups if output or items],
        # As pairs, since a template would take a column named "items" for the dict's method.
        "metadata": opened.identity.metadata.items() if opened.identity else (),
    }
    return render(request, "cases/case.html", context)


@require_POST
@case_page
def exclude(request: HttpRequest, lead: Reviewer, case: Case) -> HttpResponse:
    with flash_refusal(request):
        exclude_case(lead, case, read_form(request, Exclusion).reason)
    return redirect("cases-case", case.uid)


@require_POST
@case_page
def restore(request: HttpRequest, lead: Reviewer, case: Case) -> HttpResponse:
    with flash_refusal(request):
        restore_case(lead, case)
        messages.success(request, "This case counts again.")
    return redirect("cases-case", case.uid)


urlpatterns = [
    path("cases/<uuid:case>/", one_case, name="cases-case"),
    path("cases/<uuid:case>/exclude", exclude, name="cases-exclude"),
    path("cases/<uuid:case>/restore", restore, name="cases-restore"),
]
