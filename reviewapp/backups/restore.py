"""Restoring a backup, in one transaction.

The empty site's tables are dropped, and made again as the backup's migrations had them. The rows go in, and then
the migrations that have come since are run on them.
"""

import json
import shutil
import zlib
from contextlib import ExitStack
from hashlib import file_digest
from io import BufferedIOBase
from pathlib import Path
from typing import cast
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState

from evaluations import triggers
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.formats.versions import BACKUP, check_format
from evaluations.models import Study, User
from reviewapp.backups import tables
from reviewapp.backups.manifest import MANIFEST, SECRET_KEY, Manifest

# All that `zipfile` and the readers of rows raise for bytes that are not what was written.
DAMAGE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, zlib.error)


def restore_backup(path: Path) -> tuple[Manifest, bool]:
    """Restore a backup. Gives its manifest, and whether the site took its secret key. A failure changes nothing."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            manifest = _checked(archive)
        except DAMAGE:
            raise Invalid(Problem("this is not a Blindreview backup, or it is damaged", str(path))) from None
        if not set(manifest.migrations) <= MigrationLoader(None).disk_migrations.keys():
            cause = f"a later Blindreview ({manifest.version}) made this backup; upgrade before restoring it"
            raise Invalid(Problem(cause, str(path)))
        with ExitStack() as undo:
            # SQLite changes tables within a transaction only if its checks were put off before that began.
            with connection.constraint_checks_disabled(), transaction.atomic():
                _require_empty_site()
                _load_tables(archive, manifest, _remake_tables(manifest))
                call_command("migrate", verbosity=0, skip_checks=True)
                for name in manifest.uploads:
                    _store_upload(archive, name, undo)
            undo.pop_all()
        return manifest, _take_key(archive)


def _checked(archive: ZipFile) -> Manifest:
    """Read the manifest, and check the archive against it.

    Reading each member to its end checks it against its checksum.
    """
    content = json.loads(archive.read(MANIFEST))
    check_format(content["format"], BACKUP, str(archive.filename))
    manifest = Manifest.model_validate(content)
    members = {f"tables/{name}.jsonl" for name in manifest.tables} | {f"uploads/{name}" for name in manifest.uploads}
    if archive.testzip() or not members <= set(archive.namelist()):
        raise BadZipFile
    return manifest


def _require_empty_site() -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {User._meta.db_table}, {Study._meta.db_table} IN EXCLUSIVE MODE")
    if User.objects.exists() or Study.objects.exists():
        raise Conflict(
            "This site already has accounts or studies, so nothing was restored.\n"
            "Restore into a new BLINDREVIEW_DATA folder or an empty database."
        )


def _remake_tables(manifest: Manifest) -> ProjectState:
    triggers.drop()
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names(only_existing=True):
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")
    MigrationRecorder(connection).flush()
    executor = MigrationExecutor(connection)
    every = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return executor.migrate([], [step for step in every if (step[0].app_label, step[0].name) in manifest.migrations])


def _load_tables(archive: ZipFile, manifest: Manifest, state: ProjectState) -> None:
    models, file_name = tables.models_by_table(state), str(archive.filename)
    expected = {name: tables.columns(model) for name, model in models.items()}
    if expected != {name: table.columns for name, table in manifest.tables.items()}:
        raise Invalid(Problem("its tables are not those of the migrations that it names", file_name))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")  # The migrations have left some immediate.
    name = ""
    try:
        for name, table in manifest.tables.items():
            with archive.open(f"tables/{name}.jsonl") as file:
                if tables.load(models[name], file, table.last_id) != table.rows:
                    raise Invalid(Problem("rows are missing or have been added", file_name, field=name))
        name = ""
        connection.check_constraints()
    except (DataError, IntegrityError, TypeError, ValueError) as error:
        cause = f"the database does not take its rows: {str(error).splitlines()[0]}"
        raise Invalid(Problem(cause, file_name, field=name)) from None


def _store_upload(archive: ZipFile, name: str, undo: ExitStack) -> None:
    """Restore one stored file.

    A file that is there already is kept, since a site may move to another database and keep its bucket.
    """
    with archive.open(f"uploads/{name}") as file:
        if not default_storage.exists(name):
            undo.callback(default_storage.delete, name)
            default_storage.save(name, File(file))
            return
        with default_storage.open(name) as present:
            if file_digest(present, "sha256").digest() != file_digest(cast(BufferedIOBase, file), "sha256").digest():
                raise Conflict(f"The storage for uploads holds another file named {name}, so nothing was restored.")


def _take_key(archive: ZipFile) -> bool:
    """Take the backup's secret key, if the site keeps its own in a file.

    With the key, browsers stay signed in, which matters to those who have no password.
    """
    if not settings.SECRET_KEY_FILE or SECRET_KEY not in archive.namelist():
        return False
    with archive.open(SECRET_KEY) as key, settings.SECRET_KEY_FILE.open("r+b") as file:
        shutil.copyfileobj(key, file)
        file.truncate()
    return True
