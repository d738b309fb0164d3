"""Documents that could not be read, and replacing a case's document."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from uuid import UUID, uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import F, Q

from evaluations.access.scope import require_role
from evaluations.blinding import exposures
from evaluations.corpus.documents import document_values
from evaluations.corpus.items import count_items
from evaluations.corpus.passages import retire_passages
from evaluations.editing.item_updates import add_items, case_steps, close_empty_tasks
from evaluations.editing.outdated_verdicts import outdate_probes_of_cases
from evaluations.editing.questions import require_editable
from evaluations.errors import Conflict, Invalid, Problem, Refusal
from evaluations.formats.documents import Extraction, extract
from evaluations.importers.documents import file_digest, original_name
from evaluations.jobs.keys import key_of
from evaluations.jobs.progress import Stopped, report_progress
from evaluations.jobs.queue import enqueue
from evaluations.jobs.status import JobStatus
from evaluations.models import Act, Case, Document, Item, Job, Reviewer, Role, ScannedPage, Study
from evaluations.models.bulk import among
from evaluations.review.transactions import require_not_closed
from evaluations.studies.acts import record_act
from evaluations.studies.backlog import apply_later, caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

MOST_LISTED = 200


@dataclass(frozen=True)
class Failure:
    case: UUID
    # Only for the admin who imported the case, and so has seen its name, or who has unblinded.
    key: str | None
    # Empty if only some pages could not be read.
    reason: str
    pages: int
    unreadable_pages: list[int]
    # The latest job that read its file again, or a better one.
    reading: JobStatus | None


@dataclass(frozen=True)
class Failures:
    count: int
    results: list[Failure]


def failures(admin: Reviewer) -> Failures:
    """List the cases whose documents could not be read.

    Whole failures come first. The list is cut at `MOST_LISTED`, and moves on as they are replaced or excluded.
    """
    require_role(admin, Role.ADMIN)
    lacking = Q(document__failure__gt="") | Q(document__unreadable_pages__0__isnull=False)
    cases = Case.objects.filter(lacking, study=admin.study, exclusion="").order_by("-document__failure", "uid")
    columns = (
        "uid",
        "key",
        "batch__summary",
        "document__failure",
        "document__page_starts",
        "document__unreadable_pages",
    )
    unblinded = exposures.is_unblinded(admin)
    jobs = Job.objects.filter(study=admin.study, function=key_of(reading_job)).order_by("pk")
    readings = {job.key: JobStatus.of(job) for job in jobs}
    lines = []
    for uid, key, batch, reason, starts, pages in cases.values_list(*columns)[:MOST_LISTED]:
        is_known = unblinded or (batch or {}).get("by") == admin.user_id
        lines.append(Failure(uid, key if is_known else None, reason, len(starts), pages, readings.get(str(uid))))
    return Failures(cases.count(), lines)


def replace_document(admin: Reviewer, case: Case, file: UploadedFile) -> Job | None:
    """Give a new document to every case that has this one. Their items are asked again; old answers keep their text.

    A file that needs OCR takes the old one's place once the job that this gives has read it.
    """
    require_role(admin, Role.ADMIN)
    study, name = admin.study, file.name or ""
    with NamedTemporaryFile(suffix=Path(name).suffix[:16]) as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        path = Path(copy.name)
        read = extract(path, ocr=False)
        if read.failure and not read.page_starts:
            raise Invalid(Problem(f"this cannot be read either. {read.failure}", name))
        original = original_name(read, path, file_digest(path))
        stored = default_storage.save(f"documents/{study.pk}/{uuid4().hex}/{original}", File(copy)) if original else ""
    try:
        if not read.waiting_pages:
            _put_in_place(admin, case, read, stored, name)
            return None
        with study_transaction(study):
            _require_replaceable(admin, case)
            # With a row of its own, the file is backed up and deleted with the study while it waits.
            waiting = Document.objects.create(study=study, original=stored, failure="It has yet to be read.")
            return _start_reading(admin, case, waiting, name)
    except BaseException:
        _delete_if_unused(study, stored)
        raise


def read_again(admin: Reviewer, case: Case) -> Job:
    """Have a job read a case's own file afresh. If that gives more text, it replaces the document."""
    require_role(admin, Role.ADMIN)
    with study_transaction(admin.study):
        document = _require_replaceable(admin, case)
        if not document.original:
            raise Conflict("This case's file was not kept, so it cannot be read again. Send the file.")
        return _start_reading(admin, case, document, "")


