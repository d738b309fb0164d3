"""Bringing the database up to date, when several processes may start at once."""

from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from evaluations import __version__
from evaluations.errors import Conflict
from evaluations.process_locks import process_lock


def prepare_database() -> None:
    with process_lock("migration", wait=True):
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:  # Such as a file that is not a database.
            raise OperationalError(error) from None
        _refuse_later_version(executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def _refuse_later_version(loader: MigrationLoader) -> None:
    """Refuse a database that a later release has migrated.

    This code would write rows that the later tables give another meaning.
    """
    unknown = loader.applied_migrations.keys() - loader.disk_migrations.keys()
    if any(app == "evaluations" for app, _ in unknown):
        raise Conflict(
            f"A later version of Blindreview has migrated this database, and this is {__version__}.\n"
            "Upgrade, or restore a backup from before into an empty site."
        )
