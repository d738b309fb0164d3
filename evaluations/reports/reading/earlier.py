"""A study's rows and reference as they would be without some acts."""

from collections import defaultdict
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import QuerySet

from evaluations.corpus.bulk import among
from evaluations.models import Act, Case, Question, Ruling
from evaluations.reports.reading.columns import Codes, integers, positions, read_columns
from evaluations.reports.reading.reference import REVIEW, Reference, read_reference
from evaluations.reports.reading.rows import Rows, read_rows
from evaluations.reports.reading.settling import read_rulings, settle_again, without_answers
from evaluations.reports.sections import Json
from evaluations.stats.clusters import Ints
from evaluations.studies.acts import LateChange

Kind = Act.Kind


def read_earlier(rows: Rows, reference: Reference, changes: list[LateChange]) -> tuple[Rows, Reference]:
    """Without these changes, and without the rulings made after unblinding. Call it within `consistent_view`."""
    before = values_before(changes)
    rows, reference = _read_again(rows, reference, before)
    return _without_late_reviews(_with_families(rows, before[Kind.FAMILY]), reference, changes)


def values_before(changes: list[LateChange]) -> dict[str, dict[str, Any]]:
    """By kind of act and subject."""
    before: dict[str, dict[str, Any]] = defaultdict(dict)
    for change in changes:
        before[change.kind][change.subject] = change.before
    return before


def late_asks(rows: Rows) -> QuerySet[Ruling]:
    return Ruling.objects.filter(study=rows.study, action=Ruling.Action.ASK, after_unblinding=True)


def _read_again(rows: Rows, reference: Reference, before: dict[str, dict[str, Any]]) -> tuple[Rows, Reference]:
    source = reference.source
    if not any(before[kind] for kind in (Kind.EXCLUSION, Kind.EXERCISE, Kind.SEAL, Kind.QUESTION, Kind.PROTOCOL)):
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
    earlier = read_rows(study, left_out, _questions(rows, before[Kind.QUESTION]), counted)
    return read_reference(earlier, study.protocol.reference if source == rows.study.protocol.reference else source)


def _questions(rows: Rows, before: dict[str, Json | None]) -> list[Question]:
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


def _without_late_reviews(rows: Rows, reference: Reference, changes: list[LateChange]) -> tuple[Rows, Reference]:
    """Without late rulings, and without the answers that came only because someone asked for more."""
    wanted, late = rows.study.protocol.reviewers, Ruling.objects.filter(study=rows.study, after_unblinding=True)
    touched = [_items(rows, read_columns(late, item=integers)[0])]
    for change in changes:
        if (change.kind, change.subject) == (Kind.PROTOCOL, "reviewers") and change.after > change.before:
            rows = without_answers(rows, change.at, keep=wanted)[0]
        if change.kind in (Kind.PROTOCOL, Kind.QUESTION) and reference.source == REVIEW:
            touched.append(np.arange(len(rows.items)))
    if asks := list(late_asks(rows).order_by("at").values_list("at", "item__case")):
        rows, thinned = without_answers(rows, asks[0][0], _to_keep(rows, {case: wanted for _, case in asks}))
        touched.append(thinned)
    if had := values_before(changes)[Kind.SECOND_REVIEW]:
        kept = {pk: max(had[key], wanted) for key, pk in case_ids(rows, had).items()}
        rows, thinned = without_answers(rows, None, _to_keep(rows, kept))
        touched.append(thinned)
    if not reference.from_answers:
        return rows, reference
    rulings = read_rulings(rows, blind_only=True)
    return rows, settle_again(rows, reference, np.unique(np.concatenate(touched)), rulings, wanted)


def _to_keep(rows: Rows, reviewers: dict[int, int]) -> Ints:
    """For each case, how many of an item's reviewers to keep: as given by its id, or else all."""
    return integers([reviewers.get(pk, len(rows.reviewers)) for pk in rows.cases.id.tolist()])


def _items(rows: Rows, ids: Ints) -> Ints:
    at = positions(rows.items.id, ids)
    return at[at >= 0]


def case_ids(rows: Rows, by_key: dict[str, Any]) -> dict[str, int]:
    cases = Case.with_exercises.filter(study=rows.study, key__in=among(by_key, "text"))
    return dict(cases.values_list("key", "pk"))
