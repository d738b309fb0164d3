"""Statements compiled once, for the path from a lock to the next case.

Building and compiling a queryset takes Django several times as long as the database takes to answer it, and that
path runs some thirty of them. Everywhere else, use the ORM as usual.
"""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache, cached_property
from inspect import signature
from operator import itemgetter
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL
from django.db.models.query import FlatValuesListIterable, ValuesListIterable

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
        sql, params = compiler.as_sql()
        converters = compiler.get_converters([column[0] for column in compiler.select[: compiler.col_count]])
        return compiler, sql, params, converters, _row_maker(queryset, compiler)

    def __call__(self, *arguments: Any) -> list[Row]:
        compiler, sql, params, converters, make_row = self._compiled
        connection = connections[DEFAULT_DB_ALIAS]
        values = [_adapted(arguments[p.place], connection) if isinstance(p, Parameter) else p for p in params]
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            rows = cursor.fetchall()
        return [make_row(row[: compiler.col_count]) for row in compiler.apply_converters(rows, converters)]

    def first(self, *arguments: Any) -> Row | None:
        return next(iter(self(*arguments)), None)


def _row_maker(queryset: QuerySet[Any, Any], compiler: Any) -> Callable[[list[Any]], Any]:
    kind: Any = queryset._iterable_class
    if kind is ValuesListIterable:
        return tuple
    if kind is FlatValuesListIterable:
        return itemgetter(0)
    return _model_maker(compiler.klass_info, compiler.select)


def _model_maker(selected: dict[str, Any], columns: list[Any]) -> Callable[[list[Any]], Any]:
    """Make a model's rows, with their related ones. It skips the constructor, which sets one field at a time."""
    model, places = selected["model"], selected["select_fields"]
    names, own = [columns[place][0].target.attname for place in places], slice(places[0], places[-1] + 1)
    pk = places[names.index(model._meta.pk.attname)]
    related = [(each, _model_maker(each, columns)) for each in selected.get("related_klass_infos", ())]

    def make(values: list[Any]) -> models.Model | None:
        if values[pk] is None:
            return None
        row = object.__new__(model)
        row._state = ModelState()
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
        vars(row).update(zip(names, values[own], strict=True))
        for link, make_other in related:
            link["local_setter"](row, other := make_other(values))
            if other is not None:
                link["remote_setter"](other, row)
        return row

    return make


def _adapted(value: Any, connection: Any) -> Any:
    if isinstance(value, models.Model):
        return value.pk
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    if connection.vendor == "sqlite" and isinstance(value, UUID | list):
        return value.hex if isinstance(value, UUID) else json.dumps(value)
    return value


def write(row: models.Model, *names: str) -> None:
    """As `row.save(update_fields=names)`."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _update(type(row), names)
    with connection.cursor() as cursor:
        cursor.execute(
            sql, [*(each.get_db_prep_save(getattr(row, each.attname), connection) for each in fields), row.pk]
        )


@cache
def _update(model: Any, names: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields = [model._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", fields


def add(row: models.Model) -> None:
    """As `row.save()` of a new row."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insert(type(row))
    values = [each.get_db_prep_save(getattr(row, each.attname), connection) for each in fields]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            row.pk = cursor.execute(sql, values).lastrowid
        else:
            [row.pk] = cursor.execute(f"{sql} RETURNING id", values).fetchone()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insert(model: Any) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})", fields


def reread(row: models.Model, fresh: models.Model | None = None) -> None:
    """As `row.refresh_from_db()`, or from a copy of the row that was just read."""
    fresh = fresh or by_id(type(row), row.pk)
    vars(row).update({field.attname: getattr(fresh, field.attname) for field in row._meta.concrete_fields})
    row._state.fields_cache.clear()


def by_id(model: type[Row], pk: int) -> Row:
    return _by_id(model)(pk)[0]  # type: ignore[arg-type]


@cache
def _by_id(model: Any) -> Prepared[Any]:
    return Prepared(lambda pk: model._base_manager.filter(pk=pk))
