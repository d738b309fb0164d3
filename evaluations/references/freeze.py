"""Freezing the next reference set.

The study is read in one view, and written to scratch files. Those are then stored in short transactions, and the
set appears in a last one. Reviewers go on locking throughout.
"""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Max
from pydantic_core import from_json, to_json

from evaluations.blinding import exposures
from evaluations.blinding.sealed_looks import count_look
from evaluations.corpus.chunks import chunks
from evaluations.editing.item_updates import settled_view
from evaluations.errors import Conflict
from evaluations.models import Case, Copy, FrozenItem, ReferenceSet, Reviewer, Study
from evaluations.models.bulk import insert
from evaluations.references.contents import write_corpus, write_items
from evaluations.references.copies import (
    copy_transaction,
    discard_unpublished,
    new_copy,
    prepare_folder,
    store_zip,
    unpack,
)
from evaluations.references.datasheet import datasheet
from evaluations.references.manifest import write_manifest
from evaluations.references.rows import FROZEN_FIELDS, Row, current_rows
from evaluations.references.tally import Tally
from evaluations.scratch import scratch_folder
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

# Items stored so far, and in all.
OnProgress = Callable[[int, int], None]


def freeze_set(
    study: Study, by: Reviewer | None, on_progress: OnProgress = lambda done, total: None, job: UUID | None = None
) -> ReferenceSet:
    """Freeze the next reference set.

    `by` is None for the operator at the command line. A job makes one set, however often it is run.
    """
    with scratch_folder() as folder, TemporaryFile() as spool:
        with settled_view(study, lambda: on_progress(0, 0)):
            if job and (made := ReferenceSet.objects.filter(job=job).first()):
                return made
            reference = _write(Study.objects.get(pk=study.pk), by, folder, spool)
        with new_copy(study, reference.number) as copy:
            spool.seek(0)
            done = 0
            for lines in chunks(spool):
                _store_rows(copy, [Row(*from_json(line)) for line in lines])
                done += len(lines)
                on_progress(done, reference.counts["items"])
            reference.copy, reference.size, reference.job = copy, _store_folder(copy, folder), job
            with study_transaction(study), copy_transaction(copy):
                if _next_number(study) != reference.number:
                    raise Conflict(f"Someone else froze {reference.name} meanwhile. Use it, or freeze again.")
                reference.save()
                emit(study, by, EventKey.REFERENCE_SET_FROZEN, set=reference.name, sha256=reference.sha256)
    discard_unpublished(Copy.objects.filter(study=study, number__lte=reference.number))
    return reference


def freeze_to_folder(study: Study, folder: Path) -> ReferenceSet:
    """Freeze the next set into a folder for the operator, whose unblinding is logged.

    A folder that cannot take the set uses up no number.
    """
    prepare_folder(folder, "a reference set")
    with study_transaction(study):
        exposures.log_unblinding(study, None, "freeze")
    reference = freeze_set(study, None)
    log_download(reference, None)
    unpack(reference.copy_id, folder)
    return reference


def log_download(reference: ReferenceSet, by: Reviewer | None) -> None:
    """Log that a set leaves the site. If it holds sealed cases, that is one look for each person who takes it."""
    emit(reference.study, by, EventKey.REFERENCE_SET_DOWNLOADED, set=reference.name)
    held = Case.everything.filter(pk__in=FrozenItem.objects.filter(copy=reference.copy_id).values("item__case"))
    count_look(reference.study, by, f"Took reference set {reference.name}.", held, same_since=reference.frozen_at)


def _write(study: Study, by: Reviewer | None, folder: Path, spool: IO[bytes]) -> ReferenceSet:
    """Write the set's files to the folder and its rows to the spool. What it gives is not saved yet."""
    source = study.protocol.reference
    reference = ReferenceSet(study=study, number=_next_number(study), source=source, frozen_by=by)
    tally = Tally()
    write_items(study, _spooled(current_rows(study, source), spool), folder, tally)
    write_corpus(study, folder, tally)
    reference.counts = tally.counts()
    (folder / "datasheet.md").write_bytes(datasheet(reference, tally).encode())
    reference.sha256 = write_manifest(reference, folder)
    return reference


def _spooled(rows: Iterable[Row], spool: IO[bytes]) -> Iterator[Row]:
    for row in rows:
        spool.write(to_json(row) + b"\n")
        yield row


def _store_rows(copy: Copy, rows: list[Row]) -> None:
    columns = ("item", *FROZEN_FIELDS)
    values = list(map(attrgetter(*columns), rows))
    with copy_transaction(copy):
        insert(FrozenItem, columns, values, study=copy.study_id, copy=copy.pk)


def _store_folder(copy: Copy, folder: Path) -> int:
    with TemporaryFile() as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            for path in sorted(folder.iterdir()):
                archive.write(path, path.name)
        return store_zip(copy, file)


def _next_number(study: Study) -> int:
    return ReferenceSet.objects.filter(study=study).aggregate(last=Max("number", default=0))["last"] + 1
