"""Counts what discarding has left out, for reports and data sheets."""

from typing import NamedTuple

from evaluations.corpus.item_status import is_latest_answer
from evaluations.models import Answer, Reviewer, Study


class Discarded(NamedTuple):
    reviewers: int = 0
    # The blind answers that would count otherwise.
    answers: int = 0


def count_discarded(study: Study) -> Discarded:
    reviewers = list(Reviewer.objects.filter(study=study).exclude(discarded_at=None).values_list("pk", flat=True))
    if not reviewers:
        return Discarded()
    answers = Answer.with_discarded.filter(is_latest_answer(), reviewer__in=reviewers, stage=Answer.Stage.BLIND)
    counted = answers.filter(item__retired=False, item__case__exercise="", item__case__exclusion="").exclude(label="")
    return Discarded(len(reviewers), counted.count())
