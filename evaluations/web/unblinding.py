"""The two confirmed steps by which someone comes to see more: opening results, and unblinding."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from evaluations.blinding import exposures
from evaluations.blinding.unblinding_cost import unblind_as_shown
from evaluations.inputs.bodies import Unblinding
from evaluations.inputs.forms import read_form
from evaluations.models import Reviewer, Role
from evaluations.web.forms import return_address
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt


def ask_before_results(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    """Stands in for a page of results while `exposures.results_are_open` is false, and returns to it."""
    return render(request, "results.html", {"has_answered": lead.last_locked_at is not None})


@require_POST
@study_page(Role.LEAD)
def open_results(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    exposures.log_results_seen(lead)
    return HttpResponseRedirect(return_address(request, reverse("queue", args=[lead.study.slug])))


@study_page(Role.ADMIN)
def unblind(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    back = return_address(request, reverse("references", args=[admin.study.slug]))
    if request.method == "POST":
        with Attempt(request) as attempt:
            form = read_form(request, Unblinding)
            unblind_as_shown(admin, form.reason, form.imports)
            messages.success(request, "You are unblinded in this study, and that is on record.")
        if attempt.refusal:
            return attempt.render("unblind.html", {"next": back})
    elif not exposures.is_unblinded(admin):
        return render(request, "unblind.html", {"next": back})
    return HttpResponseRedirect(back)


urlpatterns = [
    path("s/<slug:slug>/results/open", open_results, name="results-open"),
    path("s/<slug:slug>/unblind/", unblind, name="unblind"),
]
