"""A study's first page: progress for every member, and running results for leads."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from evaluations.access.scope import ANY_ROLE
from evaluations.assignment.exercises import count_without_right_answers
from evaluations.assignment.work_left import count_reviews_left
from evaluations.blinding import exposures
from evaluations.blinding.preview import worth_checking
from evaluations.editing.members import team
from evaluations.models import Reviewer, Role
from evaluations.reports.overview import next_step, results
from evaluations.studies.overlap import Overlap
from evaluations.studies.stopping import is_decided
from evaluations.team.reminders import has_reminder
from evaluations.web.guards import study_page
from evaluations.web.own_progress import own_progress


@study_page(*ANY_ROLE)
def overview(request: HttpRequest, member: Reviewer) -> HttpResponse:
    if member.is_viewer:
        return redirect("report", member.study.slug)
    study, own, unblinded = member.study, own_progress(member), exposures.is_unblinded(member)
    reviews_left = count_reviews_left(study) if member.is_lead else 0
    context = {
        "own": own,
        "needs_colleagues": member.is_admin and reviews_left > own.left.screens and _is_alone(member),
        "lacking_answers": member.is_lead and count_without_right_answers(study),
        "state": study.state,
        "due": study.protocol.due,
        "reminded": own.can_review and has_reminder(member),
        "tasks": study.task_count,
        "reviews_left": reviews_left,
        "reviewers": Overlap.of(study).describe(),
        "decided": is_decided(study),
        "unblinded": unblinded,
        "check_masking": member.is_admin and worth_checking(member),
        "step": next_step(member) if member.is_admin else None,
    }
    return render(request, "overview/page.html", context | (_results(member) if member.is_lead else {}))


@study_page(Role.LEAD)
def poll(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    """Send the running results.

    Replies with nothing while the page has the latest, so that what its reader has opened stays open.
    """
    context = _results(lead)
    if request.GET.get("shown") == context["stamp"]:
        return HttpResponse(status=204)
    return render(request, "overview/results.html", context)


def _is_alone(member: Reviewer) -> bool:
    return member.study.protocol.reviewers > 1 and team(member.study).count() <= 1


def _results(lead: Reviewer) -> dict[str, Any]:
    """The context of the running results.

    Seeing results costs a lead the amendment of what they have locked since last time, so that takes a click.
    """
    if not exposures.results_are_open(lead):
        return {"stamp": "closed", "has_answered": lead.last_locked_at is not None}
    now = results(lead)
    stamp = f"{now.computed_at} {now.fresh} {bool(now.error)}"
    return {"results": now, "stamp": stamp, "sealed": bool(lead.study.protocol.sealed)}


urlpatterns = [
    path("s/<slug:slug>/", overview, name="overview"),
    path("s/<slug:slug>/overview/results", poll, name="overview-results"),
]
