"""An upload's way into a study: one job looks at its files, their sender confirms, and another job imports them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from evaluations.access.scope import require_role
from evaluations.corpus import upload_files
from evaluations.corpus.batches import is_settling
from evaluations.editing.new_studies import require_may_create, start_from_files
from evaluations.editing.templates import is_from_a_template
from evaluations.errors import Conflict, Invalid, NotFound, Problem, Refusal
from evaluations.formats import limits
from evaluations.formats.text import check_encoding
from evaluations.importers.definition import is_study_folder
from evaluations.importers.files import Files, open_files
from evaluations.importers.folder import import_folder
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.mapping.mapped import Instructions
from evaluations.importers.mapping.roles import ColumnMapping, lay_out
from evaluations.importers.mapping.start import Kind, Start
from evaluations.importers.preview import FIELD, look_ahead
from evaluations.importers.run import CLOSED, finish_upload, import_rows
from evaluations.importers.tool_naming import check_tool_name
from evaluations.jobs import queue
from evaluations.jobs.keys import key_of
from evaluations.jobs.progress import Stopped, report_progress
from evaluations.models import Answer, Job, Reviewer, Role, Study, Upload, User
from evaluations.schemes.questions import Scheme
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.questions import current_questions
from evaluations.studies.transactions import study_transaction
from evaluations.uploads import starts
from evaluations.uploads.survey import Survey


class Choices(Strict):
    """What is left out stays as it was last chosen, or else as it is proposed."""

    tables: tuple[ColumnMapping, ...] | None = Field(None, description="One for each table, in the preview's order.")
    values: dict[Text, dict[Text, Text]] = Field(
        {}, description="The answers to the preview's `asks`, by their topic and value."
    )
    origin: Literal["human", "model", "rule"] | None = None
    encoding: Text | None = None
    tool: Text | None = Field(None, description='The name of the tool or version in these files. "" takes it back.')
    finished: bool = Field(False, description="Close the study on its labels: the review was done elsewhere.")
    replace: bool = Field(False, description="Let a case, output or prediction that differs replace the earlier one.")
    # Only an upload that began as a start has one.
    start: SkipJsonSchema[Start | None] = None


class UploadFields(Strict):
    """What is sent with the files."""

    encoding: Text = ""
    tool: Text = ""


def receive(admin: Reviewer, files: Sequence[UploadedFile], encoding: str = "", tool: str = "") -> Upload:
    require_role(admin, Role.ADMIN)
    assert admin.user
    choices = _changed(Choices(), Choices(encoding=encoding, tool=tool))
    if admin.study.state == Study.State.CLOSED and not choices.tool:
        raise Conflict(CLOSED)
    check_tool_name(choices.tool, admin.study.slug)
    return _start(upload_files.store_upload(files, admin.user, admin.study), preview_job, choices)


def receive_start(user: User, kind: Kind, files: Sequence[UploadedFile]) -> Upload:
    """Create a draft for these files, whose preview then proposes the rest."""
    study = start_from_files(user, kind).study
    if kind == "versions":
        upload_files.name_apart(files)
    try:
        upload = upload_files.store_upload(files, user, study)
    except Exception:
        starts.drop_if_unused(study)
        raise
    return _start(upload, preview_job, Choices(start=Start(kind=kind, title=study.title)))


def current_start(upload: Upload) -> Start | None:
    """What an upload is to set up. Nothing, once its study has been launched by other means."""
    is_draft = upload.study and upload.study.state == Study.State.DRAFT
    return Choices.model_validate(upload.choices).start if is_draft else None


def awaits_version(upload: Upload) -> bool:
    """Whether a release check has one version so far. A file with the same name is then the other one."""
    start, found = current_start(upload), Survey.load(upload.survey)
    return bool(start and start.kind == "versions" and found and len(found.outlook.tools) == 1)


def receive_study(user: User, files: Sequence[UploadedFile], slug: str = "", finished: bool = False) -> Upload:
    """Keep a zipped study folder and ask for its import. It says all that a preview would ask."""
    require_may_create(user)
    if len(files) != 1:
        raise Invalid("Choose one zip that holds a study.toml.")
    upload = upload_files.store_upload(files, user, None)
    queue.enqueue(import_study_job, None, str(upload.uid), slug=slug.replace("\0", "").strip(), finished=finished)
    return upload


def own_upload(user: User, uid: UUID, study: Study | None) -> Upload:
    if upload := Upload.objects.filter(uid=uid, sender=user, study=study).select_related("study").first():
        return upload
    raise NotFound("You have no such upload. One that is not imported is kept for a day.")


def latest_job(upload: Upload) -> Job | None:
    return Job.objects.filter(study=upload.study_id, key=str(upload.uid)).last()


def is_importing(job: Job | None) -> bool:
    return bool(job and not job.finished and job.function != key_of(preview_job))


def preview_again(upload: Upload, changes: Choices, afresh: Mapping[str, Mapping[str, Any]] | None = None) -> None:
    """Have the files looked at again, with these choices.

    `afresh` names the files whose columns are to be proposed again, each with its `table` or its `has_header`.
    """
    with _idle(upload):
        if not upload_files.has_files(upload):
            raise Conflict("These files were past a limit, and have been removed.")
        before = Choices.model_validate(upload.choices)
        choices = _changed(before, changes)
        if choices.encoding != before.encoding and changes.tables is None:
            # The headers may read otherwise now.
            _start_anew(upload, choices, {})
        elif afresh:
            _start_anew(upload, choices, afresh)
        else:
            found = Survey.load(upload.survey)
            tables = tuple(current_mappings(upload, found)) if found and choices.tables is None else choices.tables
            _start(upload, preview_job, choices.model_copy(update={"tables": tables}))


def change_files(upload: Upload, files: Sequence[UploadedFile], removed: Collection[str] = ()) -> None:
    """Add files, each in place of any with its name, and remove others. The tables keep their mappings."""
    if awaits_version(upload):
        upload_files.name_apart(files, set(upload.names) - set(removed))
    with upload_files.changing_files(upload, files, removed) as change, _idle(upload):
        change()
        _start_anew(upload, Choices.model_validate(upload.choices), {})


def confirm(upload: Upload, changes: Choices) -> None:
    with _idle(upload):
        if upload.survey is None:
            raise Conflict("These files could not be read, so they cannot be imported.")
        choices = _changed(Choices.model_validate(upload.choices), changes)
        if found := Survey.load(upload.survey):
            tables = choices.tables if choices.tables is not None else [each.proposal.mapping for each in found.tables]
            choices = choices.model_copy(update={"tables": tuple(tables)})
            _refuse_what_is_unsaid(found, choices)
            if choices.start and current_start(upload):
                starts.check_start(choices.start, found.outlook)
        _start(upload, import_job, choices)


def _refuse_what_is_unsaid(found: Survey, choices: Choices) -> None:
    """Refuse at once what the import's job would refuse before it read a row."""
    tables, problems = choices.tables or (), []
    if len(tables) != len(found.tables):
        raise Invalid(Problem(f"give one for each of the {len(found.tables)} tables", field="tables"))
    needs_origin = bool(found.recognised and found.recognised.needs_origin)
    for table, mapping in zip(found.tables, tables, strict=True):
        if mapping == table.proposal.mapping:
            gaps = (text for text, name in table.gaps if name and not (name == "tool" and choices.tool))
            problems += [Problem(text, table.profile.name) for text in gaps]
        # Otherwise its columns may be others than those that were seen.
        if mapping.has_header in (None, table.profile.has_header) and all(map(table.profile.find, mapping.columns)):
            needs_origin |= lay_out(table.profile, mapping).needs_origin
    if needs_origin and not choices.origin:
        problems.append(Problem("say who made these labels: human, model or rule", field="origin"))
    if problems:
        raise Invalid(problems)


