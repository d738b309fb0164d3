"""Items' labels as they would be under other circumstances: at a closing, or without acts made after unblinding."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, Q

from evaluations.models import Answer, Ruling
from evaluations.reports.reading.columns import integers, places_in, positions, read_columns
from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import STAGES, Rows
from evaluations.stats.clusters import Ints
from evaluations.stats.codes import NONE


def read_rulings(rows: Rows, *, blind_only: bool) -> dict[int, int]:
    """By item, the label of the ruling that stands, or NONE where it keeps the item pending."""
    rulings = Ruling.objects.filter(study=rows.study).exclude(action=Ruling.Action.ASK).order_by("pk")
    rulings = rulings.filter(after_unblinding=False) if blind_only else rulings
    item, label = read_columns(rulings, item=integers, label=rows.labels)
    at = positions(rows.items.id, item)
    return dict(zip(at[at >= 0].tolist(), label[at >= 0].tolist(), strict=True))


def settle_again(rows: Rows, reference: Reference, items: Ints, rulings: Mapping[int, int], wanted: int) -> Reference:
    """The reference with these items settled from the rows' blind answers and these rulings."""
    label, pending = reference.label.copy(), reference.pending.copy()
    answers = np.bincount(rows.blind.item, minlength=len(rows.items))
    for item in items.tolist():
        if not rows.questions[rows.items.question[item]].scheme.adjudicated:
            continue
        agreed = rulings[item] if item in rulings else rows.consensus(item, rows.blind)
        pending[item] = agreed == NONE and (item in rulings or answers[item] > 0)
        label[item] = agreed if item in rulings or answers[item] >= wanted else NONE
    return replace(reference, label=label, pending=pending)


def without_answers(rows: Rows, since: datetime | None, keep: Ints | int = 0) -> tuple[Rows, Ints]:
    """The rows without the reviewers who first answered an item after that time, and the items that lose one.

    It spares each item's first `keep` reviewers, a number that can differ from case to case.
    """
    answers = Answer.objects.filter(study=rows.study, stage=Answer.Stage.BLIND)
    answers = answers.filter(origin__in=rows.study.protocol.counted_origins).order_by("pk")
    answers = answers.annotate(late=ExpressionWrapper(Q(at__gt=since) if since else Q(pk__gt=0), BooleanField()))
    item, reviewer, late = read_columns(answers, item=integers, reviewer=places_in(rows.reviewers), late=integers)
    item, width = positions(rows.items.id, item), len(rows.reviewers)
    first = np.unique((item * width + reviewer)[item >= 0], return_index=True)[1]
    first = np.flatnonzero(item >= 0)[first]
    first = first[np.lexsort((first, item[first]))]
    rank = np.arange(len(first)) - np.searchsorted(item[first], item[first])
    spared = np.broadcast_to(keep, len(rows.cases.id))[rows.items.case[item[first]]]
    gone = first[(late[first] > 0) & (rank >= spared)]
    every = rows.answers
    dropped = np.isin(every.item * width + every.reviewer, item[gone] * width + reviewer[gone])
    dropped &= every.stage == STAGES.index(Answer.Stage.BLIND)
    return replace(rows, answers=every.where(~dropped)), np.unique(item[gone])
