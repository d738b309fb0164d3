"""Creating, finding and deleting a study."""

import re
from collections.abc import Iterable
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction

from evaluations.access.scope import UNSEEN
from evaluations.errors import Conflict, Invalid, NotFound
from evaluations.jobs.queue import enqueue
from evaluations.models import Batch, Document, Job, Picture, Receipt, Study, Upload, User
from evaluations.models.base import StudyRow
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import Scheme
from evaluations.studies.bulk_delete import delete_in_steps
from evaluations.studies.guidance import record_guidance
from evaluations.studies.page_cache import drop_cached
from evaluations.studies.questions import store_question


@transaction.atomic
def create_study(
    slug: str, title: str, protocol: Protocol, questions: Iterable[Scheme], state: str = Study.State.OPEN
) -> Study:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", slug):
        raise Invalid(f'The slug "{slug}" must be 1 to 80 letters, digits, hyphens or underscores.')
    title = checked_title(title)
    try:
        study = Study.objects.create(
            slug=slug, title=title, state=state, settings=protocol.model_dump(mode="json", exclude_unset=True)
        )
    except IntegrityError:
        raise Conflict(f'There is already a study with the slug "{slug}".') from None
    for scheme in questions:
        store_question(study, scheme)
    # An import may bring earlier versions, and records its own when it appears.
    if state != Study.State.IMPORTING:
        record_guidance(study, None)
    return study


def checked_title(title: object) -> str:
    if not isinstance(title, str) or "\0" in title or not 1 <= len(title.strip()) <= 200:
        raise Invalid("A study's title must have 1 to 200 characters.")
    return title.strip()


def find_study(slug: str) -> Study:
    """Find a study for the operator's commands. Pages and the API go through `access.scope`."""
    if study := Study.objects.exclude(state__in=UNSEEN).filter(slug=slug).first():
        return study
    raise NotFound(f'There is no study with the slug "{slug}".')


def delete_study(study: Study) -> None:
    """Delete a study with all its answers: the only way that an answer ever goes. It can be run again."""
    _withdraw(study)
    originals = Document.everything.filter(study=study).exclude(original="").values_list("original", flat=True)
    waiting = Upload.objects.filter(study=study).values_list("files", flat=True)
    pictures = Picture.everything.filter(study=study).values_list("file", flat=True)
    for name in set(originals).union(pictures, *waiting):
        transaction.on_commit(partial(default_storage.delete, name))
    transaction.on_commit(partial(drop_cached, study.pk))
    tables = [model._base_manager.filter(study=study) for model in _dependants_first()]
    # A batch stays, so that a sweep finds it.
    for rows in tables:
        if rows.model is not Batch:
            delete_in_steps(rows)
    with transaction.atomic():
        for rows in tables:
            rows.delete()
        Study.objects.filter(pk=study.pk).delete()
        User.objects.filter(is_worker=True, memberships=None).delete()


@transaction.atomic
def ask_for_deletion(study: Study) -> None:
    """Hide a study from everyone at once, which frees its slug, and have a job remove its rows."""
    _withdraw(study)
    enqueue(deletion_job, None, str(study.pk))


def deletion_job(job: Job) -> None:
    if study := Study.objects.filter(pk=job.key, state=Study.State.DELETING).first():
        delete_study(study)


@transaction.atomic
def _withdraw(study: Study) -> None:
    """Hide it, and stop its imports and jobs. No slug that a user can choose has a space."""
    Study.objects.filter(pk=study.pk).update(state=Study.State.DELETING, slug=f"deleted {study.pk}")
    Batch.objects.filter(study=study).update(discarding=True)
    Job.objects.filter(study=study).delete()
    Receipt.objects.filter(study=study).delete()


def _dependants_first() -> list[type[StudyRow]]:
    links: dict[type, set[Any]] = {
        model: {field.related_model for field in model._meta.concrete_fields if field.related_model} - {model}
        for model in apps.get_app_config("evaluations").get_models()
    }
    return [model for model in reversed([*TopologicalSorter(links).static_order()]) if issubclass(model, StudyRow)]
