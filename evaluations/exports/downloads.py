"""Asking for a study's export, listing it beside the reference sets, and downloading it."""

from dataclasses import dataclass
from datetime import datetime
from tempfile import TemporaryFile

from django.http import StreamingHttpResponse

from evaluations.access.scope import require_role
from evaluations.blinding import exposures
from evaluations.blinding.sealed_looks import count_look
from evaluations.errors import Invalid, NotFound, Problem
from evaluations.exports.study_folder import EXPORTED, export_zip
from evaluations.formats.writers import Format
from evaluations.jobs.queue import enqueue
from evaluations.jobs.status import JobStatus, latest_status
from evaluations.models import Copy, Event, Export, Job, ReferenceSet, Reviewer, Role
from evaluations.references.copies import copy_transaction, discard_unpublished, new_copy, store_zip, zip_response
from evaluations.references.sets import SetLine, freeze_job
from evaluations.studies.events import EventKey, emit


@dataclass(frozen=True)
class ExportLine:
    made_at: datetime
    size: int
    out_of_date: bool
    format: str


@dataclass(frozen=True)
class SetsAndExport:
    """A study's reference sets, newest first, and its export, with the jobs that make them."""

    sets: list[SetLine]
    freezing: JobStatus | None
    export: ExportLine | None
    exporting: JobStatus | None


def list_sets_and_export(lead: Reviewer) -> SetsAndExport:
    require_role(lead, Role.LEAD)
    study, with_counts = lead.study, exposures.results_are_open(lead)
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
    export = Export.objects.filter(study=study).last() if exposures.is_unblinded(lead) else None
    line = ExportLine(export.made_at, export.size, export.revision != study.revision, export.format) if export else None
    return SetsAndExport(sets, freezing, line, exporting)


def ask_for_export(admin: Reviewer, kind: object = Format.JSONL) -> Job:
    exposures.require_unblinded(admin)
    if kind not in tuple(Format):
        raise Invalid(Problem(f"choose one of {', '.join(Format)}", field="format"))
    return enqueue(export_job, admin.study, by=admin.pk, kind=kind)


def download_export(admin: Reviewer) -> StreamingHttpResponse:
    exposures.require_unblinded(admin)
    export = Export.objects.filter(study=admin.study).last()
    if export is None:
        raise NotFound("This study has not been exported yet.")
    emit(admin.study, admin, EventKey.EXPORT_DOWNLOADED)
    # Making an export and downloading it, however often, is one look for each person.
    exports = Event.objects.filter(study=admin.study, action=EventKey.STUDY_EXPORTED)
    begun = exports.filter(at__lte=export.made_at).order_by("at").last()
    count_look(admin.study, admin, EXPORTED.format(export.format), same_since=begun.at if begun else export.made_at)
    return zip_response(f"{admin.study.slug}-export.zip", export.size, export.copy_id)


def export_job(job: Job, by: int, kind: str) -> None:
    admin = Reviewer.objects.select_related("study").get(pk=by)
    study = admin.study
    with TemporaryFile() as file, new_copy(study, None) as copy:
        export_zip(admin, file, Format(kind))
        size = store_zip(copy, file)
        with copy_transaction(copy):
            Export.objects.filter(study=study).delete()
            Export.objects.create(study=study, copy=copy, revision=study.revision, size=size, format=kind)
    discard_unpublished(Copy.objects.filter(study=study, number=None, pk__lt=copy.pk))
