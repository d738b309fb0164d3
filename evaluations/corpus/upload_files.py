"""Where uploaded files wait: in the default storage, so that any worker can read them."""

import shutil
from collections.abc import Iterator, Sequence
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
    names = [file.name or "" for file in files]
    if not files:
        raise Invalid("Choose at least one file.")
    if sum(file.size or 0 for file in files) > limits.FILE_BYTES:
        raise Invalid(limits.UPLOAD_TOO_LARGE)
    for name in names:
        if len(name.encode()) > 255:
            raise Invalid(Problem("the name is too long; shorten it", name))
    uid = uuid4()
    stored = {f"incoming/{uid}-{number:04}": name for number, name in enumerate(names)}
    # The row comes first, so that the sweep finds the files if this process dies.
    upload = Upload.objects.create(uid=uid, study=study, sender=sender, files=stored)
    for name, file in zip(stored, files, strict=True):
        default_storage.save(name, file)
    return upload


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
