"""Taking a backup from one view of the database, while the site runs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedWriter
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import QuerySet
from django.utils import timezone

from evaluations import __version__
from evaluations.blinding.sealed_looks import count_look, judged_between, sealed_cases
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.formats.versions import BACKUP
from evaluations.models import Study
from evaluations.scratch import scratch_folder
from evaluations.studies import page_cache
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import consistent_view, study_transaction
from reviewapp.backups import tables
from reviewapp.backups.manifest import MANIFEST, SECRET_KEY, Manifest, key_mark

TRIES = 3


class _UploadDeleted(Exception):
    """A file went that the rows in view may still name."""


def take_backup(path: Path) -> Manifest:
    """Write a backup. The file appears whole or not at all, and only its owner can read it."""
    if not path.parent.is_dir():
        raise Invalid(Problem("there is no such folder", str(path.parent)))
    if path.exists() and not _replaceable(path):
        raise Invalid(Problem("this exists and is not a backup, so it was left alone", str(path)))
    with scratch_folder(path.parent) as scratch:
        draft = scratch / "draft"
        draft.touch(mode=0o600)
        _applied_migrations(MigrationLoader(connection))
        # First, so that a restored site's logs hold it too.
        logged = _log_backup(Study.objects.all())
        for _ in range(TRIES):
            with suppress(_UploadDeleted):
                with draft.open("wb") as file:
                    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                        manifest = _write(archive)
                    file.flush()
                    os.fsync(file.fileno())
                _log_backup(Study.objects.filter(created_at__lte=manifest.taken_at).exclude(pk__in=logged))
                draft.replace(path)
                return manifest
    raise Conflict("Uploads kept being deleted while they were copied, so no backup was written. Try again.")


def _applied_migrations(loader: MigrationLoader) -> list[tuple[str, str]]:
    if not loader.applied_migrations.keys() <= loader.disk_migrations.keys():
        raise Invalid("A later version of Blindreview has migrated this database. Take the backup with that one.")
    return sorted(loader.applied_migrations)


def _log_backup(studies: QuerySet[Study]) -> list[int]:
    """Log the backup in each study, and give their ids. It is a new look only at sealed labels that no backup held."""
    for study in studies:
        with suppress(NotFound):  # It is being deleted.
            with study_transaction(study):
                emit(study, None, EventKey.BACKUP_TAKEN)
            if judged := judged_between(sealed_cases(study)):
                count_look(study, None, "Took a backup of the whole site.", same_since=judged[1])
    return [study.pk for study in studies]


def _replaceable(path: Path) -> bool:
    with suppress(BadZipFile, IsADirectoryError), ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return path.is_file() and path.stat().st_size == 0


def _write(archive: ZipFile) -> Manifest:
    # A file is stored before its row and deleted after it, so listing on both sides of the view's start misses none.
    earlier = set(_uploads())
    with consistent_view():
        taken_at, loader = timezone.now(), MigrationLoader(connection)
        applied = _applied_migrations(loader)
        uploads = sorted(earlier.union(_uploads()))
        for name in uploads:
            _copy_upload(name, archive)
        written = {}
        for name, model in tables.models_by_table(loader.project_state(applied)).items():
            with BufferedWriter(archive.open(f"tables/{name}.jsonl", "w", force_zip64=True)) as file:
                written[name] = tables.dump(model, file)
    if settings.SECRET_KEY_FILE:
        archive.writestr(SECRET_KEY, settings.SECRET_KEY)
    manifest = Manifest(
        format=BACKUP,
        version=__version__,
        taken_at=taken_at,
        migrations=applied,
        tables=written,
        uploads=uploads,
        key_mark=key_mark(),
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _uploads(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in folders:
            if f"{folder}{name}/" != page_cache.FOLDER:
                yield from _uploads(f"{folder}{name}/")


def _copy_upload(name: str, archive: ZipFile) -> None:
    try:
        with default_storage.open(name) as source, archive.open(f"uploads/{name}", "w", force_zip64=True) as file:
            shutil.copyfileobj(source, file)
    except FileNotFoundError:
        raise _UploadDeleted from None