def cancel(upload: Upload) -> bool:
    """Cancel an upload, and say whether that came in time. A running job removes the upload when it stops."""
    if upload.outcome:
        return False
    jobs = list(Job.objects.filter(study=upload.study_id, key=str(upload.uid), finished_at=None))
    for job in jobs:
        queue.cancel(job)
    if all(job.finished for job in jobs):
        upload_files.delete_upload(upload)
    return not (upload.study and is_settling(upload.study))


def unfinished_uploads(admin: Reviewer) -> list[Upload]:
    """This admin's uploads that are neither imported nor cancelled."""
    cancelled = Job.objects.filter(study=admin.study, cancel_requested=True).values_list("key", flat=True)
    waiting = (
        Upload.objects.filter(study=admin.study, sender=admin.user, outcome__isnull=True).defer("survey").order_by("pk")
    )
    return [upload for upload in waiting if str(upload.uid) not in cancelled]


def current_mappings(upload: Upload, found: Survey) -> Sequence[ColumnMapping]:
    """The mappings that were last chosen, or else those proposed."""
    chosen = Choices.model_validate(upload.choices).tables
    return chosen if chosen and len(chosen) == len(found.tables) else [each.proposal.mapping for each in found.tables]


def study_schemes(upload: Upload) -> list[Scheme]:
    return [question.scheme for question in current_questions(upload.study)] if upload.study else []


