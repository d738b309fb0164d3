"""Keeps each item's stored status in step with its answers and rulings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

from evaluations.corpus.bulk import among
from evaluations.models import Answer, Item, Ruling, Study
from evaluations.schemes.status import Decision, Opinion, Standing, Status, standing
from evaluations.studies.questions import questions_by_id
from evaluations.studies.turns import mark_changed

UNSETTLED = (Status.OPEN, Status.PENDING)


def refresh(study: Study, item_ids: Sequence[int]) -> None:
    """Call it within the study's turn, in the transaction that stored the answers or rulings."""
    protocol = study.protocol
    questions = questions_by_id(study.pk)
    opinions = _opinions(item_ids, protocol.counted_origins)
    decisions = defaultdict(list)
    rulings = Ruling.objects.filter(item__in=among(item_ids)).order_by("pk")
    for item_id, action, label, origin, at in rulings.values_list("item", "action", "label", "origin", "at"):
        decisions[item_id].append(Decision(action, label, origin, at))

    changes: dict[Standing, list[int]] = defaultdict(list)
    items = Item.everything.filter(pk__in=among(item_ids))
    for pk, question_id, retired, unsampled, exclusion, exercise, *stored in items.values_list(
        "pk",
        "question",
        "retired",
        "unsampled",
        "case__exclusion",
        "case__exercise",
        "status",
        "label",
        "origin",
        "queue",
    ):
        now = standing(questions[question_id].scheme, protocol.reviewers, [*opinions[pk].values()], decisions[pk])
        if unsampled and now.status in UNSETTLED:
            now = Standing("")
        if retired or unsampled or exclusion or exercise:
            now = replace(now, queue="")
        if now != Standing(*stored):
            changes[now].append(pk)
    for now, pks in changes.items():
        Item.everything.filter(pk__in=among(pks)).update(**asdict(now))
    mark_changed(study)


def _opinions(item_ids: Sequence[int], origins: Sequence[str]) -> dict[int, dict[int, Opinion]]:
    """By item and reviewer."""
    answers = Answer.objects.filter(
        item__in=among(item_ids), origin__in=origins, stage__in=(Answer.Stage.BLIND, Answer.Stage.REVISED)
    )
    opinions: dict[int, dict[int, Opinion]] = defaultdict(dict)
    # "blind" sorts before "revised".
    rows = answers.order_by("stage", "pk").values_list("item", "reviewer", "stage", "label", "origin", "at")
    for item_id, reviewer_id, stage, label, origin, at in rows:
        if stage == Answer.Stage.BLIND:
            opinions[item_id][reviewer_id] = Opinion(label, origin, at)
        elif blind := opinions[item_id].get(reviewer_id):
            revised = None if label == blind.label else label
            opinions[item_id][reviewer_id] = blind._replace(revised=revised, revised_at=at)
    return opinions
