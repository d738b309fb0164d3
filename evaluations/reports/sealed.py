"""Reports on the sealed splits. Each takes a logged opening, and is shown only to whoever gave its reason."""

from dataclasses import dataclass
from uuid import UUID

from evaluations.audits.seals import log_opening
from evaluations.blinding.exposures import require_unblinded
from evaluations.jobs.keys import key_of
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, Opening, Reviewer, Snapshot
from evaluations.reports.reading.reference import choose_source
from evaluations.reports.snapshots import take_snapshot


@dataclass(frozen=True)
class Opened:
    """One of the caller's own openings. `report` is the number of its report, once that has been computed."""

    id: UUID
    reason: str
    report: int | None
    error: str


def open_sealed(admin: Reviewer, reason: str, reference: str | None = None) -> Job:
    require_unblinded(admin)
    source = choose_source(admin.study, reference)
    opening = log_opening(admin.study, admin, reason)
    return enqueue(sealed_report_job, admin.study, str(opening.uid), source=source)


def own_openings(admin: Reviewer) -> list[Opened]:
    """Those that asked for a report, the newest first."""
    require_unblinded(admin)
    errors = dict(Job.objects.filter(study=admin.study, function=key_of(sealed_report_job)).values_list("key", "error"))
    reports = dict(Snapshot.objects.filter(opening__reviewer=admin).values_list("opening", "number"))
    return [
        Opened(each.uid, each.reason, reports.get(each.pk), errors.get(str(each.uid), ""))
        for each in Opening.objects.filter(reviewer=admin).order_by("-pk")
        if each.pk in reports or str(each.uid) in errors
    ]


def sealed_report_job(job: Job, source: str) -> None:
    """The job's key names the opening."""
    opening = Opening.objects.select_related("study").get(uid=job.key)
    if not Snapshot.objects.filter(opening=opening).exists():
        take_snapshot(opening.study, source, opening)
