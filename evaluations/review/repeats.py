"""Finds the items of a screen whose answers are repeats.

A version's output is shown beside its rival's, and both are asked about, or the controls would tell them apart.
An answer that the rival's item cannot use is kept at a stage of its own, which no status, score or queue reads.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from evaluations.blinding.layout import Layout
from evaluations.corpus.work_horizons import item_horizons
from evaluations.models import Answer, Assignment, Bar, Exposure, Item, Task
from evaluations.models.statements import Parameter, Prepared
from evaluations.schemes.status import Status
from evaluations.studies.horizons import find_team_horizon, horizon_of, unblinded_horizon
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
    # By item, when each reviewer first answered it or an item that shares its review.
    by_source: dict[int, dict[int, datetime]] = defaultdict(dict)
    answered = {pk: by_source[item.source_id or pk] for pk, item in items.items()}
    for item_id, source_id, reviewer_id, stage, origin, given_in, at in _answers(list(by_source)):
        if given_in == assignment.pk:
            first_stage.setdefault(item_id, stage)
        elif stage == Answer.Stage.BLIND and origin in origins:
            by_source[source_id or item_id].setdefault(reviewer_id, at)
    repeats = {pk for pk, stage in first_stage.items() if stage == Answer.Stage.REPEAT}
    repeats.update(pk for pk in items.keys() - first_stage.keys() if assignment.reviewer_id in answered[pk])
    others = (items.keys() & task.repeat_ids) - first_stage.keys() - repeats
    repeats.update(pk for pk in others if _is_judged(items[pk], items) or len(answered[pk]) >= task.seats)
    return repeats | _find_unusable(assignment, {items[pk]: answered[pk].values() for pk in others - repeats})


def _is_judged(item: Item, on_screen: Mapping[int, Item]) -> bool:
    """Whether it is settled, or takes the answer that another item of this screen is about to get."""
    twins = (pk for pk, each in on_screen.items() if each.source_id == item.source_id)
    is_asked = item.source_id is not None and (item.source_id in on_screen or min(twins) < item.pk)
    return is_asked or item.status not in ("", Status.OPEN)


def _find_unusable(assignment: Assignment, wanting: Mapping[Item, Collection[datetime]]) -> set[int]:
    """Of the rival's items that want an answer, given with the times of those they have, the ones to leave to others.

    Those are the carried ones and those that this reviewer has unblinded on, unless they were left behind: no other
    screen will ask about them, and a version cannot be compared without them. Having seen anything hidden in the
    family, or an answer to the item, always rules a reviewer out.
    """
    if not wanting:
        return set()
    study, reviewer, horizons = assignment.study, assignment.reviewer, item_horizons([item.pk for item in wanting])
    bars = list(map(horizon_of, Bar.objects.filter(reviewer=reviewer, family=assignment.task.family)))
    barred = {pk for pk, own in horizons.items() if any(bar.covers(own) for bar in bars)}
    seen = {pk for pk, own in horizons.items() if unblinded_horizon(reviewer).covers(own)}
    if not (doubtful := seen | {item.pk for item in wanting if item.carried}):
        return barred
    reach = horizon_of(study) if read_standing(study).spared else find_team_horizon(study)
    looks = Exposure.objects.filter(study=study, reviewer=reviewer, kind=Exposure.Kind.UNBLINDED)
    looked_at = looks.aggregate(last=Max("at"))["last"] or timezone.now()
    read = {item.pk for item, times in wanting.items() if item.pk in seen and any(at < looked_at for at in times)}
    return barred | read | {pk for pk in doubtful if not reach.covers(horizons[pk])}


@Prepared
def _answers(source_ids: Parameter) -> QuerySet[Answer, Any]:
    items = Item._base_manager.filter(Q(pk__in=source_ids.each) | Q(source__in=source_ids.each)).values("pk")
    answers = Answer.objects.filter(item__in=items, stage__in=(Answer.Stage.BLIND, Answer.Stage.REPEAT))
    return answers.order_by("pk").values_list("item", "item__source", "reviewer", "stage", "origin", "assignment", "at")
