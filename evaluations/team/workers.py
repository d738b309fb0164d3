"""How an outside worker's part ends, and the admin's list of who finished."""

from dataclasses import astuple, dataclass, fields
from datetime import datetime

from django.http import HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from evaluations.access.scope import UNSEEN, require_role
from evaluations.assignment import workload
from evaluations.assignment.named_seats import free_all_seats
from evaluations.assignment.seats import release_assignments, still_blind_tasks, unfinished_assignments
from evaluations.assignment.work_left import count_work_left
from evaluations.blinding.values import NoWork
from evaluations.formats.writers import csv_chunks
from evaluations.models import Assignment, Reviewer, Role, Study, User, Worker
from evaluations.review import flow
from evaluations.review.transactions import reviewer_transaction
from evaluations.studies.events import EventKey, emit
from evaluations.team.activity import SKIPS

# The reasons for having no work that end a worker's part. Nobody is paid to wait for a colleague's lease.
FINISHING = ("finished", "held", "closed", "decided")


@dataclass(frozen=True)
class Ending:
    # "finished", "screened_out", "skipped", "skipped_all" or "removed".
    kind: str
    code: str = ""
    address: str = ""


@dataclass(frozen=True)
class WorkerLine:
    worker_id: str
    submission_id: str
    name: str
    # "working", "finished", "failed_practice", "deactivated" or "discarded".
    state: str
    consented_at: datetime
    finished_at: datetime | None
    # From consent to the end, with practice and pauses.
    minutes: float | None
    # On their cases alone.
    active_minutes: float
    cases: int
    too_fast_to_read: int
    discard_reason: str
    consent: str


def find_worker(user: User) -> Worker | None:
    workers = Worker.objects.filter(reviewer__user=user).exclude(study__state__in=UNSEEN)
    return workers.select_related("link", "reviewer__study").first()


def ends_work(member: Reviewer, no_work: NoWork) -> bool:
    """Whether nothing more will come for a worker. In a pause, only those with work left wait."""
    if no_work.reason == Study.State.PAUSED:
        return workload.failed_practice(member) or _has_done_quota(member)
    return no_work.reason in (*FINISHING, "practice")


def end_work(worker: Worker) -> Ending | None:
    """Say how a worker's part ends, and record it if they have finished. None while there is more to come."""
    link, member = worker.link, worker.reviewer
    finished = Ending("finished", link.completion_code, link.completion_url)
    if worker.finished_at:
        return finished
    if not member.active:
        return Ending("removed")
    step = flow.next_step(member)
    if not isinstance(step, NoWork) or not ends_work(member, step):
        return None
    if workload.failed_practice(member):
        return Ending("screened_out", link.screened_out_code, link.screened_out_url)
    if step.reason in ("finished", "held") and _skipped_most(member):
        return Ending("skipped")
    if not member.locked_count and member.skips_in_a_row >= SKIPS:
        return Ending("skipped_all", link.screened_out_code, link.screened_out_url)
    _finish(worker)
    return finished


def list_workers(admin: Reviewer) -> list[WorkerLine]:
    """List a study's workers, with their ids on the platform. It holds no result, so it needs no unblinding."""
    require_role(admin, Role.ADMIN)
    workers = Worker.objects.filter(study=admin.study).select_related("reviewer").prefetch_related("link")
    return [_line(worker) for worker in workers.order_by("pk")]


def download_workers(admin: Reviewer) -> HttpResponse:
    rows = [list(map(_cell, astuple(line))) for line in list_workers(admin)]
    emit(admin.study, admin, EventKey.WORKERS_DOWNLOADED)
    name = content_disposition_header(True, f"{admin.study.slug}-workers.csv")
    content = b"".join(csv_chunks([field.name for field in fields(WorkerLine)], rows))
    return HttpResponse(content, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": name})


def _has_done_quota(member: Reviewer) -> bool:
    most = workload.quota(member)
    return most is not None and workload.screens_done(member) >= most and not count_work_left(member).any


def _skipped_most(member: Reviewer) -> bool:
    """Whether their work ran out only because they skipped more than they did, and could still go back to it."""
    skips = Assignment.objects.filter(reviewer=member, state=Assignment.State.SKIPPED).values("task")
    waiting = still_blind_tasks(member).filter(pk__in=skips, vacant=True).count()
    return waiting > workload.screens_done(member) and workload.is_below_quota(member)


def _finish(worker: Worker) -> None:
    """Record the end. They have left, so no seat is kept for them and no forecast counts on them."""
    member = worker.reviewer
    with reviewer_transaction(member):
        if Worker.objects.filter(pk=worker.pk, finished_at=None).update(finished_at=timezone.now()):
            release_assignments(member.study, unfinished_assignments(member), Assignment.State.WITHDRAWN)
            free_all_seats(member)
            Reviewer.objects.filter(pk=member.pk).update(quota=0)


def _line(worker: Worker) -> WorkerLine:
    member, finished_at = worker.reviewer, worker.finished_at
    states = {
        "discarded": member.discarded_at,
        "finished": finished_at,
        "deactivated": not member.active,
        "failed_practice": workload.failed_practice(member),
    }
    return WorkerLine(
        worker_id=worker.platform_id,
        submission_id=worker.submission_id,
        name=member.name,
        state=next((state for state, holds in states.items() if holds), "working"),
        consented_at=worker.consented_at,
        finished_at=finished_at,
        minutes=round((finished_at - worker.consented_at).total_seconds() / 60, 1) if finished_at else None,
        active_minutes=round(member.seconds_total / 60, 1),
        cases=member.locked_count,
        too_fast_to_read=member.hurried_count,
        discard_reason=member.discard_reason,
        consent=worker.link.consent,
    )


def _cell(value: object) -> object:
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