def _start_reading(admin: Reviewer, case: Case, source: Document, name: str) -> Job:
    params = {"admin": admin.pk, "case": case.pk, "old": case.document_id, "source": source.pk, "name": name}
    return enqueue(reading_job, admin.study, str(case.uid), **params)


def reading_job(job: Job, admin: int, case: int, old: int, source: int, name: str) -> None:
    """Read the file of the document `source`, with OCR, and put it in the place of the document `old`."""
    member = Reviewer.objects.select_related("study", "user").get(pk=admin)
    stored = Document.everything.filter(pk=source).values_list("original", flat=True).first()
    if not stored:
        return
    try:
        with default_storage.open(stored) as kept, NamedTemporaryFile(suffix=Path(stored).suffix) as copy:
            shutil.copyfileobj(kept, copy)
            copy.flush()
            read = extract(Path(copy.name), on_scan=partial(report_progress, job, message="Reading scanned pages"))
        found = Case.with_exercises.filter(pk=case, document=old).first()
        if found is None or found.document is None:
            raise Conflict("The case's document was changed meanwhile.")
        if source == old and (read.failure or read.text == found.document.text):
            raise Conflict(read.failure or "Reading it again gave the same text.")
        _put_in_place(member, found, read, stored, name)
    except (Refusal, Stopped):
        if source != old:
            Document.everything.filter(pk=source).delete()
            _delete_if_unused(member.study, stored)
        raise
    if source != old:
        Document.everything.filter(pk=source).delete()


def _require_replaceable(admin: Reviewer, case: Case) -> Document:
    require_editable(admin)
    require_not_closed(admin.study)
    case.refresh_from_db(fields=["document"])
    if case.document is None:
        raise Conflict("This case has no document to replace.")
    return case.document


def _put_in_place(admin: Reviewer, case: Case, read: Extraction, stored: str, name: str) -> None:
    study = admin.study
    with caught_up(study), study_transaction(study):
        old = _require_replaceable(admin, case)
        new = Document.objects.create(study=study, original=stored, **document_values(read))
        ScannedPage.objects.bulk_create(
            ScannedPage(study=study, document=new, number=number, words=words) for number, words in read.scanned
        )
        items = count_items(study, Case.with_exercises.filter(document=old))
        apply_later(study, move_cases, items // 10, hold_dealing=True, old=old.pk, new=new.pk, file_name=name)
        apply_later(study, add_items, items, document=new.pk)
        keys = Case.objects.filter(document__in=[old, new]).values_list("key", flat=True)
        record_act(study, admin, Act.Kind.DOCUMENT, dict.fromkeys(keys, (False, True)))
        emit(study, admin, EventKey.DOCUMENT_REPLACED, case=str(case.uid))


def _delete_if_unused(study: Study, stored: str) -> None:
    if stored and not Document.everything.filter(study=study, original=stored).exists():
        default_storage.delete(stored)


def move_cases(study: Study, old: int, new: int, file_name: str = "") -> None:
    """Give the cases of one document another, with its file's name if that differs, and retire their items."""
    for step in case_steps(study, Case.everything.filter(document=old)):
        with study_transaction(study):
            cases = Case.everything.filter(pk__in=among(step))
            items = Item.everything.filter(case__in=among(step), former_document=None)
            items.update(retired=True, queue="", former_document=old)
            retire_passages(study, step)
            outdate_probes_of_cases(cases)
            cases.update(document=new, file_name=file_name or F("file_name"))
            close_empty_tasks(study, step)
