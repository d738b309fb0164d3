"""The People tab: admins invite and change members, and leads may look."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel

from evaluations.access.site_address import is_local
from evaluations.access.ways_in import CLOSED
from evaluations.editing.members import change_member, member_named, members, signs_out
from evaluations.inputs.bodies import MemberChange, MemberName, NewLink, NewMember
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.models import Reviewer, Role
from evaluations.studies import invitations, offers
from evaluations.web.guards import study_page
from evaluations.web.refusals import flash_refusal


class StaySignedIn(BaseModel):
    stay: bool = False


@study_page(Role.LEAD)
@require_safe
def people(request: HttpRequest, member: Reviewer) -> HttpResponse:
    return _page(request, member)


@study_page(Role.ADMIN)
@require_POST
def invite(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        new = read_form(request, NewMember)
        try:
            invitation = invitations.invite(admin.study, new.name, new.role, admin, new.email, bool(new.existing))
        except invitations.NameTaken as taken:
            return _page(request, admin, status=taken.status, taken=taken, typed=typed_fields(request))
        return _page(request, admin, invitation=invitation)
    return redirect("people", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def link(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        wanted = read_form(request, NewLink, {"sign_out": not read_form(request, StaySignedIn).stay})
        invitation = invitations.fresh_link(member_named(admin.study, wanted.name), admin, sign_out=wanted.sign_out)
        return _page(request, admin, invitation=invitation)
    return redirect("people", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def change(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        stays = read_form(request, StaySignedIn).stay
        wanted = read_form(request, MemberChange, {"sign_out": False if stays else None})
        member = change_member(admin, wanted.name, wanted.role, wanted.active, wanted.sign_out)
        messages.success(request, _describe_change(member, admin, wanted.active, stays))
        if member == admin and not (member.active and member.is_lead):
            return redirect("/")
    return redirect("people", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def withdraw(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    offers.withdraw_offer(admin, read_form(request, MemberName).name)
    messages.success(request, "That invitation no longer works.")
    return redirect("people", admin.study.slug)


def _describe_change(member: Reviewer, admin: Reviewer, active: bool | None, stays: bool) -> str:
    if member.active:
        done = f"{member.name} now has the role {member.role}."
        if member.has_been_viewer:
            done += " They count as unblinded, and can never review in this study."
        needs_link = active and invitations.may_have_link(member, admin)
        return f"{done} If they were signed out, give them a new link." if needs_link else done
    done = f"{member.name} is deactivated. Their answers still count."
    if stays or member == admin:
        return done
    if signs_out(member, admin):
        return f"{done} Their {CLOSED} no longer work."
    return f"{done} Their account is used beyond this study, so it stays signed in, but cannot open this one."


def _page(request: HttpRequest, lead: Reviewer, status: int = 200, **shown: object) -> HttpResponse:
    """Draw the People tab. A link is shown in the reply to its POST, so that it is never stored readable."""
    lead.refresh_from_db(fields=["role"])
    rows = [(member, lead.is_admin and invitations.may_have_link(member, lead)) for member in members(lead.study)]
    context = {"rows": rows, "lead": lead, "roles": Role.choices, "closed": CLOSED, **shown}
    context["only_here"] = is_local()
    context["offers"] = offers.open_offers().filter(study=lead.study).order_by("pk")
    return render(request, "people/people.html", context, status=status)


urlpatterns = [
    path("s/<slug:slug>/people", people, name="people"),
    path("s/<slug:slug>/people/invite", invite, name="people-invite"),
    path("s/<slug:slug>/people/link", link, name="people-link"),
    path("s/<slug:slug>/people/change", change, name="people-change"),
    path("s/<slug:slug>/people/withdraw", withdraw, name="people-withdraw"),
]
