"""An upload as its sender sees it. They may review blind, so it shows only cells that reviewers will see anyway."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from evaluations.formats.tables import column_name
from evaluations.importers.arrangement import Arrangement
from evaluations.importers.proposal import Profile, are_numbers, is_shown, missing_names
from evaluations.importers.survey import Recognised, Survey
from evaluations.models import Upload
from evaluations.uploads import workflow


@dataclass(frozen=True)
class ColumnView:
    name: str
    header: str
    role: str
    # The first cell of a column that reviewers will see. For any other it is empty, and `shape` describes it.
    sample: str
    shape: str


@dataclass(frozen=True)
class TableView:
    file: str
    arrangement: Arrangement
    columns: list[ColumnView]
    # What `arrangement.fixed` has to give.
    needs: list[str]


@dataclass(frozen=True)
class Preview:
    tables: list[TableView]
    documents: int
    documents_are_listed: bool
    recognised: Recognised | None
    unread: tuple[str, ...]
    needs_origin: bool
    # Whether to ask if the review is `finished`.
    brings_labels: bool


@dataclass(frozen=True)
class UploadView:
    """`state` is working, cancelling, ready, failed or done. After a failed import the preview is still there."""

    id: UUID
    files: list[str]
    state: str
    message: str
    rows_read: int
    problems: list[str]
    preview: Preview | None
    study: str | None
    summary: list[str]


def view_upload(upload: Upload, tables: Sequence[Arrangement] | None = None) -> UploadView:
    """Build an upload's view, with the arrangements given, or else those last confirmed, or else those proposed."""
    # The job first: once it is seen to have finished, what it stored can be read.
    job = workflow.latest_job(upload)
    upload = Upload.objects.filter(pk=upload.pk).first() or upload
    outcome = upload.outcome or {}
    if outcome:
        state = "done"
    elif job and not job.finished:
        state = "cancelling" if job.cancel_requested else "working"
    else:
        state = "ready" if upload.survey and not (job and job.error) else "failed"
    return UploadView(
        id=upload.uid,
        files=upload.names,
        state=state,
        message=job.message if job else "",
        rows_read=job.done if job else 0,
        problems=job.error.splitlines() if job else [],
        preview=_preview(upload, tables) if upload.survey and state in ("ready", "failed") else None,
        study=outcome.get("study"),
        summary=outcome.get("lines", []),
    )


def _preview(upload: Upload, tables: Sequence[Arrangement] | None) -> Preview:
    found = Survey.model_validate(upload.survey)
    tables = tables or workflow.Choices.model_validate(upload.choices).tables or workflow.proposals(upload, found)
    return Preview(
        tables=[_table(profile, each) for profile, each in zip(found.tables, tables, strict=True)],
        documents=found.documents,
        documents_are_listed=any(each.lists_documents for each in tables),
        recognised=found.recognised,
        unread=found.unread,
        needs_origin=workflow.needs_origin(found, tables),
        brings_labels=workflow.brings_labels(found, tables),
    )


def _table(profile: Profile, arrangement: Arrangement) -> TableView:
    given = {column_name(column): role for column, role in arrangement.columns.items()}
    columns = []
    for name in profile.order:
        role, samples = given.get(name, ""), profile.samples[name]
        sample = samples[0] if samples and is_shown(arrangement.table, role) else ""
        columns.append(ColumnView(name, profile.columns[name], role, sample, _shape(samples)))
    return TableView(profile.name, arrangement, columns, missing_names(arrangement))


def _shape(samples: Sequence[str]) -> str:
    if not samples:
        return "Empty in the first rows"
    if are_numbers(samples):
        return "Numbers"
    if max(map(len, samples)) > 40:
        return "Longer text"
    return "Short values, all different" if len(set(samples)) == len(samples) else "Short values that repeat"
