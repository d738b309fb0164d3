"""Reads a study as it would be under other circumstances: at a closing, or without acts made after unblinding."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from evaluations.models import Act, Answer, Case, Item, Question, Ruling
from evaluations.models.bulk import among
from evaluations.reports.reading.columns import Codes, integers, places_in, positions, read_columns
from evaluations.reports.reading.reference import REVIEW, Reference, read_reference
from evaluations.reports.reading.rows import STAGES, Rows, read_rows
from evaluations.stats.clusters import Ints
from evaluations.stats.codes import NONE
from evaluations.studies.acts import LateChange
from evaluations.studies.overlap import Overlap
from evaluations.studies.tool_sight import AFTER_UNBLINDING

Kind = Act.Kind


def read_earlier(
    rows: Rows, reference: Reference, changes: list[LateChange], late: Q = AFTER_UNBLINDING
) -> tuple[Rows, Reference]:
    """Read the rows without these changes and the `late` rulings, in `consistent_view`."""
    before = values_before(changes)
    rows, reference = _read_again(rows, reference, before)
    return _without_late_reviews(_with_families(rows, before[Kind.FAMILY]), reference, changes, late)


def values_before(changes: list[LateChange]) -> dict[str, dict[str, Any]]:
    """Give each subject's value before these changes, by kind of act."""
    before: dict[str, dict[str, Any]] = defaultdict(dict)
    for change in changes:
        before[change.kind][change.subject] = change.before
    return before


def late_asks(rows: Rows, late: Q) -> QuerySet[Ruling]:
    return Ruling.objects.filter(late, study=rows.study, action=Ruling.Action.ASK)


def _read_again(rows: Rows, reference: Reference, before: dict[str, dict[str, Any]]) -> tuple[Rows, Reference]:
    source = reference.source
    if not any(
        before[kind] for kind in (Kind.EXCLUSION, Kind.EXERCISE, Kind.SEAL, Kind.QUESTION, Kind.PROTOCOL, Kind.DISCARD)
    ):
        return rows, reference
    study = copy(rows.study)
    study.settings = study.settings | before[Kind.PROTOCOL]
    excluded, aside = before[Kind.EXCLUSION], before[Kind.EXERCISE]
    cases = Case.with_exercises.filter(study=study, key__in=among({*excluded, *aside}, "text"))
    counted = {
        pk: not (excluded.get(key, exclusion) or aside.get(key, exercise))
        for pk, key, exclusion, exercise in cases.values_list("pk", "key", "exclusion", "exercise")
    }
    left_out = [name for name in rows.left_out if name not in before[Kind.SEAL]]
    discarded = {
        each.pk: before[Kind.DISCARD][each.name] for each in rows.reviewers if each.name in before[Kind.DISCARD]
    }
    earlier = read_rows(study, left_out, _questions(rows, before[Kind.QUESTION]), counted, discarded)
    return read_reference(earlier, study.protocol.reference if source == rows.study.protocol.reference else source)


def _questions(rows: Rows, before: dict[str, Any]) -> list[Question]:
    questions = [question for question in rows.questions if question.key not in before]
    for key, was in before.items():
        if was and (question := Question.objects.filter(study=rows.study, key=key, version=was["version"]).first()):
            question.definition = was["definition"]
            questions.append(question)
    return questions


def _with_families(rows: Rows, before: dict[str, str]) -> Rows:
    ids, names, family = case_ids(rows, before), Codes(rows.cases.families), rows.cases.family.copy()
    at = positions(rows.cases.id, integers(list(ids.values())))
    family[at[at >= 0]] = names([before[key] for key in ids])[at >= 0]
    cases = replace(rows.cases, family=family, families=names.names)
    return replace(rows, cases=cases, items=replace(rows.items, family=family[rows.items.case]))


def _without_late_reviews(
    rows: Rows, reference: Reference, changes: list[LateChange], late: Q
) -> tuple[Rows, Reference]:
    """Leave out late rulings, and the answers that came only because someone asked for more."""
    wanted = Overlap.of(rows.study).answers_wanted(rows.cases.order)
    ruled = Ruling.objects.filter(late, study=rows.study)
    touched = [_items(rows, read_columns(ruled, item=integers)[0])]
    for change in changes:
        if change.kind == Kind.PROTOCOL and change.subject in ("reviewers", "overlap") and change.after > change.before:
            rows = without_answers(rows, change.at, keep=wanted)[0]
        if change.kind == Kind.DISCARD:
            theirs = Answer.with_discarded.filter(study=rows.study, reviewer__name=change.subject)
            case = np.unique(read_columns(theirs, item__case=integers)[0])
            if change.after:
                rows = without_answers(rows, change.at, _to_keep(rows, dict.fromkeys(case.tolist(), 0), wanted))[0]
            touched.append(np.flatnonzero(np.isin(rows.cases.id[rows.items.case], case)))
        if change.kind in (Kind.PROTOCOL, Kind.QUESTION) and reference.source == REVIEW:
            touched.append(np.arange(len(rows.items)))
    if asks := list(late_asks(rows, late).order_by("at").values_list("at", "item__case")):
        rows, thinned = without_answers(rows, asks[0][0], _to_keep(rows, {case: 0 for _, case in asks}, wanted))
        touched.append(thinned)
    if had := values_before(changes)[Kind.SECOND_REVIEW]:
        kept = {pk: had[key] for key, pk in case_ids(rows, had).items()}
        rows, thinned = without_answers(rows, None, _to_keep(rows, kept, wanted))
        touched.append(thinned)
    for since, sent_back in _sent_back(rows, changes).items():
        at = _items(rows, integers(sent_back))
        rows, late = without_answers(rows, since, only=at)[0], late | Q(item__in=among(sent_back), at__gt=since)
        touched.append(at)
    if not reference.from_answers:
        return rows, reference
    rulings = read_rulings(rows, without=late)
    return rows, settle_again(rows, reference, np.unique(np.concatenate(touched)), rulings, rows.wanted)


