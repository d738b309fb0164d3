"""Asks a job for newer figures, for pages that ask again every few seconds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from evaluations.blinding.exposures import require_full_sight
from evaluations.editing.item_updates import wait_until_applied
from evaluations.jobs.keys import key_of
from evaluations.jobs.leases import leased_row
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, Reviewer, Snapshot, Study
from evaluations.reports.reading.reference import choose_source
from evaluations.reports.snapshots import all_snapshots, fresh_snapshot, is_fresh, latest_snapshot

RETRY_AFTER = timedelta(minutes=1)
# Figures that were out of date before they were ready are followed by a rest, this many times as long as they took.
REST = 4


def ask_for(function: Callable[..., object], study: Study, key: str = "") -> Job:
    """The job that is under way, or that has just failed on this very revision; or else a new one.

    `function` is given the `revision` that was current when it was asked for.
    """
    last = _last_job(function, study, key)
    if last and not last.finished_at:
        return last
    just_failed = last and last.error and last.finished_at and timezone.now() - last.finished_at < RETRY_AFTER
    if last and just_failed and last.params["revision"] == study.revision:
        return last
    return enqueue(function, study, key, revision=study.revision)


def job_under_way(function: Callable[..., object], study: Study, key: str = "") -> Job | None:
    """The last job, if it is unfinished or has failed. A page's polls use this, or they would start jobs for ever."""
    last = _last_job(function, study, key)
    return last if last and (last.error or not last.finished) else None


@contextmanager
def paced(job: Job) -> Iterator[Study]:
    """Give the study of a job that `ask_for` started. While it keeps changing, such jobs take a fifth of the time."""
    study = job.study
    assert study
    wait_until_applied(study)
    study.refresh_from_db()
    revision, started = study.revision, timezone.now()
    yield study
    if Study.objects.filter(pk=study.pk, revision__gt=revision).exists():
        leased_row(job).update(rest_until=timezone.now() + REST * (timezone.now() - started))


def _last_job(function: Callable[..., object], study: Study, key: str) -> Job | None:
    return Job.objects.filter(study=study, function=key_of(function), key=key).last()


@dataclass(frozen=True)
class Latest:
    """The newest snapshot against a reference.

    `job` is computing a newer snapshot, or has failed to. There is none while `snapshot` is fresh.
    """

    source: str
    snapshot: Snapshot | None
    job: Job | None


def latest_report(reader: Reviewer, reference: str | None = None, polling: bool = False) -> Latest:
    """The newest snapshot against a reference. If the study has moved on, a newer one is asked for.

    A page that is `polling` asks for none: it takes what its first request brought about, however old that is by now.
    """
    require_full_sight(reader)
    study = reader.study
    source = choose_source(study, reference)
    snapshot = latest_snapshot(study, source)
    if snapshot and reader.is_viewer and not all_snapshots(reader).filter(pk=snapshot.pk).exists():
        snapshot = None
    if snapshot and is_fresh(snapshot, study):
        return Latest(source, snapshot, None)
    if snapshot and polling:
        # The job first: once it is seen to have finished, what it stored can be read.
        job = job_under_way(report_job, study, source)
        return Latest(source, latest_snapshot(study, source), job)
    return Latest(source, snapshot, ask_for(report_job, study, source))


def report_job(job: Job, revision: int) -> int:
    """Compute the report against the reference that the job's key names, and give its number."""
    with paced(job) as study:
        return fresh_snapshot(study, job.key).number
