"""Lets a study take one import at a time, and clears up after one that died.

Whoever holds the study's lock knows that any unfinished batch was left by a dead import.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from evaluations.corpus import batches, upload_files
from evaluations.errors import Conflict
from evaluations.importers.follow_up import follow_up_import
from evaluations.jobs.queue import enqueue
from evaluations.models import Batch, Job, Study
from evaluations.process_locks import process_lock
from evaluations.scratch import sweep_scratch

PATIENCE_SECONDS = 600
# Called again and again while another import runs. It may raise, which ends the wait.
OnWait = Callable[[], object]


@contextmanager
def import_lock(slug: str, on_wait: OnWait = lambda: None) -> Iterator[None]:
    """Wait for an import into this study that is running, clear up after one that died, and keep others waiting."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with _lock(slug) as got:
            if got:
                _recover(slug)
                yield
                return
        on_wait()
        time.sleep(0.5)
    raise Conflict(batches.BUSY)


def wait_until_settled(study: Study, on_wait: OnWait = lambda: None) -> None:
    """Wait until a visible import has reached the statuses. One whose rows are still hidden is not waited for."""
    if batches.is_settling(study):
        with import_lock(study.slug, on_wait):
            pass


def wait_for_new_study(slug: str) -> None:
    """Wait until a study that an import is still creating, or died creating, is whole or gone."""
    if Study.objects.filter(slug=slug, state=Study.State.IMPORTING).exists():
        with import_lock(slug):
            pass


def sweep_imports() -> None:
    """Have a job finish or remove the imports that were killed and the uploads that were left, if there are any."""
    sweep_scratch()
    if upload_files.stale_uploads().exists() or any(map(_is_free, _unfinished())):
        enqueue(clear_up_job, None)


def clear_up_job(job: Job) -> None:
    for upload in upload_files.stale_uploads():
        upload_files.delete_upload(upload)
    for slug in _unfinished():
        with _lock(slug) as got:
            if got:
                _recover(slug)


def _lock(slug: str) -> AbstractContextManager[bool]:
    return process_lock(f"import {slug}", wait=False)


def _is_free(slug: str) -> bool:
    with _lock(slug) as got:
        return got


def _unfinished() -> set[str]:
    return set(Batch.objects.filter(settled=False).values_list("study__slug", flat=True))


def _recover(slug: str) -> None:
    for batch in Batch.objects.filter(study__slug=slug, settled=False).order_by("pk"):
        if not batch.visible:
            batches.discard_batch(batch)
        elif not batch.discarding:  # Or else its whole study is being deleted.
            follow_up_import(batch)
