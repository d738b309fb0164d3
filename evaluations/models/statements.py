"""Statements compiled once, for the path from a lock to the next case.

Building and compiling a queryset takes Django several times as long as the database takes to answer it, and that
path runs some thirty of them. Everywhere else, use the ORM as usual.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, cached_property
from inspect import signature
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet
from django.db.models.expressions import RawSQL
from pydantic_core import to_json

from evaluations.models.conversions import ValueReader, row_maker, value_reader

Row = TypeVar("Row")


class Parameter(Expression):
    """Stands for an argument while a query is compiled. It can be compared with a column, and nothing else."""

    def __init__(self, place: int) -> None:
        super().__init__(output_field=models.Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]

    @property
    def pk(self) -> "Parameter":
        return self

    @property
    def each(self) -> RawSQL:
        """For `__in`, when the argument is a list of ids."""
        if connections[DEFAULT_DB_ALIAS].vendor == "sqlite":
            return RawSQL("SELECT value FROM json_each(%s)", [self])
        return RawSQL("SELECT unnest(%s::bigint[])", [self])


class Prepared(Generic[Row]):
    """Decorates a function that returns a queryset. A call then gives its rows, as a list.

    The function runs once, on `Parameter`s, so it must not branch on its arguments or read any attribute but `pk`.
    The arguments may be rows (for their ids), numbers, texts, UUIDs, times and lists of ids.
    The queryset may use `select_related` or `values_list`, but no annotations.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Row]]) -> None:
        self.build = build

    @cached_property
    def _compiled(self) -> Any:
        queryset = self.build(*map(Parameter, range(len(signature(self.build).parameters))))
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return *_with_constants(*compiler.as_sql()), row_maker(queryset, compiler)

    def __call__(self, *arguments: Any) -> list[Row]:
        sql, params, make_row = self._compiled
        connection = connections[DEFAULT_DB_ALIAS]
        values = [_adapted(arguments[p.place], connection) if isinstance(p, Parameter) else p for p in params]
        cursor = _execute(connection, sql, values)
        with connection.wrap_database_errors:
            return list(map(make_row, cursor.fetchall()))

    def first(self, *arguments: Any) -> Row | None:
        return next(iter(self(*arguments)), None)


def _with_constants(sql: str, params: Sequence[Any]) -> tuple[str, list[Any]]:
    """Write a query's own plain numbers and words into its text, and give the parameters that are left.

    SQLite plans a statement anew at each call if a bound value decides whether a partial index applies.
    """
    start, *pieces = sql.split("%s")
    left = []
    for param, piece in zip(params, pieces, strict=True):
        if type(param) is int and param >= 0:
            start += f"{param}{piece}"
        elif isinstance(param, str) and re.fullmatch("[a-z_]*", param):
            start += f"'{param}'{piece}"
        else:
            start += f"%s{piece}"
            left.append(param)
    return start, left


def execute(sql: str, values: Sequence[Any]) -> None:
    """As `execute` on a cursor, for a statement that gives no rows."""
    _execute(connections[DEFAULT_DB_ALIAS], sql, values)


def _execute(connection: Any, sql: str, values: Sequence[Any]) -> Any:
    """Run a statement, and give its cursor: the driver's own, unless something watches queries through Django's."""
    is_bare = connection.connection and not (connection.execute_wrappers or connection.queries_logged)
    connection.validate_no_broken_transaction()
    with connection.wrap_database_errors:
        cursor = connection.create_cursor() if is_bare else connection.cursor()
        cursor.execute(sql, values)
    return cursor


def _adapted(value: Any, connection: Any) -> Any:
    if isinstance(value, (int, str)):
        return value
    if isinstance(value, models.Model):
        return value.pk
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    if connection.vendor == "sqlite" and isinstance(value, UUID | list):
        return value.hex if isinstance(value, UUID) else to_json(value).decode()
    return value


def write(row: models.Model, *names: str) -> None:
    """As `row.save(update_fields=names)`."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, read_values = _update(type(row), names)
    _execute(connection, sql, [*read_values(row, connection), row.pk])


@cache
def _update(model: Any, names: tuple[str, ...]) -> tuple[str, ValueReader]:
    fields = [model._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", value_reader(fields)


def add(row: models.Model) -> None:
    """As `row.save()` of a new row."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, read_values = _insert(type(row))
    values = read_values(row, connection)
    if connection.vendor == "sqlite":
        row.pk = _execute(connection, sql, values).lastrowid
    else:
        [row.pk] = _execute(connection, f"{sql} RETURNING id", values).fetchone()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insert(model: Any) -> tuple[str, ValueReader]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({places})", value_reader(fields)


def reread(row: models.Model, fresh: models.Model | None = None) -> None:
    """As `row.refresh_from_db()`, or from a copy of the row that was just read."""
    fresh = fresh or by_id(type(row), row.pk)
    vars(row).update(vars(fresh), _state=row._state)
    row._state.fields_cache.clear()


def by_id(model: type[Row], pk: int) -> Row:
    return _by_id(model)(pk)[0]  # type: ignore[arg-type]


@cache
def _by_id(model: Any) -> Prepared[Any]:
    return Prepared(lambda pk: model._base_manager.filter(pk=pk))
