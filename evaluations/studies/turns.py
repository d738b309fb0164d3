"""Writers to one study take turns, so that seats, cursors and statuses are never computed from stale rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection, transaction
from django.db.models import QuerySet

from evaluations.errors import NotFound
from evaluations.models import Study
from evaluations.models.statements import Prepared, reread

_afterwards: ContextVar[list[Callable[[], None]]] = ContextVar("afterwards")


@contextmanager
def turn(study: Study) -> Iterator[None]:
    """A transaction that holds the study, with `study` freshly read. Anything else read before it may be stale."""
    with _calling_afterwards(), transaction.atomic():
        held = _hold.first(study)
        if held is None:
            raise NotFound("This study has been deleted.")
        reread(study, held)
        yield


def after_turn(function: Callable[[], None]) -> None:
    """Have a function called once the outermost turn has ended well."""
    _afterwards.get().append(function)


@contextmanager
def _calling_afterwards() -> Iterator[None]:
    if _afterwards.get(None) is not None:
        yield
        return
    functions: list[Callable[[], None]] = []
    token = _afterwards.set(functions)
    try:
        yield
    finally:
        _afterwards.reset(token)
    for function in functions:
        function()


@Prepared
def _hold(study: int) -> QuerySet[Study]:
    # `no_key` leaves imports free to insert rows that point at the study. SQLite has one writer anyway.
    return Study.objects.select_for_update(no_key=True).filter(pk=study).exclude(state=Study.State.DELETING)


def mark_changed(study: Study) -> None:
    """Tell stored figures that they are out of date."""
    with connection.cursor() as cursor:
        cursor.execute("UPDATE evaluations_study SET revision = revision + 1 WHERE id = %s", [study.pk])
    study.revision += 1
