"""Writes an import's rows under a hidden batch, which then appears whole or is discarded whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.apps import apps
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction

from evaluations.access.scope import UNSEEN
from evaluations.errors import Conflict
from evaluations.models import Batch, Case, Document, Item, ModelRun, Output, Probe, Question, Reviewer, Study
from evaluations.models.base import Importable
from evaluations.studies.bulk_delete import delete_in_steps
from evaluations.studies.lifecycle import delete_study

BUSY = "Another import into this study is running. Try again once it has finished."


def begin_batch(study: Study) -> Batch:
    """Start an import's hidden batch.

    Call it within `importers.recovery.import_lock`, or the batch is taken for a dead import's.
    """
    try:
        with transaction.atomic():
            return Batch.objects.create(study=study)
    except IntegrityError:
        raise Conflict(BUSY) from None


def is_importing(study: Study) -> bool:
    return Batch.objects.filter(study=study, settled=False).exists()


def is_settling(study: Study) -> bool:
    """Whether an import's rows are visible, and their statuses and tasks have yet to catch up."""
    return Batch.objects.filter(study=study, visible=True, settled=False).exists()


def newest_case(study: Study) -> int | None:
    """The id of the case that an import brought last."""
    return Case.with_exercises.filter(study=study).order_by("-pk").values_list("pk", flat=True).first()


def require_no_import(study: Study) -> None:
    if is_importing(study):
        raise Conflict("An import is running. Try again once it has finished.")


@contextmanager
def batch_transaction(batch: Batch) -> Iterator[None]:
    """One short transaction of an import. It is refused once the batch is being discarded."""
    with transaction.atomic():
        if not Batch.objects.select_for_update(no_key=True).filter(pk=batch.pk, discarding=False).exists():
            raise Conflict("This import was stopped, because it lost its hold on the study or the study was deleted.")
        yield


def discard_batch(batch: Batch) -> None:
    """Remove all that a hidden batch brought, and its study if that was new. It can be run again if interrupted."""
    if not Batch.objects.filter(pk=batch.pk, visible=False, undone_at=None).update(discarding=True):
        return
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(_folder(batch))[1]:
            default_storage.delete(f"{_folder(batch)}/{name}")
    if study := Study.objects.filter(pk=batch.study_id, state__in=UNSEEN).first():
        delete_study(study)
        return
    # Rows go before those that they point at, in short transactions.
    targets: list[type[Importable]] = [Probe, Item, ModelRun, Output, Case, Document]
    every = [model for model in apps.get_app_config("evaluations").get_models() if issubclass(model, Importable)]
    for model in [*(model for model in every if model not in targets), *targets]:
        delete_in_steps(model.everything.filter(batch=batch))
    with transaction.atomic():
        staged = Batch.objects.filter(pk=batch.pk).values_list("summary", flat=True).first() or {}
        Question.objects.filter(pk__in=staged.get("staged_questions", ()), current=False).delete()
        Reviewer.objects.filter(batch=batch, user=None).delete()
        Reviewer.objects.filter(batch=batch).update(batch=None)
        Batch.objects.filter(pk=batch.pk).delete()


def undone_mark(number: int) -> str:
    """What frees the key of an undone import's row. No key that a user gives ends with a space."""
    return f" [undone {number}] "


def without_undone_mark(key: str) -> str:
    return key.rpartition(" [undone ")[0] if key.endswith("] ") else key


def store_original(batch: Batch, path: Path, name: str) -> str:
    """Keep a document's file, and give its name in the default storage."""
    stored = f"{_folder(batch)}/{name}"
    if default_storage.exists(stored):
        return stored
    with path.open("rb") as file:
        return default_storage.save(stored, File(file))


def store_file(batch: Batch, content: bytes, name: str) -> str:
    """Keep a file that an import made, and give its name in the default storage."""
    return default_storage.save(f"{_folder(batch)}/{name}", ContentFile(content))


def _folder(batch: Batch) -> str:
    return f"documents/{batch.study_id}/{batch.pk}"