def _sent_back(rows: Rows, changes: list[LateChange]) -> dict[datetime, list[int]]:
    """The ids of the items that these changes sent back, by when. Later rulings on them follow from that choice."""
    since = values_before(changes)[Kind.SENT_BACK]
    items = Item.with_exercises.filter(case__in=among(case_ids(rows, since).values()), retired=False)
    found = defaultdict(list)
    for pk, key, *times in (
        items.values_list("pk", "case__key", "sent_back_at", "source__sent_back_at") if since else ()
    ):
        moment = datetime.fromisoformat(since[key])
        if any(at and at >= moment for at in times):
            found[moment].append(pk)
    return found


def _to_keep(rows: Rows, reviewers: dict[int, int], wanted: Ints) -> Ints:
    """For each case, how many of an item's reviewers to keep: as given by its id or else all, and at least `wanted`."""
    return np.maximum([reviewers.get(pk, len(rows.reviewers)) for pk in rows.cases.id.tolist()], wanted)


def _items(rows: Rows, ids: Ints) -> Ints:
    at = rows.items.find_sources(ids)
    return at[at >= 0]


def case_ids(rows: Rows, by_key: dict[str, Any]) -> dict[str, int]:
    cases = Case.with_exercises.filter(study=rows.study, key__in=among(by_key, "text"))
    return dict(cases.values_list("key", "pk"))


def read_rulings(rows: Rows, *, without: Q | None) -> dict[int, int]:
    """By item, the label of the ruling that stands, or NONE where it keeps the item pending."""
    rulings = Ruling.objects.filter(study=rows.study).exclude(action=Ruling.Action.ASK).order_by("pk")
    rulings = rulings.exclude(without) if without else rulings
    item, label = read_columns(rulings, item=integers, label=rows.labels)
    at = rows.items.find_sources(item)
    return dict(zip(at[at >= 0].tolist(), label[at >= 0].tolist(), strict=True))


def settle_again(
    rows: Rows, reference: Reference, items: Ints, rulings: Mapping[int, int], wanted: Ints | int
) -> Reference:
    """The reference with these items settled from the rows' blind answers and these rulings."""
    label, pending = reference.label.copy(), reference.pending.copy()
    answers = np.bincount(rows.blind.item, minlength=len(rows.items))
    enough, source = answers >= wanted, rows.items.source
    for item in np.unique(source[items]).tolist():
        if not rows.questions[rows.items.question[item]].scheme.adjudicated:
            continue
        agreed = rulings[item] if item in rulings else rows.consensus(item, rows.blind)
        pending[item] = agreed == NONE and (item in rulings or answers[item] > 0)
        label[item] = agreed if item in rulings or enough[item] else NONE
    return replace(reference, label=label[source], pending=pending[source])


def without_answers(
    rows: Rows, since: datetime | None, keep: Ints | int = 0, only: Ints | None = None
) -> tuple[Rows, Ints]:
    """The rows without the reviewers who first answered an item after that time, and the items that lose one.

    It spares each item's first `keep` reviewers, a number that can differ from case to case, and any item
    that is not among `only`.
    """
    answers = Answer.objects.as_if(rows.were_discarded).filter(study=rows.study, stage=Answer.Stage.BLIND)
    answers = answers.filter(origin__in=rows.study.protocol.counted_origins).order_by("pk")
    answers = answers.annotate(late=ExpressionWrapper(Q(at__gt=since) if since else Q(pk__gt=0), BooleanField()))
    item, reviewer, late = read_columns(answers, item=integers, reviewer=places_in(rows.reviewers), late=integers)
    item, width = rows.items.find_sources(item), len(rows.reviewers)
    first = np.unique((item * width + reviewer)[item >= 0], return_index=True)[1]
    first = np.flatnonzero(item >= 0)[first]
    first = first[np.lexsort((first, item[first]))]
    rank = np.arange(len(first)) - np.searchsorted(item[first], item[first])
    spared = np.broadcast_to(keep, len(rows.cases.id))[rows.items.case[item[first]]]
    gone = first[(late[first] > 0) & (rank >= spared)]
    gone = gone if only is None else gone[np.isin(item[gone], only)]
    every = rows.answers
    dropped = np.isin(every.item * width + every.reviewer, item[gone] * width + reviewer[gone])
    dropped &= every.stage == STAGES.index(Answer.Stage.BLIND)
    return replace(rows, answers=every.where(~dropped)), np.unique(item[gone])
