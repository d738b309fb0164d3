"""Finishing a trial, which fixes the cases and questions that its figures rest on."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.models import Item, Trial, TrialItem, TrialSeat
from evaluations.models.bulk import among


def has_every_answer(trial: Trial) -> bool:
    """Whether every seat that could still be filled is done."""
    return not _askable(trial).filter(replaced="").exclude(state=TrialSeat.State.DONE).exists()


def finish_trial(trial: Trial, at: datetime) -> None:
    """Record what is excluded, retired or sealed by now, so that nothing done later adds to it or takes from it.

    Only the first call counts. Call it within `study_transaction`.
    """
    if Trial.everything.filter(pk=trial.pk, finished_at=None).exists():
        seats, items = TrialSeat.everything.filter(trial=trial), TrialItem.everything.filter(trial=trial)
        splits = seats.values_list("case__split", flat=True).distinct()
        sealed = among(list(filter(trial.study.protocol.is_sealed, splits)), "text")
        seats.filter(~Q(pk__in=_askable(trial).values("pk")) | Q(case__split__in=sealed)).update(withdrawn=True)
        keys = items.values_list("item__question__key", flat=True).distinct()
        trial.withdrawn_questions = sorted({*keys} - {*keys.filter(item__retired=False)})
        trial.finished_at = at
        trial.save(update_fields=["withdrawn_questions", "finished_at"])


def _askable(trial: Trial) -> QuerySet[TrialSeat]:
    in_trial = TrialItem.everything.filter(trial=trial, item=OuterRef("pk"))
    asked = Item.everything.filter(Exists(in_trial), case=OuterRef("case"), retired=False)
    return TrialSeat.everything.filter(Exists(asked), trial=trial, case__exclusion="")
