"""The audit: what is alike, and what a lead decides about it."""

from uuid import UUID

from django.urls import include, path
from drf_spectacular.types import OpenApiTypes
from pydantic import BaseModel, RootModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, read_body, read_query, route
from evaluations.audits import families, look_alikes, results
from evaluations.audits.running import ask_for_audit
from evaluations.blinding import sight
from evaluations.models import Reviewer, Role
from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Strict
from evaluations.studies.log import record


class SideBySide(RootModel[tuple[look_alikes.Side, look_alikes.Side]]):
    pass


class WhichGroups(BaseModel):
    dismissed: bool = False
    page: int = 1


class Beside(BaseModel):
    beside: UUID | None = None


class Merging(Strict):
    """With no `cases`, the whole group."""

    cases: tuple[UUID, ...] = ()


class Dismissing(Strict):
    reason: Note = ""


class MergedGroups(BaseModel):
    merged: int


def _lead(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.LEAD)


@described({200: results.Standing})
def get_audit(request: Request, slug: str) -> Response:
    """For leads: counts and findings. Those about splits and shortcuts are left out until unblinding."""
    return Response(results.standing(_lead(request, slug)))


@described({202: results.Standing})
def start_audit(request: Request, slug: str) -> Response:
    """Start an audit. Read it until `job.finished`."""
    lead = _lead(request, slug)
    ask_for_audit(lead)
    return Response(results.standing(lead), status=202)


@described({200: OpenApiTypes.OBJECT})
def download_audit(request: Request, slug: str) -> Response:
    """The stored audit with every key, as `blindreview audit --format json` prints it. It needs unblinding."""
    admin = _lead(request, slug)
    sight.require_unblinded(admin)
    found = results.whole_audit(admin.study)
    record(admin.study, admin, "audit downloaded")
    return Response(found)


@described({200: look_alikes.GroupPage}, query=[WhichGroups])
def list_look_alikes(request: Request, slug: str) -> Response:
    """Groups of cases that are alike and in different families."""
    lead, which = _lead(request, slug), read_query(request, WhichGroups)
    return Response(look_alikes.list_groups(lead, which.dismissed, which.page))


@described({200: look_alikes.OpenedGroup}, query=[Beside])
def get_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """A group's first text beside another, with the spans that they share. It is logged."""
    return Response(look_alikes.open_group(_lead(request, slug), group, read_query(request, Beside).beside))


@described({204: None}, Merging)
def merge_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """Make one family of these cases' families. It cannot be undone."""
    families.merge_group(_lead(request, slug), group, read_body(request, Merging).cases)
    return Response(status=204)


@described({200: MergedGroups})
def merge_duplicates(request: Request, slug: str) -> Response:
    """Merge every group with one and the same text, unless it was dismissed."""
    return Response(MergedGroups(merged=families.merge_duplicates(_lead(request, slug))))


@described({204: None}, Dismissing)
def dismiss_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """Say that a group is not one family."""
    families.dismiss_group(_lead(request, slug), group, read_body(request, Dismissing).reason.strip())
    return Response(status=204)


@described({204: None})
def restore_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """Take a dismissal back."""
    families.restore_group(_lead(request, slug), group)
    return Response(status=204)


@described({200: SideBySide})
def get_crossing(request: Request, slug: str, case: UUID) -> Response:
    """A case beside the one in another split that it shares most with. It needs unblinding."""
    return Response(look_alikes.open_crossing(_lead(request, slug), case))


GROUP = "studies/<slug:slug>/audit/groups/<uuid:group>"
urlpatterns = [
    route("studies/<slug:slug>/audit", "audit", get=get_audit, post=start_audit),
    route("studies/<slug:slug>/audit.json", "audit-download", get=download_audit),
    route("studies/<slug:slug>/audit/duplicates/merge", "audit-merge-duplicates", post=merge_duplicates),
    route("studies/<slug:slug>/audit/groups", "audit-groups", get=list_look_alikes),
    route(GROUP, "audit-group", get=get_look_alikes),
    route(f"{GROUP}/merge", "audit-merge", post=merge_look_alikes),
    route(f"{GROUP}/dismissal", "audit-dismissal", put=dismiss_look_alikes, delete=restore_look_alikes),
    route("studies/<slug:slug>/audit/crossings/<uuid:case>", "audit-crossing", get=get_crossing),
    path("", include("evaluations.api.splits")),
    path("", include("evaluations.api.mappings")),
]
