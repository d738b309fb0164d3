"""Who has had a lead's reply about a case. What they answer on it from then on is advised."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import QuerySet

from evaluations.models import Advice, Message, Reviewer
from evaluations.models.statements import Prepared


def record_advice(reviewer: Reviewer, case_ids: Iterable[int]) -> None:
    """Call it within `study_transaction`."""
    if rows := [Advice(study_id=reviewer.study_id, reviewer=reviewer, case_id=pk) for pk in set(case_ids)]:
        Advice.objects.bulk_create(rows, ignore_conflicts=True)
        reviewer.has_advice = True
        reviewer.save(update_fields=["has_advice"])


def advised_since(reviewer: Reviewer, case_id: int) -> datetime | None:
    """When they first had a reply about this case, as their own or in the guidance.

    It costs no query for someone who has had none, while the guidance is as it began.
    """
    moments: list[datetime | None] = []
    if reviewer.has_advice:
        moments += Advice.objects.filter(reviewer=reviewer, case=case_id).values_list("at", flat=True)
    if reviewer.study.guidance_version > 1:
        moments += _replies_to_everyone(case_id)
    return min(filter(None, moments), default=None)


@Prepared
def _replies_to_everyone(case: int) -> QuerySet[Message, datetime | None]:
    return Message.objects.filter(case=case, guidance_version__isnull=False).values_list("replied_at", flat=True)
