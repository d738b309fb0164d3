"""The overview, the report, its snapshots and their rows."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import FileResponse
from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.pagination import Numbered, Page, numbered_page, page_number
from evaluations.api.routing import as_viewer, caller, described, read_query, route
from evaluations.api.schema import FILE
from evaluations.blinding.layout import progress
from evaluations.blinding.values import Progress
from evaluations.models import Reviewer, Snapshot
from evaluations.reports import downloads, row_listing, snapshots
from evaluations.reports.guidance_agreement import GuidanceAgreement
from evaluations.reports.overview import results
from evaluations.reports.pruning import keep_snapshot
from evaluations.reports.report import Report as StoredReport
from evaluations.reports.report_jobs import latest_report
from evaluations.reports.sections.review.figures import QuestionSummary, ReferenceUsed, StatusCounts
from evaluations.reports.sections.workflow import BlindWorkflow, Workflow
from evaluations.reports.values import Units
from evaluations.schemes.validation import Text


class Computing(BaseModel):
    fresh: bool = Field(description="Whether the figures include everything that has happened in the study.")
    error: str = Field("", description="Why the last attempt at newer figures failed.")


class Report(StoredReport, Computing):
    """A report as it was stored, and whether it is up to date."""


class Overview(Computing):
    """All but `progress`, `fresh` and `error` is for leads, and left out until a job has computed it."""

    progress: Progress
    computed_at: datetime | None = None
    units: Units | None = None
    excluded_cases: int = 0
    advised_answers: int = 0
    status: StatusCounts | None = None
    reference: ReferenceUsed | None = None
    questions: dict[str, QuestionSummary] = {}
    overall: QuestionSummary | None = None
    guidance: list[GuidanceAgreement] = Field([], description="Agreement under each version, once there are two.")
    workflow: Workflow | BlindWorkflow | SkipJsonSchema[None] = Field(
        None, description="Scores of a model take unblinding."
    )


class WhichReference(BaseModel):
    reference: Text | None = Field(None, description="review, imported or vN. By default the study's own.")


class SnapshotLine(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    number: int
    reference: str
    version: str
    at: datetime
    headline: str


@dataclass(frozen=True)
class RowPage(Page[row_listing.RowLine]):
    """`conditions` says in words which rows these are."""

    # pydantic does not fill in the type that a base class was given.
    results: list[row_listing.RowLine]
    conditions: list[str]


@described({200: Overview})
def get_overview(request: Request, slug: str) -> Response:
    """Your progress and, for a lead, the running results, which is logged. Ask again until `fresh` is true."""
    member = membership(caller(request), slug)
    reply: dict[str, Any] = {"fresh": True, "error": "", "progress": progress(member)}
    if member.is_lead:
        now = results(member)
        reply |= {
            "fresh": now.fresh,
            "error": now.error,
            "computed_at": now.computed_at,
            **(now.figures.as_json() if now.figures else {}),
        }
    return Response(reply)


@described({200: Report, 202: Computing}, query=[WhichReference])
def get_report(request: Request, slug: str) -> Response:
    """The newest report, for a viewer or an unblinded admin; 202 if none. Ask again until `fresh` is true."""
    now = latest_report(as_viewer(request, slug), read_query(request, WhichReference).reference)
    state = Computing(fresh=now.job is None, error=now.job.error if now.job else "").model_dump()
    return Response(state | json.loads(now.snapshot.text)) if now.snapshot else Response(state, status=202)


@described({200: Page[SnapshotLine]}, query=[Numbered])
def list_reports(request: Request, slug: str) -> Response:
    """Every stored report, newest first."""
    pages = Paginator(snapshots.all_snapshots(as_viewer(request, slug)), 50)
    lines = map(SnapshotLine.model_validate, pages.get_page(page_number(request)))
    return Response(numbered_page(request, lines, pages.count, pages.num_pages))


@described({200: Report})
def get_stored_report(request: Request, slug: str, number: int) -> Response:
    """A report as it was computed. From then on it is never pruned."""
    reader = as_viewer(request, slug)
    stored = _kept(reader, number)
    return Response(Computing(fresh=snapshots.is_fresh(stored, reader.study)).model_dump() | json.loads(stored.text))


@described({(200, "application/octet-stream"): FILE})
def download_report(request: Request, slug: str, number: int, kind: str) -> FileResponse:
    """A report as `html`, `json` or `xlsx`. This is logged."""
    reader = as_viewer(request, slug)
    made = downloads.download(reader, snapshots.numbered_snapshot(reader, number), kind)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


@described({200: RowPage}, query=[Numbered])
def list_report_rows(request: Request, slug: str, number: int) -> Response:
    """The rows behind a count. The query string is any `rows` value in the report, with further conditions."""
    reader = as_viewer(request, slug)
    stored = _kept(reader, number)
    rows = row_listing.list_rows(reader, stored, dict(request.query_params.lists()))
    return Response(
        RowPage(**vars(numbered_page(request, rows.results, rows.count, rows.pages)), conditions=rows.conditions)
    )


@described({200: row_listing.OpenedRow})
def get_report_row(request: Request, slug: str, number: int, item: UUID) -> Response:
    """One row, with its document, answers, rulings and predictions."""
    reader = as_viewer(request, slug)
    return Response(row_listing.open_row(reader, _kept(reader, number), item))


def _kept(reader: Reviewer, number: int) -> Snapshot:
    """Fetch a report and keep it from being pruned.

    A program that has opened a report by its number may come back to it.
    """
    stored = snapshots.numbered_snapshot(reader, number)
    keep_snapshot(stored)
    return stored


urlpatterns = [
    route("studies/<slug:slug>/overview", "overview", get=get_overview),
    route("studies/<slug:slug>/report", "report", get=get_report),
    route("studies/<slug:slug>/reports", "reports", get=list_reports),
    route("studies/<slug:slug>/reports/<int:number>", "report-snapshot", get=get_stored_report),
    route("studies/<slug:slug>/reports/<int:number>.<slug:kind>", "report-download", get=download_report),
    route("studies/<slug:slug>/reports/<int:number>/rows", "report-rows", get=list_report_rows),
    route("studies/<slug:slug>/reports/<int:number>/rows/<uuid:item>", "report-row", get=get_report_row),
]
