"""Where uploaded files wait: in the default storage, so that any worker can read them."""

import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.models import Study, Upload, User
from evaluations.scratch import scratch_folder

KEPT = timedelta(days=1)


def store_upload(files: Sequence[UploadedFile], sender: User, study: Study | None) -> Upload:
    if not files:
        raise Invalid("Choose at least one file.")
    _check(files)
    uid = uuid4()
    stored = {f"incoming/{uid}-{number:04}": file.name or "" for number, file in enumerate(files)}
    # The row comes first, so that the sweep finds the files if this process dies.
    upload = Upload.objects.create(uid=uid, study=study, sender=sender, files=stored)
    for name, file in zip(stored, files, strict=True):
        default_storage.save(name, file)
    return upload


@contextmanager
def changing_files(
    upload: Upload, files: Sequence[UploadedFile], removed: Collection[str]
) -> Iterator[Callable[[], None]]:
    """Store more files, and give the function that makes them the upload's, in place of those with their names.

    Storing may take long, so only that function belongs in a transaction. Files that are left over are then removed.
    """
    if unknown := set(removed) - set(upload.names):
        raise Invalid(Problem("there is no such file in this upload", min(unknown)))
    gone = {*removed, *(file.name for file in files)}
    staying = [stored for stored, name in upload.files.items() if name not in gone]
    if not gone or not (files or staying):
        raise Invalid("Choose at least one file.")
    if len(staying) + len(files) > limits.UPLOAD_FILES:
        raise Invalid(limits.UPLOAD_TOO_MANY)
    _check(files, sum(default_storage.size(stored) for stored in staying if default_storage.exists(stored)))
    last = max(int(stored.rpartition("-")[2].partition(".")[0]) for stored in upload.files)
    added = {f"incoming/{upload.uid}-{last + n:04}.{uuid4().hex[:8]}": file for n, file in enumerate(files, 1)}
    before = list(upload.files)

    def change() -> None:
        upload.files = {stored: name for stored, name in upload.files.items() if name not in gone}
        upload.files |= {stored: file.name for stored, file in added.items()}
        upload.save(update_fields=["files"])

    try:
        for stored, file in added.items():
            default_storage.save(stored, file)
        yield change
    finally:
        kept = Upload.objects.filter(pk=upload.pk).values_list("files", flat=True).first() or {}
        for stored in {*before, *added} - kept.keys():
            default_storage.delete(stored)


def name_apart(files: Sequence[UploadedFile], taken: Collection[str] = ()) -> None:
    """Number each file whose name an earlier one has, as in "results (2).jsonl"."""
    names = set(taken)
    for file in files:
        path, number = Path(file.name or ""), 1
        while file.name in names:
            number += 1
            file.name = f"{path.stem[:200]} ({number}){path.suffix}"
        names.add(file.name or "")


def _check(files: Sequence[UploadedFile], stored_bytes: int = 0) -> None:
    if stored_bytes + sum(file.size or 0 for file in files) > limits.FILE_BYTES:
        raise Invalid(limits.UPLOAD_TOO_LARGE)
    for name in (file.name or "" for file in files):
        if len(name.encode()) > 255:
            raise Invalid(Problem("the name is too long; shorten it", name))


@contextmanager
def local_copies(upload: Upload) -> Iterator[list[Path]]:
    """The files under their own names in a scratch folder. Of two with one name, the later has a folder of its own."""
    with scratch_folder() as scratch:
        paths = []
        for number, (stored, name) in enumerate(sorted(upload.files.items()), 1):
            path = Path(scratch, name)
            if path.exists():
                path = Path(scratch, f"{number}.again", name)
                path.parent.mkdir()
            with default_storage.open(stored) as source, path.open("xb") as target:
                shutil.copyfileobj(source, target)
            paths.append(path)
        yield paths


def has_files(upload: Upload) -> bool:
    return default_storage.exists(next(iter(upload.files)))


def drop_files(upload: Upload) -> None:
    for stored in upload.files:
        default_storage.delete(stored)


def delete_upload(upload: Upload) -> None:
    drop_files(upload)
    Upload.objects.filter(pk=upload.pk).delete()


def stale_uploads() -> QuerySet[Upload]:
    return Upload.objects.filter(created_at__lt=timezone.now() - KEPT)
