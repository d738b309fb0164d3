"""Applies changes whose cost grows with the study, in order and in short transactions.

An edit stores what it decided together with a `PendingChange`, which names the work that follows from it. That row
goes only once the work is done, so work that is killed or fails is taken up again, and readers can tell whether they
would see it half applied.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Sum

from evaluations.jobs.keys import function_of, key_of
from evaluations.jobs.queue import enqueue
from evaluations.models import Batch, Job, PendingChange, Study
from evaluations.process_locks import process_lock
from evaluations.studies.transactions import after_study_transaction, mark_changed, study_transaction

# Up to this many items, a change is applied before its request is answered.
MOST_ITEMS_IN_A_REQUEST = 10_000

_locked: ContextVar[int | None] = ContextVar("locked", default=None)


def apply_later(study: Study, work: Callable[..., None], items: int, hold_dealing: bool = False, **params: Any) -> None:
    """Have `work(study, **params)` called after the current transaction, and after all earlier changes.

    It must take short transactions of its own, and be safe to repeat. `items` is about how many it reaches. With
    `hold_dealing`, nobody is dealt a new task until it is done. Params must suit JSON.
    """
    pending, function = _pending(study), key_of(work)
    # Several edits in a row need only the last of their passes over the study.
    pending.filter(function=function, params=params).delete()
    PendingChange.objects.create(study=study, function=function, params=params, items=items, holds_dealing=hold_dealing)
    _note_change(study)
    if not _is_small(study):
        enqueue(catch_up_job, study)
    after_study_transaction(partial(_apply_small_changes, study))


def is_catching_up(study: Study) -> bool:
    return _pending(study).exists()


def is_half_applied(study: Study) -> bool:
    """Whether a change, or an import that has become visible, has yet to reach all of the study."""
    return is_catching_up(study) or Batch.objects.filter(study=study, visible=True, settled=False).exists()


def is_applying_changes() -> bool:
    """Whether the caller is part of the work on a study's changes."""
    return _locked.get() is not None


def catch_up(study: Study) -> None:
    """Apply every pending change now, or wait for whoever is doing so. Call it outside any transaction."""
    if is_catching_up(study):
        with caught_up(study):
            pass


@contextmanager
def caught_up(study: Study) -> Iterator[None]:
    """Catch up, and let nobody else apply a change meanwhile. Enter it outside any transaction.

    Within it, families, splits and the sample stand still. So an edit can read them at length, and hold up no reviewer.
    """
    with _lock(study):
        while change := _pending(study).first():
            _apply(study, change)
        yield


def catch_up_job(job: Job) -> None:
    assert job.study
    catch_up(job.study)


def resume_changes() -> None:
    """Have a job take up the changes whose request was killed or whose job gave up."""
    jobs = Job.objects.filter(study=OuterRef("study"), function=key_of(catch_up_job), finished_at=None)
    left = PendingChange.objects.filter(~Exists(jobs)).values("study")
    for study in Study.objects.filter(pk__in=left).exclude(state=Study.State.DELETING):
        enqueue(catch_up_job, study)


def _pending(study: Study) -> QuerySet[PendingChange]:
    return PendingChange.objects.filter(study=study).order_by("pk")


@contextmanager
def _lock(study: Study, wait: bool = True) -> Iterator[bool]:
    if _locked.get() == study.pk:
        yield True
        return
    with process_lock(f"changes {study.pk}", wait=wait) as got:
        token = _locked.set(study.pk if got else None)
        try:
            yield got
        finally:
            _locked.reset(token)


def _apply_small_changes(study: Study) -> None:
    """Apply the small changes at the head of the line. For the rest a job has been asked for, and is not waited for."""
    if not is_catching_up(study):
        return
    room = MOST_ITEMS_IN_A_REQUEST
    with _lock(study, wait=_is_small(study)) as got:
        while got and (change := _pending(study).first()) and (room := room - change.items) >= 0:
            _apply(study, change)


def _is_small(study: Study) -> bool:
    return _pending(study).aggregate(all=Sum("items", default=0))["all"] <= MOST_ITEMS_IN_A_REQUEST


def _apply(study: Study, change: PendingChange) -> None:
    study.refresh_from_db()
    function_of(change.function)(study, **change.params)
    with study_transaction(study):
        _pending(study).filter(pk=change.pk).delete()
        _note_change(study)


def _note_change(study: Study) -> None:
    study.dealing_held = _pending(study).filter(holds_dealing=True).exists()
    study.save(update_fields=["dealing_held"])
    mark_changed(study)
