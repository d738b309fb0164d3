"""In a study with a sample, which items are asked of reviewers, and whether that skews their labels."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from evaluations.corpus.item_status import UNSETTLED, recompute
from evaluations.models import Item, Placement, Sample, Study
from evaluations.schemes.status import Status


def chosen_placements(study: Study) -> QuerySet[Placement]:
    """The outputs that were drawn or picked."""
    return Placement.objects.filter(Q(drawn=True) | ~Q(picked=""), study=study)


def skewing_sample(study: Study) -> Sample | None:
    """The sample in force, or a dropped one until the outputs that it passed over have been reviewed."""
    sample = Sample.everything.filter(study=study).first()
    if sample is None or sample.dropped_at_version is None:
        return sample
    passed_over = Placement.objects.filter(study=study, cohort__gt=0, drawn=False).values("output")
    items = Item.objects.filter(study=study, output__in=passed_over, retired=False, case__exclusion="")
    # A later version of the question is asked afresh of every output.
    asked = items.filter(question__key=sample.question, question__version=sample.dropped_at_version)
    return sample if asked.filter(Q(status=Status.OPEN) | Q(unsampled=True)).exists() else None


def is_skewed_by_sample(study: Study) -> bool:
    """True if the reviewed outputs are no fair share of all outputs, so that only weighted figures hold."""
    return skewing_sample(study) is not None


def follow_sample(study: Study, case_ids: Sequence[int]) -> None:
    """Ask only about these cases' chosen outputs, and about the cases that have one.

    Call it within `study_transaction`.
    """
    if not Sample.objects.filter(study=study).exists():
        return
    case_of = dict(chosen_placements(study).filter(output__case__in=case_ids).values_list("output", "output__case"))
    cases = set(case_of.values())
    flips: dict[bool, list[int]] = {True: [], False: []}
    items = Item.objects.filter(case__in=case_ids, retired=False)
    for pk, case, unsampled, *outputs in items.values_list("pk", "case", "unsampled", "output", "other"):
        wanted = case in cases and all(output in case_of for output in outputs if output)
        if wanted == unsampled:
            flips[wanted].append(pk)
    mark_unsampled(Item.everything.filter(pk__in=flips[False]))
    mark_sampled(study, flips[True])


def mark_unsampled(items: QuerySet[Item]) -> None:
    items.filter(status__in=UNSETTLED).update(status="")
    items.update(unsampled=True, queue="")


def mark_sampled(study: Study, item_ids: Sequence[int]) -> None:
    if item_ids:
        Item.everything.filter(pk__in=item_ids).update(unsampled=False)
        recompute(study, item_ids)
