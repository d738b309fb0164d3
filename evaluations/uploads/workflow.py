"""An upload's way into a study: one job looks at its files, their sender confirms, and another job imports them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Literal
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from pydantic import Field

from evaluations.access.scope import require_role
from evaluations.corpus import upload_files
from evaluations.corpus.batches import is_settling
from evaluations.editing.new_studies import require_may_create
from evaluations.editing.templates import is_from_a_template
from evaluations.errors import Conflict, Invalid, NotFound, Problem, Refusal
from evaluations.formats import limits
from evaluations.formats.text import check_encoding
from evaluations.importers.arrangement import Arrangement
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.importers.proposal import missing_names, propose_arrangement
from evaluations.importers.run import CLOSED, finish_upload
from evaluations.importers.sorted_files import is_study_folder
from evaluations.importers.survey import Survey, survey
from evaluations.jobs import queue
from evaluations.jobs.progress import Stopped, report_progress
from evaluations.models import Case, Job, Question, Reviewer, Role, Study, Upload, User
from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.questions import current_questions, store_question
from evaluations.studies.transactions import study_transaction


class Choices(Strict):
    # One for each table, in the order of the preview. Left out, they are as proposed.
    tables: tuple[Arrangement, ...] | None = None
    origin: Literal["human", "model", "rule"] | None = None
    encoding: Text | None = None
    finished: bool = Field(False, description="Close the study on its labels: the review was done elsewhere.")


def receive(admin: Reviewer, files: Sequence[UploadedFile], encoding: str = "") -> Upload:
    require_role(admin, Role.ADMIN)
    assert admin.user
    if admin.study.state == Study.State.CLOSED:
        raise Conflict(CLOSED)
    choices = _with_encoding(encoding)
    return _start(upload_files.store_upload(files, admin.user, admin.study), preview_job, choices)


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


def preview_again(upload: Upload, encoding: str) -> None:
    with _idle(upload):
        if not upload_files.has_files(upload):
            raise Conflict("These files were past a limit, and have been removed.")
        upload.survey = None
        _start(upload, preview_job, _with_encoding(encoding))


def confirm(upload: Upload, choices: Choices) -> None:
    with _idle(upload):
        if upload.survey is None:
            raise Conflict("These files could not be read, so they cannot be imported.")
        found = Survey.model_validate(upload.survey)
        tables = proposals(upload, found) if choices.tables is None else choices.tables
        if len(tables) != len(found.tables):
            raise Invalid(Problem(f"give one for each of the {len(found.tables)} tables", field="tables"))
        problems = [
            Problem(f"no column names the {name}, so give it for the whole file", profile.name)
            for profile, arrangement in zip(found.tables, tables, strict=True)
            for name in missing_names(arrangement)
            if name not in {given for given, value in arrangement.fixed.items() if value.strip()}
        ]
        if needs_origin(found, tables) and not choices.origin:
            problems.append(Problem("say who made these labels: human, model or rule", field="origin"))
        if problems:
            raise Invalid(problems)
        encoding = choices.encoding or upload.choices.get("encoding")
        _start(upload, import_job, choices.model_copy(update={"tables": tuple(tables), "encoding": encoding}))


def cancel(upload: Upload) -> bool:
    """Cancel an upload, and say whether that came in time. A running job removes the upload when it stops."""
    if upload.outcome:
        return False
    if job := latest_job(upload):
        queue.cancel(job)
    if job is None or job.finished:
        upload_files.delete_upload(upload)
    return not (upload.study and is_settling(upload.study))


def unfinished_uploads(admin: Reviewer) -> list[Upload]:
    """This admin's uploads that are neither imported nor cancelled."""
    cancelled = Job.objects.filter(study=admin.study, cancel_requested=True).values_list("key", flat=True)
    waiting = (
        Upload.objects.filter(study=admin.study, sender=admin.user, outcome__isnull=True).defer("survey").order_by("pk")
    )
    return [upload for upload in waiting if str(upload.uid) not in cancelled]


