"""Deletes many rows in short transactions, since SQLite has one writer for all studies."""

from operator import itemgetter
from typing import Any

from django.db.models import BinaryField, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Length

from evaluations.formats.sizes import batches_by_size

MOST_ROWS = 1_000


def delete_in_steps(rows: QuerySet[Any]) -> None:
    """Delete these rows in short transactions.

    A step holds fewer rows where they are long, because freeing a row costs what its bytes do.
    """
    texts = [field.name for field in rows.model._meta.concrete_fields if isinstance(field, TextField | BinaryField)]
    size = sum((Coalesce(Length(name), 0) for name in texts), start=Value(0))
    while page := list(rows.order_by().values_list("pk", size)[:MOST_ROWS]):
        for step in batches_by_size(page, MOST_ROWS, itemgetter(1)):
            rows.model._base_manager.filter(pk__in=[pk for pk, _ in step]).delete()
