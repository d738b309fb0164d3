"""Many rows at a time as plain values, where the ORM would build and compile an object for each."""

from __future__ import annotations

import json
import secrets
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL
from pydantic_core import to_json

Record = TypeVar("Record", bound=tuple[Any, ...])

# SQLite journals each statement by itself, and takes 32,766 values in one.
MOST_ROWS, _MOST_VALUES = 2_000, 32_000
# Python keeps its last 128 statements with their values, so those whose length varies must be short.
_MOST_ODD_ROWS = 500
CACHE_KILOBYTES = 64_000


def insert(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]], **shared: Any) -> None:
    """Insert rows in order. `shared` holds what is the same in all; other fields take their defaults. Links are ids."""
    if not rows:
        return
    given = dict(zip(columns, zip(*rows, strict=True), strict=True))
    stored: dict[str, Sequence[Any]] = {}
    for field in model._meta.concrete_fields:
        column = connection.ops.quote_name(str(field.column))
        if field.name in given:
            stored[column] = _stored(field, given[field.name])
        elif field.default is uuid.uuid4:
            stored[column] = _random_uuids(len(rows))
        elif not field.primary_key:
            stored[column] = [*_stored(field, [shared.get(field.name, field.get_default())])] * len(rows)
    with transaction.atomic(savepoint=False):
        (_insert_values if connection.vendor == "sqlite" else _copy)(model._meta.db_table, stored)


def _insert_values(table: str, columns: Mapping[str, Sequence[Any]]) -> None:
    """Insert rows that are given as columns.

    Most columns hold one value throughout. Such a value is bound once, not for each row.
    """
    same = {name: values[0] for name, values in columns.items() if values.count(values[0]) == len(values)}
    if len(same) == len(columns):
        same.popitem()  # VALUES needs a column.
    varying = [name for name in columns if name not in same]
    start = f"INSERT INTO {table} ({', '.join([*same, *varying])}) SELECT {'%s, ' * len(same)}* FROM"
    one_row = f"({', '.join(['%s'] * len(varying))})"
    cells = list(chain.from_iterable(zip(*(columns[name] for name in varying), strict=True)))
    width, done = len(varying), 0
    most = min(MOST_ROWS, _MOST_VALUES // width)
    with connection.cursor() as cursor:
        while left := len(cells) // width - done:
            rows = most if left >= most else min(left, _MOST_ODD_ROWS)
            values, done = cells[done * width : (done + rows) * width], done + rows
            cursor.execute(f"{start} (VALUES {', '.join([one_row] * rows)})", [*same.values(), *values])


def _copy(table: str, columns: Mapping[str, Sequence[Any]]) -> None:
    statement = f"COPY {table} ({', '.join(columns)}) FROM STDIN"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.cursor.copy(statement) as copy:
        for row in zip(*columns.values(), strict=True):
            copy.write_row(row)


@contextmanager
def writing_much() -> Iterator[None]:
    """Give SQLite a larger cache for the block, keep its statements' journals in memory, and flush behind it.

    Random ids land all over their indexes, which SQLite's 2 MB of cache would write out and read again. Each statement
    would also copy every page that it touches to a temporary file.
    """
    if connection.vendor != "sqlite":
        yield
        return
    # Neither where temporary data goes nor how commits flush can change within a transaction.
    wanted = {"cache_size": -CACHE_KILOBYTES} | ({} if connection.in_atomic_block else {"temp_store": 2})
    with connection.cursor() as cursor:
        usual = {name: cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in wanted}
    _set_pragmas(wanted)
    try:
        with nullcontext() if connection.in_atomic_block else connection.flushing_behind():  # type: ignore[attr-defined]
            yield
    finally:
        _set_pragmas(usual)


def _set_pragmas(values: Mapping[str, int]) -> None:
    with connection.cursor() as cursor:
        for name, value in values.items():
            cursor.execute(f"PRAGMA {name} = {value}")


def update(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Update rows, each given as numbers or text for `columns`, and then its id."""
    if not rows:
        return
    table, names = model._meta.db_table, list(map(connection.ops.quote_name, columns))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"UPDATE {table} SET {', '.join(f'{name} = %s' for name in names)} WHERE id = %s", rows)
            return
        # One statement: PostgreSQL takes several times as long over one for each row.
        kinds = {field.column: field.db_type(connection) for field in model._meta.concrete_fields}
        arrays = ", ".join(f"%s::{kinds[column]}[]" for column in (*columns, "id"))
        changes = ", ".join(f"{name} = new.{name}" for name in names)
        cursor.execute(
            f"UPDATE {table} SET {changes} FROM unnest({arrays}) new({', '.join(names)}, id) WHERE {table}.id = new.id",
            list(map(list, zip(*rows, strict=True))),
        )


def among(values: Collection[Any], kind: str = "bigint") -> RawSQL:
    """Pack ids for `__in`, or with `kind` "text", keys. They go as one parameter, which SQLite looks up by index."""
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [to_json(list(values)).decode()])
    return RawSQL(f"SELECT unnest(%s::{kind}[])", [list(values)])


def as_records(kind: type[Record], rows: Iterable[tuple[Any, ...]]) -> Iterator[Record]:
    """Name the fields of rows that have all of them. It skips the named tuple's constructor, which is slow."""
    return map(partial(tuple.__new__, kind), rows)


def _stored(field: models.Field[Any, Any], values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, models.JSONField):
        # Most such columns are empty throughout.
        is_empty = values[0] in (None, (), [], {}) and values.count(values[0]) == len(values)
        return [_json(values[0])] * len(values) if is_empty else list(map(_json, values))
    if isinstance(field, models.DateTimeField):
        stored = {value: connection.ops.adapt_datetimefield_value(value) for value in set(values)}
        return [stored[value] for value in values]
    return values


def _json(value: Any) -> str:
    """Write a value as JSON.

    pydantic is several times as quick. SQLite finds an object's key only as Django escapes it, though.
    """
    text = to_json(value).decode()
    return json.dumps(value) if isinstance(value, dict) and not text.isascii() else text


def _random_uuids(count: int) -> list[str]:
    """As `uuid4().hex`, which takes several times as long for each."""
    data = bytearray(secrets.token_bytes(16 * count))
    data[6::16] = bytes(byte & 0x0F | 0x40 for byte in data[6::16])
    data[8::16] = bytes(byte & 0x3F | 0x80 for byte in data[8::16])
    return data.hex(" ", 16).split()
