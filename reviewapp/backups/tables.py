"""A table as JSON Lines, a row to a line. The models are those of the backup's migrations, not of today's code."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import IO, Any

from django.db import connection, models
from django.db.migrations.state import ProjectState
from django.db.models.functions import Cast

from evaluations.corpus.paged_reads import read_pages
from evaluations.formats import limits
from reviewapp.backups.manifest import Table

Model = type[models.Model]


def models_by_table(state: ProjectState) -> dict[str, Model]:
    every = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in every if not model._meta.proxy}


def columns(model: Model) -> list[str]:
    return sorted(str(field.column) for field in model._meta.concrete_fields)


def dump(model: Model, file: IO[bytes]) -> Table:
    fields = _fields(model)
    # JSON goes as its text, which keeps JSON's null apart from SQL's.
    wanted = [Cast(each.name, models.TextField()) if _is_json(each) else each.attname for each in fields]
    encode, count = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode, 0
    for page in read_pages(model._base_manager.all(), *wanted):
        file.writelines(f"{encode(row[1:])}\n".encode() for row in page)
        count += len(page)
    return Table(columns=columns(model), rows=count, last_id=_last_id(model))


def load(model: Model, file: IO[bytes], last_id: int | None) -> int:
    """Fill an empty table, and give the number of rows."""
    readers, quote, count = list(map(_reader, _fields(model))), connection.ops.quote_name, 0
    names, places = ", ".join(map(quote, columns(model))), ", ".join(["%s"] * len(readers))
    with connection.cursor() as cursor:
        while lines := file.readlines(limits.BATCH_BYTES):
            rows = [
                [None if cell is None else read(cell) for read, cell in zip(readers, json.loads(line), strict=True)]
                for line in lines
            ]
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({places})", rows)
            count += len(rows)
    if last_id:
        _set_last_id(model, last_id)
    return count


def _fields(model: Model) -> list[Any]:
    return sorted(model._meta.concrete_fields, key=lambda field: str(field.column))


def _is_json(field: Any) -> bool:
    return isinstance(field, models.JSONField)


def _as_text(value: Any) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _reader(field: Any) -> Callable[[Any], Any]:
    if isinstance(field, models.BinaryField):
        return b64decode
    if isinstance(field, models.JSONField | models.TextField | models.CharField | models.IntegerField):
        return lambda cell: cell
    return lambda cell: field.get_db_prep_value(field.to_python(cell), connection)


def _last_id(model: Model) -> int | None:
    if (key := model._meta.auto_field) is None:
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            place = [model._meta.db_table, key.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)", place)
        return cursor.fetchone()[0] or None


def _set_last_id(model: Model, last_id: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, model._meta.pk.column, last_id])
