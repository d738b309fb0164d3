"""Finds the answers that count, and keeps each item's stored status in step with them and with its rulings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db.models import BooleanField, Exists, Expression, ExpressionWrapper, OuterRef, Q, QuerySet

from evaluations.corpus.carried_items import sources_of
from evaluations.corpus.example_cases import item_is_given_away
from evaluations.models import Answer, Item, Ruling, Study
from evaluations.models.bulk import among, update
from evaluations.models.statements import Parameter, Prepared
from evaluations.schemes.questions import NON_ANSWERS
from evaluations.schemes.status import (
    UNDISTURBED,
    Decision,
    ItemStatus,
    Opinion,
    Reopening,
    Status,
    compute_status,
    is_second_look,
)
from evaluations.studies.overlap import Overlap
from evaluations.studies.questions import questions_by_id
from evaluations.studies.transactions import mark_changed

UNSETTLED = (Status.OPEN, Status.PENDING)
STORED = ("status", "label", "origin", "queue")


def recompute(study: Study, item_ids: Sequence[int]) -> None:
    """Work out and store the statuses of these items, and of all that share their judgments.

    Call it within `study_transaction`, in the transaction that stored the answers or rulings.
    """
    protocol, overlap = study.protocol, Overlap.of(study)
    questions = questions_by_id(study.pk)
    items = _items(list(item_ids))
    sources = {pk: source or pk for pk, source, *_ in items}
    opinions = _opinions(sources, protocol.counted_origins)
    decisions = defaultdict(list)
    for item_id, action, label, origin, at in _rulings(list(sources)):
        decisions[sources[item_id]].append(Decision(action, label, origin, at))

    reopenings = _reopenings(
        {pk: dates for pk, _, *dates in (item[:4] for item in items) if any(dates)}, protocol.counted_origins
    )

    # An example ends the review of every output that repeats its own, however late that came.
    given_away = {item[0] for item in items if item[-len(STORED) - 1]}
    changes = []
    for pk, source, _, _, question_id, retired, unsampled, exclusion, exercise, place, _, *stored in items:
        scheme, given = questions[question_id].scheme, [*opinions[source or pk].values()]
        now = compute_status(
            scheme,
            overlap.answers_wanted(place),
            given,
            decisions[source or pk],
            (source or pk) in given_away,
            reopenings.get(pk, UNDISTURBED),
        )
        if unsampled and now.status in UNSETTLED:
            now = ItemStatus("")
        if source or retired or unsampled or exclusion or exercise:
            now = replace(now, queue="")
        if now != ItemStatus(*stored):
            changes.append((*attrgetter(*STORED)(now), pk))
    update(Item, STORED, changes)
    mark_changed(study)


def _opinions(sources: Mapping[int, int], origins: Sequence[str]) -> dict[int, dict[int, Opinion]]:
    """The answers to these items that count, by each one's source and by reviewer."""
    opinions: dict[int, dict[int, Opinion]] = defaultdict(dict)
    for answered, reviewer_id, stage, label, origin, at, advised in _answers(list(sources)):
        item_id = sources[answered]
        if origin not in origins:
            continue
        if stage == Answer.Stage.BLIND:
            amended = opinions[item_id].get(reviewer_id)
            first_at = amended and (amended.first_at or amended.at)
            opinions[item_id][reviewer_id] = Opinion(label, origin, at, first_at=first_at or None, advised=advised)
        elif blind := opinions[item_id].get(reviewer_id):
            revised = None if label == blind.label else label
            opinions[item_id][reviewer_id] = blind._replace(revised=revised, revised_at=at)
    return opinions


def _reopenings(dates: Mapping[int, Sequence[datetime | None]], origins: Sequence[str]) -> dict[int, Reopening]:
    """Given when each item was objected to and sent back. It makes no query unless one was sent back."""
    sent_back = {pk: at for pk, (_, at) in dates.items() if at}
    revisions: dict[int, dict[int, tuple[str, datetime]]] = defaultdict(dict)
    if sent_back:
        revised = Answer.objects.filter(item__in=among(sent_back), stage=Answer.Stage.REVISED, origin__in=origins)
        for pk, reviewer, label, at, suggestion in revised.order_by("pk").values_list(
            "item", "reviewer", "label", "at", "suggestion"
        ):
            if is_second_look(at, suggestion, sent_back[pk]):
                revisions[pk][reviewer] = label, at
    return {pk: Reopening(objected_at, [*revisions[pk].values()]) for pk, (objected_at, _) in dates.items()}


@Prepared
def _answers(item_ids: Parameter) -> QuerySet[Answer, Any]:
    answers = Answer.objects.filter(item__in=item_ids.each, stage__in=(Answer.Stage.BLIND, Answer.Stage.REVISED))
    # "blind" sorts before "revised".
    return answers.order_by("stage", "pk").values_list("item", "reviewer", "stage", "label", "origin", "at", "advised")


@Prepared
def _rulings(item_ids: Parameter) -> QuerySet[Ruling, Any]:
    rulings = Ruling.objects.filter(item__in=item_ids.each).order_by("pk")
    return rulings.values_list("item", "action", "label", "origin", "at")


@Prepared
def _items(ids: Parameter) -> QuerySet[Item, Any]:
    """These items, and all that share their judgments."""
    of_case = ("case__exclusion", "case__exercise", "case__deal_order")
    columns = ("pk", "source", "objected_at", "sent_back_at", "question", "retired", "unsampled", *of_case)
    sources, carried = (
        Item.everything.filter(**{link: sources_of(ids.each)}).values_list(*columns, item_is_given_away(), *STORED)
        for link in ("pk__in", "source__in")
    )
    return sources.union(carried, all=True)


def is_independent(study: Study) -> Expression:
    """Whether an answer counts towards agreement, if it is its reviewer's latest: a judgment made blind and alone.

    It counts once, on the item that it was given to, however many items carry it over.
    """
    blind = Q(stage=Answer.Stage.BLIND, origin__in=study.protocol.counted_origins, advised=False)
    # Outside the overlap, a second answer comes because someone chose that case.
    blind &= Overlap.of(study).only_shared("item__case__deal_order")
    return ExpressionWrapper(blind & ~Q(label__in=("", *NON_ANSWERS)), BooleanField())


def is_latest_answer() -> Q:
    """A filter for the answers that their reviewers have not followed with another to that item at that stage."""
    later = Answer.with_discarded.filter(
        item=OuterRef("item"), reviewer=OuterRef("reviewer"), stage=OuterRef("stage"), pk__gt=OuterRef("pk")
    )
    return Q(~Exists(later))
