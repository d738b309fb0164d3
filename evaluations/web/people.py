"""The People tab: admins invite and change members, and leads may look."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.access.address import is_local
from evaluations.editing.members import change_member, member_named, members
from evaluations.models import Reviewer, Role
from evaluations.studies import invitations, offers
from evaluations.web.guards import study_page
from evaluations.web.refusals import flashing


@study_page(Role.LEAD)
@require_safe
def people(request: HttpRequest, member: Reviewer) -> HttpResponse:
    return _page(request, member)


@study_page(Role.ADMIN)
@require_POST
def invite(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        name, role = request.POST.get("name", ""), request.POST.get("role")
        return _page(request, admin, invitations.invite(admin.study, name, role, admin, request.POST.get("email", "")))
    return redirect("people", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def link(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        member = member_named(admin.study, request.POST.get("name", ""))
        return _page(request, admin, invitations.fresh_link(member, admin))
    return redirect("people", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def change(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        active = {"yes": True, "no": False}.get(request.POST.get("active", ""))
        member = change_member(admin, request.POST.get("name", ""), request.POST.get("role"), active)
        outcome = f"now has the role {member.role}" if member.active else "is deactivated. Their answers still count"
        messages.success(request, f"{member.name} {outcome}.")
        if member == admin and not (member.active and member.is_lead):
            return redirect("/")
    return redirect("people", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def withdraw(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    offers.withdraw_offer(admin, request.POST.get("name", ""))
    messages.success(request, "That invitation no longer works.")
    return redirect("people", admin.study.slug)


def _page(request: HttpRequest, viewer: Reviewer, invitation: invitations.Invitation | None = None) -> HttpResponse:
    """A link is shown in the reply to its POST, so that it is stored nowhere."""
    viewer.refresh_from_db(fields=["role"])
    rows = [(member, viewer.is_admin and invitations.may_have_link(member, viewer)) for member in members(viewer.study)]
    context = {"rows": rows, "viewer": viewer, "roles": Role.choices, "invitation": invitation}
    context["only_here"] = is_local()
    context["offers"] = offers.open_offers().filter(study=viewer.study).order_by("pk")
    return render(request, "people/people.html", context)


urlpatterns = [
    path("s/<slug:slug>/people", people, name="people"),
    path("s/<slug:slug>/people/invite", invite, name="people-invite"),
    path("s/<slug:slug>/people/link", link, name="people-link"),
    path("s/<slug:slug>/people/change", change, name="people-change"),
    path("s/<slug:slug>/people/withdraw", withdraw, name="people-withdraw"),
]
