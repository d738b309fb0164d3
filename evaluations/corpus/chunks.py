"""Cuts long lists of ids into pieces, to bound a query's size and a transaction's length."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.models import Reviewer
from evaluations.models.statements import Prepared
from evaluations.studies.backlog import is_applying_changes

T = TypeVar("T")
RECENTLY = timedelta(minutes=5)


def chunks(values: Iterable[T], size: int = 1_000) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def steps(values: Iterable[T], items_in: Callable[[T], int] | None = None) -> Iterator[list[T]]:
    """Chunks for one write transaction each. A value is one item unless `items_in` says that it stands for more."""
    remaining = iter(values)
    while chunk := list(islice(remaining, step_size()) if items_in is None else _take(remaining, items_in)):
        yield chunk


def _take(values: Iterator[T], items_in: Callable[[T], int]) -> Iterator[T]:
    room = step_size()
    for value in values:
        yield value
        if (room := room - max(items_in(value), 1)) <= 0:
            return


def step_size() -> int:
    """The number of items for one write transaction.

    Large steps are quickest, but a reviewer's lock may have to wait for one. So they shrink while people review.

    Those of a change keep to a middle size, because that study's own reviewers may be waiting for its end.
    """
    if is_applying_changes():
        return 1_000
    return 100 if _locked_since(timezone.now() - RECENTLY) else 10_000


@Prepared
def _locked_since(moment: datetime) -> QuerySet[Reviewer, int]:
    return Reviewer.objects.filter(last_locked_at__gt=moment).values_list("pk", flat=True)[:1]
