"""Database triggers that keep `AppendOnly` tables append-only, whatever code runs against them.

A row can go only with its whole study, or with an import or a freeze that never became visible.
"""

from typing import Any

from django.apps import apps
from django.db import connection, transaction

POSTGRESQL_GUARD = """
CREATE OR REPLACE FUNCTION {table}_guard() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND ({removable}) THEN RETURN OLD; END IF;
    RAISE integrity_constraint_violation USING MESSAGE = '{table} is append-only';
END $$;
CREATE OR REPLACE TRIGGER {table}_{event} BEFORE {event} ON {table} FOR EACH ROW EXECUTE FUNCTION {table}_guard()"""

SQLITE_GUARD = """
CREATE TRIGGER IF NOT EXISTS {table}_{event} BEFORE {event} ON {table} WHEN '{event}' = 'update' OR NOT ({removable})
BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"""

EVENTS = ("update", "delete")


def _guarded_tables() -> dict[str, str]:
    """Each append-only table that exists, with the condition under which one of its rows may be deleted."""
    existing = connection.introspection.table_names()
    tables = {}
    for model in apps.get_app_config("evaluations").get_models():
        if getattr(model, "append_only", False) and model._meta.db_table in existing:
            removable = "EXISTS (SELECT 1 FROM evaluations_study WHERE id = OLD.study_id AND state = 'deleting')"
            if hasattr(model, "batch"):
                never_visible = "id = OLD.batch_id AND NOT visible AND NOT settled"
                removable += f" OR EXISTS (SELECT 1 FROM evaluations_batch WHERE {never_visible})"
            if condition := getattr(model, "removable_if", ""):
                removable += f" OR {condition}"
            tables[model._meta.db_table] = removable
    return tables


@transaction.atomic
def install(**_: Any) -> None:
    guard = SQLITE_GUARD if connection.vendor == "sqlite" else POSTGRESQL_GUARD
    with connection.cursor() as cursor:
        for table, removable in _guarded_tables().items():
            for event in EVENTS:
                cursor.execute(guard.format(table=table, event=event, removable=removable))


@transaction.atomic
def drop() -> None:
    with connection.cursor() as cursor:
        for table in _guarded_tables():
            for event in EVENTS:
                owner = "" if connection.vendor == "sqlite" else f" ON {table}"
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_{event}{owner}")


def drop_before_migrations(plan: list[Any], **_: Any) -> None:
    if plan:
        drop()
