"""The audit: what is alike, and what a lead decides about it."""

from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.jobs import STARTED, job_started_response
from evaluations.api.pagination import Numbered, Page, numbered_page, single_page
from evaluations.api.routing import as_admin, as_lead, described, read_body, read_query, route
from evaluations.audits import families, look_alikes, results
from evaluations.audits.findings import Finding
from evaluations.audits.jobs import ask_for_audit
from evaluations.inputs.bodies import Dismissing, Merging, SealChoice


class CrossSplit(BaseModel, extra="allow"):
    case: str
    overlap: float


class WholeAudit(BaseModel, extra="allow"):
    """The promised core of the audit's download."""

    duplicates: list[list[str]]
    near_duplicates: list[list[str]]
    cross_split: list[CrossSplit]
    findings: list[Finding]


@dataclass(frozen=True)
class SideBySide:
    sides: tuple[look_alikes.Side, look_alikes.Side]


class WhichGroups(Numbered):
    dismissed: bool = False


class Beside(BaseModel):
    beside: UUID | None = None


class MergedGroups(BaseModel):
    merged: int


@described({200: results.Standing})
def get_audit(request: Request, slug: str) -> Response:
    """For leads: counts and findings. Those about splits and shortcuts are left out until unblinding."""
    return Response(results.audit_status(as_lead(request, slug)))


@described(STARTED)
def start_audit(request: Request, slug: str) -> Response:
    """For leads: audit the study afresh."""
    return job_started_response(request, slug, ask_for_audit(as_lead(request, slug)))


@described({200: WholeAudit})
def download_audit(request: Request, slug: str) -> Response:
    """For an unblinded admin: the audit with every key, as `blindreview audit --format json` prints it."""
    return Response(results.download_audit(as_admin(request, slug)))


@described({200: Page[look_alikes.GroupLine]}, query=[WhichGroups])
def list_look_alikes(request: Request, slug: str) -> Response:
    """Groups of cases that are alike and in different families."""
    lead, which = as_lead(request, slug), read_query(request, WhichGroups)
    page = look_alikes.list_groups(lead, which.dismissed, which.page)
    return Response(numbered_page(request, page.lines, page.count, page.pages))


@described({200: look_alikes.OpenedGroup}, query=[Beside])
def get_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """A group's first text beside another, with the spans that they share. It is logged."""
    return Response(look_alikes.open_group(as_lead(request, slug), group, read_query(request, Beside).beside))


@described({204: None}, Merging)
def merge_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """Make one family of these cases' families. It cannot be undone."""
    lead, body = as_lead(request, slug), read_body(request, Merging)
    families.merge_group(lead, group, body.cases, body.across_seal)
    return Response(status=204)


@described({200: MergedGroups}, SealChoice)
def merge_duplicates(request: Request, slug: str) -> Response:
    """Merge every group with one and the same text, unless it was dismissed."""
    lead, body = as_lead(request, slug), read_body(request, SealChoice)
    return Response(MergedGroups(merged=families.merge_duplicates(lead, body.across_seal)))


@described({204: None}, Dismissing)
def dismiss_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """Say that a group is not one family."""
    families.dismiss_group(as_lead(request, slug), group, read_body(request, Dismissing).reason.strip())
    return Response(status=204)


@described({204: None})
def restore_look_alikes(request: Request, slug: str, group: UUID) -> Response:
    """Take a dismissal back."""
    families.restore_group(as_lead(request, slug), group)
    return Response(status=204)


@described({200: Page[look_alikes.CrossingLine]})
def list_crossings(request: Request, slug: str) -> Response:
    """For an unblinded admin: the 50 cases that share most text with another split. `audit.json` has them all."""
    return Response(single_page(look_alikes.list_crossings(as_admin(request, slug))))


@described({200: SideBySide})
def get_crossing(request: Request, slug: str, case: UUID) -> Response:
    """A case beside the one in another split that it shares most with. It needs unblinding."""
    return Response(SideBySide(look_alikes.open_crossing(as_admin(request, slug), case)))


GROUP = "studies/<slug:slug>/audit/groups/<uuid:group>"
urlpatterns = [
    route("studies/<slug:slug>/audit", "audit", get=get_audit, post=start_audit),
    route("studies/<slug:slug>/audit.json", "audit-download", get=download_audit),
    route("studies/<slug:slug>/audit/duplicates/merge", "audit-merge-duplicates", post=merge_duplicates),
    route("studies/<slug:slug>/audit/groups", "audit-groups", get=list_look_alikes),
    route(GROUP, "audit-group", get=get_look_alikes),
    route(f"{GROUP}/merge", "audit-merge", post=merge_look_alikes),
    route(f"{GROUP}/dismissal", "audit-dismissal", put=dismiss_look_alikes, delete=restore_look_alikes),
    route("studies/<slug:slug>/audit/crossings", "audit-crossings", get=list_crossings),
    route("studies/<slug:slug>/audit/crossings/<uuid:case>", "audit-crossing", get=get_crossing),
]
