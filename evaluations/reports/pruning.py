"""Removes the snapshots that pages asked for, once newer ones have replaced them and nothing refers to them."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from evaluations.models import Prunable, Snapshot
from evaluations.studies.transactions import study_transaction

# Of the marked snapshots against one reference. Whoever has just been shown one can still open its rows.
NEWEST_KEPT = 3
KEPT_AFTER_READING = timedelta(hours=1)


def keep_snapshot(snapshot: Snapshot) -> None:
    """Keep it for good."""
    if (mark := Prunable.objects.filter(snapshot=snapshot)).exists():
        with study_transaction(snapshot.study):
            mark.delete()


def note_reading(snapshot: Snapshot) -> None:
    """Keep it a while longer, since its reader may follow its links."""
    if (mark := Prunable.objects.filter(snapshot=snapshot)).exists():
        mark.update(read_at=timezone.now())


def prune_before(newest: Snapshot) -> None:
    """Remove what this one replaces. The study's highest number is never among them, so none is used twice."""
    study = newest.study
    marks = Prunable.objects.filter(study=study, snapshot__reference=newest.reference, snapshot__lte=newest)
    spare = marks.filter(Q(read_at=None) | Q(read_at__lt=timezone.now() - KEPT_AFTER_READING))
    if not newest.has_judgments:
        # Sealing a split asks whether any report has shown its results.
        spare = spare.filter(has_judgments=False)
    for pk in list(marks.order_by("-snapshot").values_list("snapshot", flat=True)[NEWEST_KEPT:]):
        with study_transaction(study):
            if spare.filter(snapshot=pk).exists():
                # In this order, since the mark is what lets the trigger pass.
                Snapshot.objects.filter(pk=pk).delete()
                Prunable.objects.filter(snapshot=pk).delete()
