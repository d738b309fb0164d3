"""The report, its earlier snapshots and its downloads. All are for viewers and unblinded admins."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from evaluations.blinding.exposures import require_full_sight
from evaluations.errors import NotFound
from evaluations.jobs.keys import key_of
from evaluations.models import Answer, Job, Reviewer, Role, Snapshot
from evaluations.reports import downloads, snapshots
from evaluations.reports.pruning import note_reading
from evaluations.reports.reading.reference import IMPORTED, sources
from evaluations.reports.report import Report, read_report
from evaluations.reports.report_jobs import latest_report, report_job
from evaluations.web.guards import study_page


@study_page(Role.VIEWER)
def latest(request: HttpRequest, reader: Reviewer) -> HttpResponse:
    now = latest_report(reader, request.GET.get("reference"))
    context: dict[str, Any] = {"source": now.source, "sources": _offered(reader, now.source), "job": now.job}
    if now.snapshot is None:
        return render(request, "report/waiting.html", context)
    return render(request, "report/page.html", snapshot_context(reader, now.snapshot) | context)


@study_page(Role.VIEWER)
def progress(request: HttpRequest, reader: Reviewer, job: UUID) -> HttpResponse:
    """Has the page reload once its job is over, at the snapshot that the job made."""
    require_full_sight(reader)
    found = Job.objects.filter(study=reader.study, uid=job, function=key_of(report_job)).first()
    if found and not found.finished:
        return HttpResponse(status=204)
    if found and found.result:
        return HttpResponseClientRedirect(reverse("report-snapshot", args=[reader.study.slug, found.result]))
    return HttpResponseClientRefresh()


@study_page(Role.VIEWER)
def snapshot(request: HttpRequest, reader: Reviewer, number: int) -> HttpResponse:
    stored = snapshots.numbered_snapshot(reader, number)
    note_reading(stored)
    shown = snapshot_context(reader, stored)
    report: Report = shown["report"]
    context = shown | {
        "source": stored.reference,
        "sources": _offered(reader, stored.reference),
    }
    if (key := request.GET.get("question")) is None:
        return render(request, "report/page.html", context)
    if key not in report.questions:
        raise NotFound("This report has no such question.")
    return render(request, "report/question.html", context | {"only": report.questions[key]})


@study_page(Role.VIEWER)
def history(request: HttpRequest, reader: Reviewer) -> HttpResponse:
    page = Paginator(snapshots.all_snapshots(reader), 50).get_page(request.GET.get("page"))
    return render(request, "report/history.html", {"page": page})


@study_page(Role.VIEWER)
def download(request: HttpRequest, reader: Reviewer, number: int, kind: str) -> FileResponse:
    made = downloads.download(reader, snapshots.numbered_snapshot(reader, number), kind)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


def snapshot_context(reader: Reviewer, stored: Snapshot) -> dict[str, Any]:
    address = [reader.study.slug, stored.number]
    return {
        "snapshot": stored,
        "report": read_report(stored.text),
        "fresh": snapshots.is_fresh(stored, reader.study),
        "report_url": reverse("report-snapshot", args=address),
        "rows_url": f"{reverse('cases', args=[reader.study.slug])}?report={stored.number}",
    }


def _offered(reader: Reviewer, shown: str) -> list[str]:
    """The references to choose from. Imported labels are offered only where there are some."""
    imported = shown == IMPORTED or Answer.objects.filter(study=reader.study, stage="reference").exists()
    return [source for source in sources(reader.study) if source != IMPORTED or imported]


urlpatterns = [
    path("s/<slug:slug>/report/", latest, name="report"),
    path("s/<slug:slug>/report/progress/<uuid:job>", progress, name="report-progress"),
    path("s/<slug:slug>/reports/", history, name="report-history"),
    path("s/<slug:slug>/reports/<int:number>/", snapshot, name="report-snapshot"),
    path("s/<slug:slug>/reports/<int:number>.<slug:kind>", download, name="report-download"),
]
