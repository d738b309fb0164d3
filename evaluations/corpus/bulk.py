"""Many rows at a time as plain values, where the ORM would build and compile an object for each."""

from __future__ import annotations

import json
import uuid
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from typing import Any

from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL


def insert(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]], **shared: Any) -> None:
    """Insert rows in order. `shared` holds what is the same in all; other fields take their defaults. Links are ids."""
    if not rows:
        return
    given = dict(zip(columns, zip(*rows, strict=True), strict=True))
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    values: list[Iterable[Any]] = []
    for field in fields:
        if field.name in given:
            values.append(_stored(field, given[field.name]))
        elif field.default is uuid.uuid4:
            values.append([uuid.uuid4().hex for _ in rows])
        else:
            [value] = _stored(field, [shared.get(field.name, field.get_default())])
            values.append(repeat(value, len(rows)))
    target = f"{model._meta.db_table} ({', '.join(connection.ops.quote_name(str(each.column)) for each in fields)})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", list(zip(*values, strict=True))
            )
        else:
            with cursor.cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in zip(*values, strict=True):
                    copy.write_row(row)


def update(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row holds numbers or text for `columns`, and then its id."""
    if rows:
        changes = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in columns)
        with connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", rows)


def among(values: Collection[Any], kind: str = "bigint") -> RawSQL:
    """For `__in`: ids, or with `kind` "text", keys. They go as one parameter, which SQLite always looks up by index."""
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(values))])
    return RawSQL(f"SELECT unnest(%s::{kind}[])", [list(values)])


def _stored(field: models.Field[Any, Any], values: Sequence[Any]) -> Iterable[Any]:
    if isinstance(field, models.JSONField):
        return ["{}" if value == {} else "[]" if value == [] else json.dumps(value) for value in values]
    if isinstance(field, models.DateTimeField):
        stored = {value: connection.ops.adapt_datetimefield_value(value) for value in set(values)}
        return [stored[value] for value in values]
    return values
