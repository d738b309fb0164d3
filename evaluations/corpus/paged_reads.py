"""Reading a table a page at a time, where a page is bounded in rows and in bytes."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add, itemgetter
from typing import Any

from django.db.models import BigIntegerField, BinaryField, JSONField, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, Length

from evaluations.formats.sizes import batches_by_size

PAGE = 2_000


def read_pages(rows: QuerySet[Any], *columns: Any, size: int = PAGE) -> Iterator[list[tuple[Any, ...]]]:
    """The id and these columns of every row, in the order of the ids. No cursor is open while a page is used.

    The database is asked for the rows' lengths first, so that no page is fetched that would be too large.
    """
    rows = rows.order_by("pk")
    rest, length = rows, _length(rows, columns)
    while lengths := list(rest.values_list("pk", length)[:size]):
        for batch in batches_by_size(lengths, size, itemgetter(1)):
            if page := list(rows.filter(pk__range=(batch[0][0], batch[-1][0])).values_list("pk", *columns)):
                yield page
        if len(lengths) < size:
            return
        rest = rows.filter(pk__gt=lengths[-1][0])


def _length(rows: QuerySet[Any], columns: Sequence[Any]) -> Any:
    """The length of the columns that can be long: expressions, the row's own texts, and a linked row's `text`."""
    fields = {field.name: field for field in rows.model._meta.concrete_fields}
    long = [
        Cast(column, TextField()) if isinstance(fields.get(column), JSONField) else column
        for column in columns
        if not isinstance(column, str)
        or column.endswith("__text")
        or isinstance(fields.get(column), TextField | JSONField | BinaryField)
    ]
    return reduce(add, (Coalesce(Length(each), 0) for each in long), Value(0, BigIntegerField()))
