"""Marks the imported labels that could steer a verdict whose results their importer has seen."""

from django.db.models import Count, Q

from evaluations.models import Act, Answer, Batch, Reviewer
from evaluations.studies.acts import tools_seen_by
from evaluations.studies.overlap import Overlap


def record_second_reviews(batch: Batch, importer: Reviewer | None) -> None:
    """Record an act for the second reviews that an import brings.

    Answers beyond those that the study asks for are a second review of items that the importer chose.
    """
    study = batch.study
    if not (seen := tools_seen_by(study, importer)):
        return
    counted = Answer.everything.filter(stage=Answer.Stage.BLIND, origin__in=study.protocol.counted_origins)
    answers = counted.filter(item__in=counted.filter(batch=batch).values("item"), item__output__tool__in=seen)
    reviewers = answers.values_list("item", "item__case__key", "item__case__deal_order").annotate(
        before=Count("reviewer", distinct=True, filter=Q(batch=None) | ~Q(batch=batch)),
        after=Count("reviewer", distinct=True),
    )
    changes: dict[str, tuple[int, int]] = {}
    overlap = Overlap.of(study)
    for _, case, place, before, after in reviewers.filter(after__gt=1, before__gt=0):
        if after > overlap.answers_wanted(place):
            changes[case] = min(changes.get(case, (before, after)), (before, after))
    if changes:
        values = {"kind": Act.Kind.SECOND_REVIEW, "changes": changes, "reviewer": importer, "seen": seen}
        Act.objects.create(study=study, batch=batch, **values)
