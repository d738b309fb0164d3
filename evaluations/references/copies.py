"""Where a reference set or an export is written: a zip in the database, or the operator's folder.

A zip is stored in steps short enough that no reviewer waits.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile

from django.db import transaction
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from evaluations.corpus.paged_reads import read_pages
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import ArchivePart, Copy, Export, FrozenItem, ReferenceSet, Study

PART_BYTES = 1 << 20


@contextmanager
def new_copy(study: Study, number: int | None) -> Iterator[Copy]:
    """Create a copy to write to. If the block fails, what it stored is removed."""
    copy = Copy.objects.create(study=study, number=number)
    try:
        yield copy
    except BaseException:
        discard_unpublished(Copy.objects.filter(pk=copy.pk))
        raise


@contextmanager
def copy_transaction(copy: Copy) -> Iterator[None]:
    with transaction.atomic():
        if not Copy.objects.select_for_update().filter(pk=copy.pk).first():
            raise Conflict("Another copy of this study was finished while this one was being made. Use it, or retry.")
        yield


def store_zip(copy: Copy, file: IO[bytes]) -> int:
    """Store a zip in parts, and give its size."""
    file.seek(0)
    while content := file.read(PART_BYTES):
        with copy_transaction(copy):
            ArchivePart.objects.create(study_id=copy.study_id, copy=copy, content=content)
    return file.tell()


def zip_chunks(copy_id: int) -> Iterator[bytes]:
    for page in read_pages(ArchivePart.objects.filter(copy=copy_id), "content"):
        yield from (bytes(content) for _, content in page)


def discard_unpublished(copies: QuerySet[Copy]) -> None:
    """Remove what failed, overtaken and killed runs left behind."""
    for model in (ReferenceSet, Export):
        copies = copies.exclude(pk__in=model.objects.values("copy"))
    with transaction.atomic():
        ids = list(copies.select_for_update().values_list("pk", flat=True))
        FrozenItem.objects.filter(copy__in=ids).delete()
        ArchivePart.objects.filter(copy__in=ids).delete()
        Copy.objects.filter(pk__in=ids).delete()


def unpack(copy_id: int, folder: Path) -> None:
    with TemporaryFile() as file:
        file.writelines(zip_chunks(copy_id))
        with ZipFile(file) as archive:
            archive.extractall(folder)


def prepare_folder(folder: Path, what: str) -> None:
    """Make the operator's folder. One that is in use or unwritable is refused before anything is logged or numbered."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Invalid(Problem(f"{what} needs a new or empty folder", str(folder)))
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()


def zip_response(filename: str, size: int, copy_id: int) -> StreamingHttpResponse:
    headers = {"Content-Length": size, "Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(zip_chunks(copy_id), content_type="application/zip", headers=headers)
