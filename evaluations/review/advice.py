"""Who has had a lead's reply about a case. What they answer on it from then on is advised."""

from collections.abc import Iterable
from datetime import datetime

from evaluations.models import Advice, Reviewer


def record_advice(reviewer: Reviewer, case_ids: Iterable[int]) -> None:
    """Call it within `study_transaction`."""
    if rows := [Advice(study_id=reviewer.study_id, reviewer=reviewer, case_id=pk) for pk in set(case_ids)]:
        Advice.objects.bulk_create(rows, ignore_conflicts=True)
        reviewer.has_advice = True
        reviewer.save(update_fields=["has_advice"])


def advised_since(reviewer: Reviewer, case_id: int) -> datetime | None:
    """When they first had a reply about this case. It costs no query for someone who has had none at all."""
    if not reviewer.has_advice:
        return None
    return Advice.objects.filter(reviewer=reviewer, case=case_id).values_list("at", flat=True).first()
