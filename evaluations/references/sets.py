"""What members do with a study's reference sets: ask for the next, and download one."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.http import StreamingHttpResponse

from evaluations.access.scope import require_role
from evaluations.blinding import exposures
from evaluations.jobs.progress import report_progress
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, Reviewer, Role
from evaluations.references.copies import (
    zip_response,
)
from evaluations.references.freeze import freeze_set, log_download
from evaluations.references.rows import find_set


@dataclass(frozen=True)
class SetLine:
    number: int
    name: str
    source: str
    frozen_at: datetime
    # None for the operator at the command line.
    frozen_by: str | None
    sha256: str
    size: int
    # The manifest's. They are results, so they are None until the member has opened those.
    counts: dict[str, Any] | None


def ask_for_freeze(admin: Reviewer) -> Job:
    """Have a job freeze the next set. It shows nobody anything, so it needs no unblinding."""
    require_role(admin, Role.ADMIN)
    return enqueue(freeze_job, admin.study, by=admin.pk)


def download_set(admin: Reviewer, name: str) -> StreamingHttpResponse:
    exposures.require_unblinded(admin)
    reference = find_set(admin.study, name)
    log_download(reference, admin)
    return zip_response(f"{admin.study.slug}-{reference.name}.zip", reference.size, reference.copy_id)


def freeze_job(job: Job, by: int) -> str:
    admin = Reviewer.objects.select_related("study").get(pk=by)
    return freeze_set(admin.study, admin, partial(report_progress, job), job.uid).name
