"""An upload as its sender sees it. They may review blind, so it shows only cells that reviewers will see anyway."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from evaluations.errors import Invalid
from evaluations.importers.mapping.roles import ColumnMapping, Layout, lay_out
from evaluations.importers.mapping.shapes import Shape
from evaluations.importers.mapping.sheets import Column
from evaluations.importers.preview import Outlook
from evaluations.models import Upload
from evaluations.uploads import workflow
from evaluations.uploads.survey import Recognised, Survey, SurveyedTable

SHAPES = {
    Shape.EMPTY: "Empty in the first rows",
    Shape.NUMBER: "Numbers",
    Shape.DATE: "Dates or times",
    Shape.FILE: "Names of files",
    Shape.PICTURE: "Pictures",
    Shape.CODE: "Codes or ids",
    Shape.CONVERSATION: "Conversations",
    Shape.RECORD: "Records with parts of their own",
    Shape.LIST: "Lists",
}


@dataclass(frozen=True)
class ColumnView:
    name: str
    header: str
    role: str
    # The first cell of a prompt, a document or a reference answer. For any other it is empty, and `shape` describes it.
    sample: str
    shape: str
    is_shown: bool
    # Whether it is proposed as shown on weak evidence.
    is_unsure: bool
    # The column that it lies in, if it is nested.
    parent: str


@dataclass(frozen=True)
class TableView:
    file: str
    encoding: str
    has_header: bool | None
    arrangement: ColumnMapping
    is_reused: bool
    columns: list[ColumnView]
    hidden: list[str]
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
    # What the import would do. While the upload is `working`, this is still that of the earlier choices.
    outlook: Outlook

    @property
    def unsure_headers(self) -> list[str]:
        return [column.header for table in self.tables for column in table.columns if column.is_unsure]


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


def view_upload(upload: Upload) -> UploadView:
    """Build an upload's view, with the mappings last chosen, or else those proposed."""
    # The job first: once it is seen to have finished, what it stored can be read.
    job = workflow.latest_job(upload)
    upload = Upload.objects.filter(pk=upload.pk).first() or upload
    outcome, found = upload.outcome or {}, Survey.load(upload.survey)
    if outcome:
        state = "done"
    elif job and not job.finished:
        state = "cancelling" if job.cancel_requested else "working"
    else:
        state = "ready" if upload.survey and not (job and job.error) else "failed"
    has_preview = state in ("ready", "failed") or (state == "working" and not workflow.is_importing(job))
    return UploadView(
        id=upload.uid,
        files=upload.names,
        state=state,
        message=job.message if job else "",
        rows_read=job.done if job else 0,
        problems=job.error.splitlines() if job else [],
        preview=_preview(upload, found) if found and has_preview else None,
        study=outcome.get("study"),
        summary=outcome.get("lines", []),
    )


def try_lay_out(table: SurveyedTable, mapping: ColumnMapping) -> Layout:
    """A mapping's layout, or for one that cannot be, only its roles. The outlook names the cause."""
    with suppress(Invalid):
        return lay_out(table.profile, mapping)
    found = {column.name: role for name, role in mapping.columns.items() if (column := table.profile.find(name))}
    return Layout(mapping.table, roles=found)


def _preview(upload: Upload, found: Survey) -> Preview:
    mappings = workflow.current_mappings(upload, found)
    layouts = [try_lay_out(table, mapping) for table, mapping in zip(found.tables, mappings, strict=True)]
    recognised = found.recognised
    return Preview(
        tables=list(map(_table, found.tables, mappings, layouts)),
        documents=found.documents,
        documents_are_listed=any(each.lists_documents for each in layouts),
        recognised=recognised,
        unread=found.unread,
        needs_origin=any(each.needs_origin for each in layouts) or bool(recognised and recognised.needs_origin),
        brings_labels=any(each.has_labels for each in layouts) or bool(recognised and recognised.rows.get("labels")),
        outlook=found.outlook,
    )


def _table(table: SurveyedTable, mapping: ColumnMapping, layout: Layout) -> TableView:
    profile, proposal, shown = table.profile, table.proposal, layout.shown
    quoted = {layout.case.get(name) for name in ("text", "prompt", "reference")}
    columns = [
        ColumnView(
            name=column.name,
            header=column.header,
            role=layout.roles.get(column.name, ""),
            sample=next(filter(None, column.samples), "")[:150] if column.name in quoted else "",
            shape=_describe_cells(column),
            is_shown=column.name in shown,
            is_unsure=column.name in proposal.unsure and column.name in shown,
            parent=column.parent,
        )
        for column in profile.columns
    ]
    needs = list(dict.fromkeys(name for _, name in table.gaps if name))
    is_reused = proposal.is_reused and mapping == proposal.mapping
    return TableView(
        profile.name, profile.encoding, profile.has_header, mapping, is_reused, columns, layout.hidden(profile), needs
    )


def _describe_cells(column: Column) -> str:
    samples = list(filter(None, column.samples))
    if column.shape in SHAPES:
        return SHAPES[column.shape]
    if max(map(len, samples)) > 40:
        return "Longer text"
    return "Short values, all different" if len(set(samples)) == len(samples) else "Short values that repeat"