def preview_job(job: Job, kept: Mapping[str, Any] | None = None, afresh: Mapping[str, Any] | None = None) -> None:
    def progress(rows: int, message: str) -> None:
        _progress(job, rows, message)
        if Job.objects.filter(study=job.study_id, key=job.key, pk__gt=job.pk).exists():
            raise Stopped

    with _working_on(job) as upload, upload_files.local_copies(upload) as paths:
        choices = Choices.model_validate(upload.choices)
        mappings = {name: ColumnMapping.model_validate(each) for name, each in (kept or {}).items()}
        try:
            origin = choices.origin or _stand_in_origin(upload)
            with _open(upload, paths, origin=origin, kept=mappings, afresh=afresh or {}) as files:
                found = Survey.of(files, look_ahead(files, upload.sender, progress))
        except Invalid as error:
            # Any other fault may go away with another encoding, so the files stay for that.
            if limits.is_exceeded(error):
                upload_files.drop_files(upload)
            raise
        assert upload.study
        with study_transaction(upload.study):
            progress(0, "")
            Upload.objects.filter(pk=upload.pk).update(survey=found.model_dump(mode="json"))


def _stand_in_origin(upload: Upload) -> str:
    """An origin to rehearse with until one is chosen: the last imported, so that labels brought again do not differ."""
    imported = Answer.objects.filter(study=upload.study, assignment=None)
    return imported.order_by("-pk").values_list("origin", flat=True).first() or "model"


def import_job(job: Job) -> None:
    with _working_on(job) as upload, upload_files.local_copies(upload) as paths:
        if _was_imported(job, upload):
            return
        choices = Choices.model_validate(upload.choices)
        with _open(upload, paths, origin=choices.origin) as files:
            contents = replace(files.read().contents, finished=choices.finished, upload=job.key)
            contents = replace(contents, rules=starts.release_rules(current_start(upload), files.holdings.questions))
            summary = import_rows(files.target, contents, by=upload.sender, progress=partial(_progress, job))
        _finish(upload, summary.study, summary.lines())


def import_study_job(job: Job, slug: str, finished: bool = False) -> None:
    with _working_on(job) as upload, upload_files.local_copies(upload) as [path]:
        if _was_imported(job, upload):
            return
        try:
            if not is_study_folder(path):
                raise Invalid(Problem("this is not a zip with a study.toml; start from a template instead", path.name))
            progress = partial(_progress, job)
            summary = import_folder(
                path,
                slug or None,
                upload.sender,
                progress=progress,
                state=Study.State.DRAFT,
                finished=finished,
                upload=job.key,
            )
            _finish(upload, summary.study, summary.lines())
        except Refusal:
            upload_files.drop_files(upload)
            raise


def _open(upload: Upload, paths: Sequence[Path], **said: Any) -> AbstractContextManager[Files]:
    assert upload.study
    choices = Choices.model_validate(upload.choices)
    instructions = Instructions(
        Flags(columns=choices.values.get(FIELD, {})),
        mappings=choices.tables,
        values=choices.values,
        encoding=choices.encoding,
        at_terminal=False,
        tool=choices.tool,
        replace=choices.replace,
        origin_stands_in=not choices.origin,
        start=current_start(upload),
        stand_ins=[each.key for each in study_schemes(upload) if is_from_a_template(each)],
        **said,
    )
    return open_files(paths, upload.study.slug, instructions)


