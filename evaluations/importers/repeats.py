"""Finds the cases and outputs that an import brings again after an undo, which are new to nobody who saw them."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from evaluations.corpus.batches import batch_transaction, without_undone_mark
from evaluations.corpus.chunks import chunks
from evaluations.corpus.paged_reads import read_pages
from evaluations.models import Batch, Case, Exposure, Output
from evaluations.models.bulk import update
from evaluations.models.studies import EVERY_CASE


def mark_repeats(batch: Batch) -> None:
    """Give each row of a hidden batch the id that it had in an undone import, if a member saw anything meanwhile.

    A case is the same by its key or by what it says. An output is the same by its case and text, under any tool's name.
    """
    looks = Exposure.objects.filter(
        study=batch.study_id, at__gte=OuterRef("created_at"), at__lte=OuterRef("undone_at"), reviewer__isnull=False
    ).exclude(reviewer__unblinded_through=EVERY_CASE)
    undone = list(Batch.objects.filter(Exists(looks), study=batch.study_id).values_list("pk", flat=True))
    if not undone:
        return
    for model, fingerprints in ((Case, _case_fingerprints), (Output, _output_fingerprints)):
        first: dict[bytes, int] = {}
        for pk, repeats, mark in fingerprints(model._base_manager.filter(batch__in=undone)):
            first.setdefault(mark, repeats or pk)
        own = fingerprints(model._base_manager.filter(batch=batch))
        again = {pk: first[mark] for pk, _, mark in own if mark in first}
        for chunk in chunks(again):
            with batch_transaction(batch):
                update(model, ["repeats"], [(again[pk], pk) for pk in chunk])


def _case_fingerprints(cases: QuerySet[Any]) -> Iterator[tuple[int, int | None, bytes]]:
    for page in read_pages(cases, "repeats", "key", "prompt", "document__text"):
        for pk, repeats, key, prompt, text in page:
            yield pk, repeats, _digest(without_undone_mark(key))
            if prompt or text:
                yield pk, repeats, _digest(prompt, text)


def _output_fingerprints(outputs: QuerySet[Any]) -> Iterator[tuple[int, int | None, bytes]]:
    for page in read_pages(outputs, "repeats", "case", "case__repeats", "text"):
        for pk, repeats, case, first_case, text in page:
            yield pk, repeats, _digest(first_case or case, text)


def _digest(*parts: object) -> bytes:
    return sha256(repr(parts).encode()).digest()
