"""Between rows as the database gives and takes them, and models. What Django decides for each value is decided once."""

import json
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, models
from django.db.models import QuerySet
from django.db.models.base import ModelState
from django.db.models.query import FlatValuesListIterable, ValuesListIterable

# Given a row and the connection.
ValueReader = Callable[[models.Model, Any], list[Any]]

# The type that each kind of field stores as it is.
PLAIN_TYPES = {
    models.IntegerField: int,
    models.FloatField: float,
    models.BooleanField: bool,
    models.CharField: str,
    models.TextField: str,
}
_JSON = json.JSONDecoder()


def value_reader(fields: Sequence[Any]) -> ValueReader:
    """Make a function that gives these fields of a row in the form in which they are stored."""
    kinds = [(field.attname, _plain_type(field), field.get_db_prep_save) for field in fields]

    def read(row: models.Model, connection: Any) -> list[Any]:
        return [
            value if (value := getattr(row, name)) is None or type(value) is plain else prepare(value, connection)
            for name, plain, prepare in kinds
        ]

    return read


def _plain_type(field: Any) -> type | None:
    stored = field.target_field if field.is_relation else field
    return next((plain for kind, plain in PLAIN_TYPES.items() if isinstance(stored, kind)), None)


def row_maker(queryset: QuerySet[Any, Any], compiler: Any) -> Callable[[tuple[Any, ...]], Any]:
    """Make a function that turns one row of this compiled query into what the queryset would give."""
    width = compiler.col_count
    found = compiler.get_converters([column[0] for column in compiler.select[:width]])
    converters = [(at, _converter(steps, column, compiler.connection)) for at, (steps, column) in found.items()]
    plain: dict[Any, Any] = {ValuesListIterable: tuple, FlatValuesListIterable: itemgetter(0)}
    finish = plain.get(queryset._iterable_class) or _model_maker(compiler.klass_info, compiler.select)

    def make(row: tuple[Any, ...]) -> Any:
        values = list(row[:width])
        for place, convert in converters:
            if values[place] is not None:
                values[place] = convert(values[place])
        return finish(values)

    return make


def _converter(steps: list[Any], column: Any, connection: Any) -> Callable[[Any], Any]:
    if isinstance(column.output_field, models.BooleanField):
        return bool
    if isinstance(getattr(column, "target", None), models.JSONField):
        return lambda text: _JSON.raw_decode(text)[0]

    def convert(value: Any) -> Any:
        for step in steps:
            value = step(value, column, connection)
        return value

    return convert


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
