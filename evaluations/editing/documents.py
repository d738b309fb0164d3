"""Documents that could not be read, and replacing a case's document."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from uuid import UUID, uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import F, Q

from evaluations.access.scope import require_role
from evaluations.blinding import exposures
from evaluations.corpus.bulk import among
from evaluations.corpus.documents import document_values
from evaluations.corpus.items import count_items
from evaluations.editing.item_updates import add_items, case_steps, close_empty_tasks
from evaluations.editing.outdated_verdicts import outdate_probes_of_cases
from evaluations.editing.questions import require_editable
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.importers.cases import read_document
from evaluations.models import Act, Case, Document, Item, Passage, Reviewer, Role, ScannedPage, Study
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
    lines = [
        Failure(uid, key if unblinded or (batch or {}).get("by") == admin.user_id else None, reason, len(starts), pages)
        for uid, key, batch, reason, starts, pages in cases.values_list(*columns)[:MOST_LISTED]
    ]
    return Failures(cases.count(), lines)


def replace_document(admin: Reviewer, case: Case, file: UploadedFile) -> None:
    """Give a new document to every case that has this one. Their items are asked again; old answers keep their text."""
    require_role(admin, Role.ADMIN)
    study, name = admin.study, file.name or ""
    with NamedTemporaryFile(suffix=Path(name).suffix[:16]) as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        read, original, _ = read_document(Path(copy.name), None)
        if read.failure and not read.page_starts:
            raise Invalid(Problem(f"this cannot be read either. {read.failure}", name))
        place = f"documents/{study.pk}/{uuid4().hex}/{original}"
        stored = default_storage.save(place, File(copy)) if original else ""
    try:
        with caught_up(study), study_transaction(study):
            require_editable(admin)
            require_not_closed(study)
            case.refresh_from_db(fields=["document"])
            if case.document is None:
                raise Conflict("This case has no document to replace.")
            new = Document.objects.create(study=study, original=stored, **document_values(read))
            ScannedPage.objects.bulk_create(
                ScannedPage(study=study, document=new, number=number, words=words) for number, words in read.scanned
            )
            items = count_items(study, Case.with_exercises.filter(document=case.document))
            moved = {"old": case.document_id, "new": new.pk, "file_name": name}
            apply_later(study, move_cases, items // 10, hold_dealing=True, **moved)
            apply_later(study, add_items, items, document=new.pk)
            keys = Case.objects.filter(document__in=[case.document, new]).values_list("key", flat=True)
            record_act(study, admin, Act.Kind.DOCUMENT, dict.fromkeys(keys, (False, True)))
            emit(study, admin, EventKey.DOCUMENT_REPLACED, case=str(case.uid))
    except BaseException:
        if stored and not Document.everything.filter(study=study, original=stored).exists():
            default_storage.delete(stored)
        raise


def move_cases(study: Study, old: int, new: int, file_name: str = "") -> None:
    """Give the cases of one document another, with its file's name if that differs, and retire their items."""
    for step in case_steps(study, Case.everything.filter(document=old)):
        with study_transaction(study):
            cases = Case.everything.filter(pk__in=among(step))
            items = Item.everything.filter(case__in=among(step), former_document=None)
            items.update(retired=True, queue="", former_document=old)
            # A retriever's offsets are into the old text.
            Passage.everything.filter(case__in=among(step)).delete()
            outdate_probes_of_cases(cases)
            cases.update(document=new, file_name=file_name or F("file_name"))
            close_empty_tasks(study, step)
