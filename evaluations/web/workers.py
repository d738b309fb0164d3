"""The People tab's pages for many reviewers: a pasted list, join links, discards and reminders."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.access.site_address import is_local
from evaluations.editing.members import members
from evaluations.inputs.bodies import MemberName
from evaluations.inputs.forms import read_form
from evaluations.models import Reviewer, Role
from evaluations.team import discards, join_links, list_invitations, reminders, workers
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt, flash_refusal


@study_page(Role.ADMIN)
@form_page
def invite_list(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    invited = None
    with Attempt(request) as attempt:
        if request.method == "POST":
            invited = list_invitations.invite_list(admin, read_form(request, list_invitations.PastedList))
    context = {
        "invited": invited,
        "accounts_exist": isinstance(attempt.refusal, list_invitations.AccountsExist),
        "roles": Role.choices,
        "only_here": is_local(),
    }
    return attempt.render("people/list.html", context)


@study_page(Role.ADMIN)
@form_page
def outside_workers(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    """Show join links and their workers, and make a link on a POST, whose reply alone shows it."""
    made = None
    with Attempt(request) as attempt:
        if request.method == "POST":
            made = join_links.make_join_link(admin, read_form(request, join_links.LinkTerms))
    context = {
        "made": made,
        "links": join_links.list_join_links(admin),
        "workers": workers.list_workers(admin),
        "state": admin.study.state,
        "quota": admin.study.protocol.quota,
        "only_here": is_local(),
    }
    return attempt.render("people/workers.html", context | ({"typed": {}} if made else {}))


@study_page(Role.ADMIN)
@require_POST
def change_link(request: HttpRequest, admin: Reviewer, link: UUID) -> HttpResponse:
    with flash_refusal(request):
        join_links.change_join_link(admin, link, read_form(request, join_links.LinkChange))
        messages.success(request, "Saved. The link's address is the same.")
    return redirect("people-workers", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def revoke_link(request: HttpRequest, admin: Reviewer, link: UUID) -> HttpResponse:
    join_links.revoke_join_link(admin, link)
    messages.success(request, "Nobody else can join by that link. Those who have joined can finish.")
    return redirect("people-workers", admin.study.slug)


@study_page(Role.ADMIN)
@require_safe
def download_workers(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    return workers.download_workers(admin)


@study_page(Role.LEAD)
@form_page
def discard(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with Attempt(request) as attempt:
        if request.method == "POST":
            member = discards.discard_answers(lead, read_form(request, discards.Discard))
            messages.success(request, f"The answers of {member.name} count no more. Their cases are open to others.")
            return redirect("people-discard", lead.study.slug)
    context = {
        "annotators": members(lead.study).filter(role=Role.ANNOTATOR, discarded_at=None),
        "chosen": request.GET.get("name", ""),
        "discarded": discards.discarded_reviewers(lead.study),
        "unblinded": lead.unblinded_through is not None,
    }
    return attempt.render("people/discard.html", context)


@study_page(Role.LEAD)
@require_POST
def restore(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        member = discards.restore_answers(lead, read_form(request, MemberName).name)
        messages.success(request, f"The answers of {member.name} count again. An admin can reactivate them.")
    return redirect("people-discard", lead.study.slug)


@study_page(Role.LEAD)
@require_POST
def remind(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        done = reminders.send_reminder(lead)
        messages.success(request, _describe_reminder(done))
        if done.mail_errors:
            why = next(iter(done.mail_errors.values()))
            messages.warning(request, f"No e-mail went to {_people(len(done.mail_errors))}. {why}")
    return redirect("people-progress", lead.study.slug)


def _describe_reminder(done: reminders.Reminded) -> str:
    said = []
    if done.reminded:
        mailed = f" An e-mail went to {_people(len(done.mailed))}." if done.mailed else ""
        said.append(f"{_people(len(done.reminded))} will find a reminder on the study's page.{mailed}")
    if done.already:
        said.append(f"{_people(len(done.already))} had a reminder in the last 12 hours, and got no other.")
    return " ".join(said) or "Nobody else has work left."


def _people(count: int) -> str:
    return f"{count:,} {pluralize(count, 'person,people')}"


urlpatterns = [
    path("s/<slug:slug>/people/list", invite_list, name="people-list"),
    path("s/<slug:slug>/people/workers", outside_workers, name="people-workers"),
    path("s/<slug:slug>/people/workers.csv", download_workers, name="people-workers-download"),
    path("s/<slug:slug>/people/join-links/<uuid:link>", change_link, name="people-join-link"),
    path("s/<slug:slug>/people/join-links/<uuid:link>/revoke", revoke_link, name="people-join-link-revoke"),
    path("s/<slug:slug>/people/discard", discard, name="people-discard"),
    path("s/<slug:slug>/people/restore", restore, name="people-restore"),
    path("s/<slug:slug>/people/remind", remind, name="people-remind"),
]