def _changed(choices: Choices, changes: Choices) -> Choices:
    """The choices with those that were sent. Meanings of values are added to the earlier ones."""
    sent = {name: getattr(changes, name) for name in changes.model_fields_set}
    if not (choices.start and changes.start):
        sent.pop("start", None)
    if sent.get("encoding") is not None:
        sent["encoding"] = sent["encoding"].strip() or None
        check_encoding(sent["encoding"] or "utf-8")
    if sent.get("tool") is not None:
        sent["tool"] = sent["tool"].strip() or None
    topics = {*choices.values, *changes.values}
    sent["values"] = {topic: choices.values.get(topic, {}) | changes.values.get(topic, {}) for topic in topics}
    return choices.model_copy(update=sent)


def _start_anew(upload: Upload, choices: Choices, afresh: Mapping[str, Mapping[str, Any]]) -> None:
    """Have files looked at whose tables may be others now. Those that the sender has mapped keep their mappings."""
    waiting = latest_job(upload)
    kept = dict(waiting.params.get("kept", {})) if waiting and waiting.function == key_of(preview_job) else {}
    found = Survey.load(upload.survey)
    for table, mapping in zip(found.tables, choices.tables or (), strict=False) if found else ():
        roles = {column.name: role for given, role in mapping.columns.items() if (column := table.profile.find(given))}
        whole = mapping.model_dump() | {"columns": {column.name: "" for column in table.profile.columns} | roles}
        kept |= dict.fromkeys(filter(None, (table.profile.signature, table.profile.name)), whole)
    upload.survey = None
    _start(upload, preview_job, choices.model_copy(update={"tables": None}), kept=kept, afresh=dict(afresh))


@transaction.atomic
def _start(upload: Upload, step: Callable[..., None], choices: Choices, **params: Any) -> Upload:
    upload.choices = choices.model_dump(mode="json")
    upload.save(update_fields=["choices", "survey"])
    queue.enqueue(step, upload.study, str(upload.uid), **params)
    return upload


@contextmanager
def _idle(upload: Upload) -> Iterator[None]:
    """A transaction in which an upload may be changed. A look at its files that is under way stops by itself."""
    assert upload.study
    with study_transaction(upload.study):
        stored = Upload.objects.filter(pk=upload.pk, outcome__isnull=True).first()
        job = latest_job(upload)
        if stored is None or is_importing(job) or (job and job.cancel_requested):
            raise Conflict("These files are being read, or have been imported already.")
        upload.choices, upload.survey, upload.files = stored.choices, stored.survey, stored.files
        yield


@contextmanager
def _working_on(job: Job) -> Iterator[Upload]:
    upload = Upload.objects.select_related("study", "sender").filter(uid=job.key, outcome__isnull=True).first()
    if upload is None:
        raise Stopped
    try:
        report_progress(job, 0, None, "Opening the files")
        yield upload
    finally:
        if Job.objects.filter(pk=job.pk, cancel_requested=True).exists() and not upload.outcome:
            upload_files.delete_upload(upload)


def _progress(job: Job, rows: int, message: str) -> None:
    report_progress(job, rows, None, message)


def _was_imported(job: Job, upload: Upload) -> bool:
    """True if an earlier attempt stored the rows and was then killed. The upload ends with that attempt's summary."""
    if earlier := finish_upload(job.key, upload.sender, partial(_progress, job)):
        _finish(upload, *earlier)
    return earlier is not None


def _finish(upload: Upload, study: Study, lines: list[str]) -> None:
    if start := current_start(upload):
        starts.launch(Reviewer.objects.select_related("study").get(study=study, user=upload.sender), start)
    upload.outcome, upload.survey = {"study": study.slug, "lines": lines}, None
    Upload.objects.filter(pk=upload.pk).update(outcome=upload.outcome, survey=None)
    upload_files.drop_files(upload)
