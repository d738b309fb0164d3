"""The overview, the report, its snapshots and their rows."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel, ConfigDict, Field, RootModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, route
from evaluations.blinding.layout import progress
from evaluations.blinding.values import Progress
from evaluations.reports import downloads, opening, snapshots
from evaluations.reports.overview import results
from evaluations.reports.refreshing import latest_report


class Figures(BaseModel):
    """With the keys of the report's JSON beside these, once a job has computed them."""

    model_config = ConfigDict(extra="allow")

    fresh: bool = Field(description="Whether the figures include everything that has happened in the study.")
    error: str = Field("", description="Why the last attempt at newer figures failed.")


class OverviewReply(Figures):
    progress: Progress
    computed_at: datetime | None = None


class SnapshotLine(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    number: int
    reference: str
    version: str
    at: datetime
    headline: str


class SnapshotList(BaseModel):
    count: int
    next: str | None
    results: list[SnapshotLine]


class ReportRows(RootModel[opening.RowListing]): ...


class ReportRow(RootModel[opening.OpenedRow]): ...


@described({200: OverviewReply})
def get_overview(request: Request, slug: str) -> Response:
    """Your progress and, for a lead, the running results, which is logged. Ask again until `fresh` is true."""
    member = membership(caller(request), slug)
    reply: dict[str, Any] = {"fresh": True, "progress": progress(member)}
    if member.is_lead:
        now = results(member)
        reply |= {"fresh": now.fresh, "error": now.error, "computed_at": now.computed_at, **(now.figures or {})}
    return Response(OverviewReply(**reply))


@described({200: Figures, 202: Figures}, query=[OpenApiParameter("reference", description="review, imported or vN")])
def get_report(request: Request, slug: str) -> Response:
    """The newest report, for an unblinded admin. 202 while there is none. Ask again until `fresh` is true."""
    now = latest_report(membership(caller(request), slug), request.query_params.get("reference"))
    state = Figures(fresh=now.job is None, error=now.job.error if now.job else "").model_dump()
    return Response(state | now.snapshot.report) if now.snapshot else Response(state, status=202)


@described({200: SnapshotList}, query=[OpenApiParameter("page", int)])
def list_reports(request: Request, slug: str) -> Response:
    """Every stored report, newest first."""
    stored = snapshots.all_snapshots(membership(caller(request), slug))
    page = Paginator(stored, 50).get_page(request.query_params.get("page"))
    following = request.build_absolute_uri(f"?page={page.number + 1}") if page.has_next() else None
    lines = [SnapshotLine.model_validate(each) for each in page]
    return Response(SnapshotList(count=page.paginator.count, next=following, results=lines))


@described({200: Figures})
def get_stored_report(request: Request, slug: str, number: int) -> Response:
    """A report as it was computed."""
    admin = membership(caller(request), slug)
    stored = snapshots.numbered_snapshot(admin, number)
    return Response(Figures(fresh=snapshots.is_fresh(stored, admin.study)).model_dump() | stored.report)


@described({(200, "application/octet-stream"): OpenApiTypes.BINARY})
def download_report(request: Request, slug: str, number: int, kind: str) -> FileResponse:
    """A report as `html`, `json` or `xlsx`. This is logged."""
    admin = membership(caller(request), slug)
    made = downloads.download(admin, snapshots.numbered_snapshot(admin, number), kind)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


@described({200: ReportRows}, query=[OpenApiParameter("page", int)])
def list_report_rows(request: Request, slug: str, number: int) -> Response:
    """The rows behind a count. The query string is any `rows` value in the report, with further conditions."""
    admin = membership(caller(request), slug)
    stored = snapshots.numbered_snapshot(admin, number)
    return Response(opening.list_rows(admin, stored, dict(request.query_params.lists())))


@described({200: ReportRow})
def get_report_row(request: Request, slug: str, number: int, item: UUID) -> Response:
    """One row, with its document, answers, rulings and predictions."""
    admin = membership(caller(request), slug)
    return Response(opening.open_row(admin, snapshots.numbered_snapshot(admin, number), item))


urlpatterns = [
    route("studies/<slug:slug>/overview", "overview", get=get_overview),
    route("studies/<slug:slug>/report", "report", get=get_report),
    route("studies/<slug:slug>/reports", "reports", get=list_reports),
    route("studies/<slug:slug>/reports/<int:number>", "report-snapshot", get=get_stored_report),
    route("studies/<slug:slug>/reports/<int:number>.<slug:kind>", "report-download", get=download_report),
    route("studies/<slug:slug>/reports/<int:number>/rows", "report-rows", get=list_report_rows),
    route("studies/<slug:slug>/reports/<int:number>/rows/<uuid:item>", "report-row", get=get_report_row),
]
