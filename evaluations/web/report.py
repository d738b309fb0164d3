"""The report, its earlier snapshots and its downloads. All need unblinding."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from evaluations.blinding.exposures import require_unblinded
from evaluations.errors import NotFound
from evaluations.jobs.keys import key_of
from evaluations.models import Answer, Job, Reviewer, Role, Snapshot
from evaluations.reports import downloads, snapshots
from evaluations.reports.pruning import note_reading
from evaluations.reports.reading.reference import IMPORTED, sources
from evaluations.reports.report import Report, read_report
from evaluations.reports.report_jobs import latest_report, report_job
from evaluations.web.guards import study_page


@study_page(Role.ADMIN)
def latest(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    now = latest_report(admin, request.GET.get("reference"))
    context: dict[str, Any] = {"source": now.source, "sources": _offered(admin, now.source), "job": now.job}
    if now.snapshot is None:
        return render(request, "report/waiting.html", context)
    return render(request, "report/page.html", snapshot_context(admin, now.snapshot) | context)


@study_page(Role.ADMIN)
def progress(request: HttpRequest, admin: Reviewer, job: UUID) -> HttpResponse:
    """Has the page reload once its job is over, at the snapshot that the job made."""
    require_unblinded(admin)
    found = Job.objects.filter(study=admin.study, uid=job, function=key_of(report_job)).first()
    if found and not found.finished:
        return HttpResponse(status=204)
    if found and found.result:
        return HttpResponseClientRedirect(reverse("report-snapshot", args=[admin.study.slug, found.result]))
    return HttpResponseClientRefresh()


@study_page(Role.ADMIN)
def snapshot(request: HttpRequest, admin: Reviewer, number: int) -> HttpResponse:
    stored = snapshots.numbered_snapshot(admin, number)
    note_reading(stored)
    shown = snapshot_context(admin, stored)
    report: Report = shown["report"]
    context = shown | {
        "source": stored.reference,
        "sources": _offered(admin, stored.reference),
    }
    if (key := request.GET.get("question")) is None:
        return render(request, "report/page.html", context)
    if key not in report.questions:
        raise NotFound("This report has no such question.")
    return render(request, "report/question.html", context | {"only": report.questions[key]})


@study_page(Role.ADMIN)
def history(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    page = Paginator(snapshots.all_snapshots(admin), 50).get_page(request.GET.get("page"))
    return render(request, "report/history.html", {"page": page})


@study_page(Role.ADMIN)
def download(request: HttpRequest, admin: Reviewer, number: int, kind: str) -> FileResponse:
    made = downloads.download(admin, snapshots.numbered_snapshot(admin, number), kind)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


def snapshot_context(admin: Reviewer, stored: Snapshot) -> dict[str, Any]:
    address = [admin.study.slug, stored.number]
    return {
        "snapshot": stored,
        "report": read_report(stored.text),
        "fresh": snapshots.is_fresh(stored, admin.study),
        "report_url": reverse("report-snapshot", args=address),
        "rows_url": f"{reverse('cases', args=[admin.study.slug])}?report={stored.number}",
    }


def _offered(admin: Reviewer, shown: str) -> list[str]:
    """The references to choose from. Imported labels are offered only where there are some."""
    imported = shown == IMPORTED or Answer.objects.filter(study=admin.study, stage="reference").exists()
    return [source for source in sources(admin.study) if source != IMPORTED or imported]


urlpatterns = [
    path("s/<slug:slug>/report/", latest, name="report"),
    path("s/<slug:slug>/report/progress/<uuid:job>", progress, name="report-progress"),
    path("s/<slug:slug>/reports/", history, name="report-history"),
    path("s/<slug:slug>/reports/<int:number>/", snapshot, name="report-snapshot"),
    path("s/<slug:slug>/reports/<int:number>.<slug:kind>", download, name="report-download"),
]
