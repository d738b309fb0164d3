"""What members do with a study's reference sets and its export: list, ask for and download them."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from evaluations.access.scope import require
from evaluations.blinding import sight
from evaluations.blinding.looks import count_look
from evaluations.errors import Invalid, NotFound, Problem
from evaluations.formats.writers import Format
from evaluations.jobs.progress import report
from evaluations.jobs.queue import enqueue
from evaluations.jobs.status import JobStatus, latest_status
from evaluations.models import Copy, Event, Export, Job, ReferenceSet, Reviewer, Role
from evaluations.references.copies import adding_to, discard_unpublished, new_copy, store_zip, zip_chunks
from evaluations.references.export import EXPORTED, export_zip
from evaluations.references.freezing import freeze, log_download
from evaluations.references.rows import find_set
from evaluations.studies.events import EventKey, emit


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


@dataclass(frozen=True)
class ExportLine:
    made_at: datetime
    size: int
    out_of_date: bool
    format: str


@dataclass(frozen=True)
class Shelf:
    """A study's reference sets, newest first, and its export, with the jobs that make them."""

    sets: list[SetLine]
    freezing: JobStatus | None
    export: ExportLine | None
    exporting: JobStatus | None


def shelf(lead: Reviewer) -> Shelf:
    require(lead, Role.LEAD)
    study, with_counts = lead.study, sight.results_are_open(lead)
    # Jobs first: one that is seen to have finished has already stored what it made.
    freezing, exporting = latest_status(freeze_job, study), latest_status(export_job, study)
    sets = [
        SetLine(
            number=each.number,
            name=each.name,
            source=each.source,
            frozen_at=each.frozen_at,
            frozen_by=each.frozen_by.name if each.frozen_by else None,
            sha256=each.sha256,
            size=each.size,
            counts=each.counts if with_counts else None,
        )
        for each in ReferenceSet.objects.filter(study=study).select_related("frozen_by").order_by("-number")
    ]
    export = Export.objects.filter(study=study).last() if sight.is_unblinded(lead) else None
    line = ExportLine(export.made_at, export.size, export.revision != study.revision, export.format) if export else None
    return Shelf(sets, freezing, line, exporting)


def ask_for_freeze(admin: Reviewer) -> Job:
    """Have a job freeze the next set. It shows nobody anything, so it needs no unblinding."""
    require(admin, Role.ADMIN)
    return enqueue(freeze_job, admin.study, by=admin.pk)


def ask_for_export(admin: Reviewer, kind: object = Format.JSONL) -> Job:
    sight.require_unblinded(admin)
    if kind not in tuple(Format):
        raise Invalid(Problem(f"choose one of {', '.join(Format)}", field="format"))
    return enqueue(export_job, admin.study, by=admin.pk, kind=kind)


def download_set(admin: Reviewer, name: str) -> StreamingHttpResponse:
    sight.require_unblinded(admin)
    reference = find_set(admin.study, name)
    log_download(reference, admin)
    return _attachment(f"{admin.study.slug}-{reference.name}.zip", reference.size, reference.copy_id)


def download_export(admin: Reviewer) -> StreamingHttpResponse:
    sight.require_unblinded(admin)
    export = Export.objects.filter(study=admin.study).last()
    if export is None:
        raise NotFound("This study has not been exported yet.")
    emit(admin.study, admin, EventKey.EXPORT_DOWNLOADED)
    # Making an export and downloading it, however often, is one look for each person.
    exports = Event.objects.filter(study=admin.study, action=EventKey.STUDY_EXPORTED)
    begun = exports.filter(at__lte=export.made_at).order_by("at").last()
    count_look(admin.study, admin, EXPORTED.format(export.format), same_since=begun.at if begun else export.made_at)
    return _attachment(f"{admin.study.slug}-export.zip", export.size, export.copy_id)


def freeze_job(job: Job, by: int) -> str:
    admin = Reviewer.objects.select_related("study").get(pk=by)
    return freeze(admin.study, admin, partial(report, job), job.uid).name


def export_job(job: Job, by: int, kind: str) -> None:
    admin = Reviewer.objects.select_related("study").get(pk=by)
    study = admin.study
    with TemporaryFile() as file, new_copy(study, None) as copy:
        export_zip(admin, file, Format(kind))
        size = store_zip(copy, file)
        with adding_to(copy):
            Export.objects.filter(study=study).delete()
            Export.objects.create(study=study, copy=copy, revision=study.revision, size=size, format=kind)
    discard_unpublished(Copy.objects.filter(study=study, number=None, pk__lt=copy.pk))


def _attachment(filename: str, size: int, copy_id: int) -> StreamingHttpResponse:
    headers = {"Content-Length": size, "Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(zip_chunks(copy_id), content_type="application/zip", headers=headers)
