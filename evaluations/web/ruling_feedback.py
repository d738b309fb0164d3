"""A reviewer's page of the rulings that differ from their answers."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel, Field

from evaluations.adjudication import objections
from evaluations.blinding import ruling_feedback
from evaluations.inputs.forms import read_form
from evaluations.reports.wording import count
from evaluations.web.forms import read_query
from evaluations.web.guards import Member, study_page
from evaluations.web.refusals import flash_refusal


class Paging(BaseModel):
    page: int = Field(1, ge=1, le=1_000_000)


@require_safe
@study_page()
def feedback(request: HttpRequest, member: Member) -> HttpResponse:
    page, obstacle = read_query(request, Paging).page, ruling_feedback.find_obstacle(member.study)
    shown, total = ([], 0) if obstacle else ruling_feedback.list_feedback(member, page)
    context = {
        "obstacle": obstacle,
        "rulings": shown,
        "page": page,
        "older": total > page * ruling_feedback.PAGE,
        "closed": member.study.state == member.study.State.CLOSED,
    }
    return render(request, "feedback/page.html", context)


@require_POST
@study_page()
def open_rulings(request: HttpRequest, member: Member) -> HttpResponse:
    with flash_refusal(request):
        found = ruling_feedback.open_feedback(member)
        said = f"Opened {count(found.opened, 'ruling')}." + " There are more: look again for those." * found.more
        messages.success(request, said if found.opened else "There is nothing new to show you.")
    return redirect("feedback", member.study.slug)


@require_POST
@study_page()
def object_to_ruling(request: HttpRequest, member: Member, item: UUID) -> HttpResponse:
    with flash_refusal(request):
        objections.object_to_ruling(member, item, read_form(request, objections.Comment).text)
        messages.success(request, "A lead will look at it again. Their reply will appear here.")
    return _back(request, member)


@require_POST
@study_page()
def comment(request: HttpRequest, member: Member, item: UUID) -> HttpResponse:
    with flash_refusal(request):
        objections.add_comment(member, item, read_form(request, objections.Comment).text)
        messages.success(request, "Added to the discussion.")
    return _back(request, member)


def _back(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect(f"{reverse('feedback', args=[member.study.slug])}?page={read_query(request, Paging).page}")


urlpatterns = [
    path("s/<slug:slug>/feedback/", feedback, name="feedback"),
    path("s/<slug:slug>/feedback/open", open_rulings, name="feedback-open"),
    path("s/<slug:slug>/feedback/<uuid:item>/object", object_to_ruling, name="feedback-object"),
    path("s/<slug:slug>/feedback/<uuid:item>/comment", comment, name="feedback-comment"),
]
