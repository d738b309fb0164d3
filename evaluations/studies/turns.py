"""Writers to one study take turns, so that seats, cursors and statuses are never computed from stale rows."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F

from evaluations.errors import NotFound
from evaluations.models import Study


@contextmanager
def turn(study: Study) -> Iterator[None]:
    """A transaction that holds the study, with `study` freshly read. Anything else read before it may be stale."""
    with transaction.atomic():
        # `no_key` leaves imports free to insert rows that point at the study. SQLite has one writer anyway.
        held = Study.objects.select_for_update(no_key=True).exclude(state=Study.State.DELETING)
        try:
            study.refresh_from_db(from_queryset=held)
        except Study.DoesNotExist:
            raise NotFound("This study has been deleted.") from None
        yield


def mark_changed(study: Study) -> None:
    """Tell stored figures that they are out of date."""
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + 1)
    study.revision += 1
