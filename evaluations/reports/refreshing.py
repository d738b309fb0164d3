"""Asking a job for newer figures, from pages that ask again every few seconds."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from evaluations.blinding.sight import require_unblinded
from evaluations.jobs.queue import dotted_path, enqueue
from evaluations.models import Job, Reviewer, Snapshot, Study
from evaluations.reports.reading.reference import choose_source
from evaluations.reports.snapshots import fresh_snapshot, is_fresh, latest_snapshot

RETRY_AFTER = timedelta(minutes=1)


def ask_for(function: Callable[..., object], study: Study, key: str = "") -> Job:
    """The job that is under way, or that has just failed on this very revision; or else a new one.

    `function` is given the `revision` that was current when it was asked for.
    """
    last = Job.objects.filter(study=study, function=dotted_path(function), key=key).order_by("-pk").first()
    if last and not last.finished_at:
        return last
    just_failed = last and last.error and last.finished_at and timezone.now() - last.finished_at < RETRY_AFTER
    if last and just_failed and last.params["revision"] == study.revision:
        return last
    return enqueue(function, study, key, revision=study.revision)


@dataclass(frozen=True)
class Latest:
    """`job` is computing a newer snapshot, or has failed to. There is none while `snapshot` is fresh."""

    source: str
    snapshot: Snapshot | None
    job: Job | None


def latest_report(admin: Reviewer, reference: str | None = None) -> Latest:
    """The newest snapshot against a reference. If the study has moved on, a newer one is asked for."""
    require_unblinded(admin)
    study = admin.study
    source = choose_source(study, reference)
    snapshot = latest_snapshot(study, source)
    fresh = snapshot and is_fresh(snapshot, study)
    return Latest(source, snapshot, None if fresh else ask_for(report_job, study, source))


def report_job(job: Job, revision: int) -> int:
    """The job's key names the reference. Gives the snapshot's number."""
    assert job.study
    return fresh_snapshot(job.study, job.key).number
