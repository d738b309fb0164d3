"""Finds the items of a screen whose answers are repeats.

A version's output is shown beside its rival's, and both are asked about, or the controls would tell them apart.
An answer that the rival's item cannot use is kept at a stage of its own, which no status, score or queue reads.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from evaluations.blinding.layout import Layout
from evaluations.corpus.work_horizons import item_horizons
from evaluations.models import Answer, Bar, Item, Reviewer, Task
from evaluations.models.statements import Parameter, Prepared
from evaluations.schemes.status import Status
from evaluations.studies.horizons import horizon_of, unblinded_horizon
from evaluations.studies.stopping import read_standing
from evaluations.studies.tool_versions import has_versions


def find_repeats(layout: Layout) -> set[int]:
    """The ids of the items that need no answer, have this reviewer's, or are no longer blind to them.

    A later change follows the assignment's first answer. Call it within `study_transaction`. It makes no query in a
    study without versions.
    """
    assignment, task = layout.assignment, layout.task
    if task.purpose in Task.SECOND_REVIEWS:
        return set(task.repeat_ids)
    if task.purpose != Task.Purpose.REVIEW or not has_versions(assignment.study):
        return set()
    items = {item.pk: item for group in layout.items.values() for item in group if item.output_id and not item.other_id}
    origins, first_stage = assignment.study.protocol.counted_origins, dict[int, str]()
    answered: dict[int, set[int]] = defaultdict(set)
    for item_id, reviewer_id, stage, origin, given_in in _answers(list(items)):
        if given_in == assignment.pk:
            first_stage.setdefault(item_id, stage)
        elif stage == Answer.Stage.BLIND and origin in origins:
            answered[item_id].add(reviewer_id)
    repeats = {pk for pk, stage in first_stage.items() if stage == Answer.Stage.REPEAT}
    repeats.update(pk for pk in items.keys() - first_stage.keys() if assignment.reviewer_id in answered[pk])
    others = (items.keys() & task.repeat_ids) - first_stage.keys() - repeats
    repeats.update(pk for pk in others if _is_judged(items[pk]) or len(answered[pk]) >= task.seats)
    # Unblinding showed no result of what stopping left unjudged, and a version cannot be compared without it.
    unjudged = {pk for pk in others if not answered[pk]} if read_standing(assignment.study).spared else set()
    return repeats | _find_seen(assignment.reviewer, task.family, others - repeats, unjudged)


def _is_judged(item: Item) -> bool:
    return bool(item.carried) or item.status not in ("", Status.OPEN)


def _find_seen(reviewer: Reviewer, family: str, item_ids: Collection[int], unjudged: Collection[int]) -> set[int]:
    """Those that existed when the reviewer saw something hidden in this family or, unless `unjudged`, unblinded."""
    if not item_ids:
        return set()
    bars = list(map(horizon_of, Bar.objects.filter(reviewer=reviewer, family=family)))
    reaches = [unblinded_horizon(reviewer), *bars]
    return {
        pk
        for pk, own in item_horizons(item_ids).items()
        if any(reach.covers(own) for reach in (bars if pk in unjudged else reaches))
    }


@Prepared
def _answers(item_ids: Parameter) -> QuerySet[Answer, Any]:
    answers = Answer.objects.filter(item__in=item_ids.each, stage__in=(Answer.Stage.BLIND, Answer.Stage.REPEAT))
    return answers.order_by("pk").values_list("item", "reviewer", "stage", "origin", "assignment")