def proposals(upload: Upload, found: Survey) -> list[Arrangement]:
    return [propose_arrangement(profile, study_schemes(upload)) for profile in found.tables]


def study_schemes(upload: Upload) -> list[Scheme]:
    return [question.scheme for question in current_questions(upload.study)] if upload.study else []


def needs_origin(found: Survey, tables: Sequence[Arrangement]) -> bool:
    unsaid = any(each.has_labels and "origin" not in each.columns.values() for each in tables)
    return unsaid or bool(found.recognised and found.recognised.needs_origin)


def brings_labels(found: Survey, tables: Sequence[Arrangement]) -> bool:
    return any(each.has_labels for each in tables) or bool(found.recognised and found.recognised.rows.get("labels"))


def preview_job(job: Job) -> None:
    with _working_on(job) as upload, upload_files.local_copies(upload) as paths:
        try:
            found = survey(paths, upload.choices.get("encoding"))
        except Invalid as error:
            # Any other fault may go away with another encoding, so the files stay for that.
            if limits.is_exceeded(error):
                upload_files.drop_files(upload)
            raise
        report_progress(job, 0, None)
        Upload.objects.filter(pk=upload.pk).update(survey=found.model_dump(mode="json"))


def import_job(job: Job) -> None:
    with _working_on(job) as upload, upload_files.local_copies(upload) as paths:
        assert upload.study
        if _was_imported(job, upload):
            return
        choices, found = Choices.model_validate(upload.choices), Survey.model_validate(upload.survey)
        chosen = iter(choices.tables or ())
        with _with_log_questions(
            upload.study, [read_scheme(each) for each in found.recognised.questions] if found.recognised else []
        ):
            summary = import_files(
                paths,
                upload.study.slug,
                arrange=lambda *_: next(chosen),
                origin=choices.origin,
                encoding=choices.encoding,
                by=upload.sender,
                progress=partial(_progress, job),
                finished=choices.finished,
                upload=job.key,
            )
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


def _with_encoding(encoding: str) -> Choices:
    if encoding := encoding.strip():
        check_encoding(encoding)
    return Choices(encoding=encoding or None)


@transaction.atomic
def _start(upload: Upload, step: Callable[[Job], None], choices: Choices) -> Upload:
    upload.choices = choices.model_dump(mode="json")
    upload.save(update_fields=["choices", "survey"])
    queue.enqueue(step, upload.study, str(upload.uid))
    return upload


@contextmanager
def _idle(upload: Upload) -> Iterator[None]:
    assert upload.study
    with study_transaction(upload.study):
        job = latest_job(upload)
        if Upload.objects.filter(pk=upload.pk, outcome__isnull=False).exists() or (job and not job.finished):
            raise Conflict("These files are being read, or have been imported already.")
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
    upload.outcome, upload.survey = {"study": study.slug, "lines": lines}, None
    Upload.objects.filter(pk=upload.pk).update(outcome=upload.outcome, survey=None)
    upload_files.drop_files(upload)


@contextmanager
def _with_log_questions(study: Study, brought: Sequence[Scheme]) -> Iterator[None]:
    """Give a study without cases a log's questions in place of its template's, unless the import then fails."""
    before = None
    with study_transaction(study):
        if brought and not Case.everything.filter(study=study).exists():
            before, keys = [each.scheme for each in current_questions(study)], {each.key.casefold() for each in brought}
            own = [each for each in before if each.key.casefold() not in keys and not is_from_a_template(each)]
            _ask_only(study, [*brought, *(each.model_copy(update={"primary": False}) for each in own)])
    try:
        yield
    except BaseException:
        with suppress(NotFound), study_transaction(study):
            if before is not None and not Case.everything.filter(study=study).exists():
                _ask_only(study, before)
        raise


def _ask_only(study: Study, schemes: Sequence[Scheme]) -> None:
    Question.objects.filter(study=study).update(current=False)
    for scheme in schemes:
        store_question(study, scheme)
