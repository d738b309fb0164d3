"""The acts that were made after unblinding, and the grounds for a verdict without them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import QuerySet

from evaluations.corpus.bulk import among
from evaluations.models import Act, Case, Item, Question, Ruling, TagCheck
from evaluations.reports.figures.tools.grounds import Grounds, Undone
from evaluations.reports.reading.columns import Codes, integers, positions, read_columns
from evaluations.reports.reading.outputs import Outputs, read_outputs
from evaluations.reports.reading.reference import REVIEW, Reference, read_reference
from evaluations.reports.reading.rows import Rows, read_rows
from evaluations.reports.reading.settling import read_rulings, settle_again, without_answers
from evaluations.reports.sections import Json
from evaluations.reports.wording import count, listed
from evaluations.schemes.decision import Rules
from evaluations.stats.clusters import Ints, Mask
from evaluations.studies.acts import LateChange, describe, grouped, late_changes

Kind = Act.Kind
RULINGS = {
    Ruling.Action.RULE: ("ruling", "Ruled on {}"),
    Ruling.Action.KEEP: ("ruling", "Kept {} pending"),
    Ruling.Action.ASK: ("second_review", "Asked another reviewer about {}"),
}


@dataclass(frozen=True)
class LateActs:
    """An act is late for a tool whose results its author had seen."""

    grounds: Grounds
    _undone: dict[tuple[tuple[str, str], ...], Grounds] = field(default_factory=dict, init=False)

    def without(self, tools: Sequence[int]) -> tuple[Grounds, list[Json]] | None:
        """The grounds without what is late for any of these tools, and those acts in words. None if nothing is."""
        study, outputs = self.grounds.rows.study, self.grounds.outputs
        changes = late_changes(study, [outputs.tools[tool] for tool in tools])
        changes = [each for each in changes if each.kind != Kind.SEAL or each.subject in self.grounds.rows.left_out]
        acts = [*map(describe, grouped(changes)), *self._judgments(tools), *self._runs(tools)]
        if not acts:
            return None
        key = tuple((each.kind, each.subject) for each in changes)
        if key not in self._undone:
            self._undone[key] = _undo(self.grounds, changes)
        return self._undone[key], acts

    def _judgments(self, tools: Sequence[int]) -> Iterator[Json]:
        """Rulings and checks of tags that no blind lead has made again since. A second review covers a whole case."""
        study, names = self.grounds.rows.study, [self.grounds.outputs.tools[tool] for tool in tools]
        own = Item.with_exercises.filter(study=study, output__tool__in=names)
        rulings = Ruling.objects.filter(study=study, item__in=own) | _late_asks(self.grounds.rows)
        said = [
            ((item, action == Ruling.Action.ASK), late, *RULINGS[action], *rest)
            for item, action, late, *rest in rulings.order_by("pk").values_list("item", "action", *_WHO)
        ]
        checks = TagCheck.objects.filter(study=study, item__in=own).order_by("pk")
        said += [
            ((item, tag), late, "tag_check", f"{'Confirmed' if confirmed else 'Dismissed'} a tag on {{}}", *rest)
            for item, tag, confirmed, late, *rest in checks.values_list("item", "tag", "confirmed", *_WHO)
        ]
        times: dict[tuple[str, str, str], list[datetime]] = defaultdict(list)
        for _, late, kind, text, by, at in {each[0]: each for each in said}.values():
            if late:
                times[kind, text, by].append(at)
        for (kind, text, by), ats in times.items():
            at = max(ats).isoformat(timespec="seconds")
            yield {"kind": kind, "text": text.format(count(len(ats), "item")), "by": by, "at": at}

    def _runs(self, tools: Sequence[int]) -> Iterator[Json]:
        outputs = self.grounds.outputs
        if (extra := _extra_runs(self.grounds) & np.isin(outputs.tool, tools)).any():
            names = listed(outputs.tools[tool] for tool in np.unique(outputs.tool[extra]))
            text = f"Added {count(int(extra.sum()), 'run')} of {names} to cases that had one"
            yield {"kind": "runs", "text": text, "by": None, "at": None}


_WHO = ("after_unblinding", "reviewer__name", "at")


def _late_asks(rows: Rows) -> QuerySet[Ruling]:
    return Ruling.objects.filter(study=rows.study, action=Ruling.Action.ASK, after_unblinding=True)


def _extra_runs(grounds: Grounds) -> Mask:
    """The outputs that came in a later round than their tool's first on the case."""
    outputs, timeline = grounds.outputs, grounds.timeline
    rounds = np.array([timeline.rounds([name]) for name in outputs.tools]).reshape(len(outputs.tools), -1)
    first = grounds.first_addition[outputs.tool, outputs.case]
    return rounds[outputs.tool, timeline.output_addition] > rounds[outputs.tool, first]


def _undo(grounds: Grounds, changes: list[LateChange]) -> Grounds:
    before: dict[str, dict[str, Any]] = defaultdict(dict)
    for change in changes:
        before[change.kind][change.subject] = change.before
    rows, reference, outputs = _read_again(grounds, before)
    rows = _with_families(rows, before[Kind.FAMILY])
    rows, reference = _without_late_reviews(rows, reference, changes)
    rules = grounds.rules
    if "" in before[Kind.RULES]:
        rules = Rules.model_validate(earlier) if (earlier := before[Kind.RULES][""]) else None
    # Reading sealed labels would be a look at them.
    hidden = np.isin(
        rows.cases.split, [code for code, name in enumerate(rows.cases.splits) if name in before[Kind.SEAL]]
    )
    hidden |= np.isin(rows.cases.id, list(_case_ids(rows, before[Kind.DOCUMENT]).values()))
    again = Grounds(rows, reference, outputs, rules)
    return replace(again, undone=Undone(~np.isin(rows.cases.id, grounds.rows.cases.id), hidden, _extra_runs(again)))


def _read_again(grounds: Grounds, before: dict[str, dict[str, Any]]) -> tuple[Rows, Reference, Outputs]:
    rows, source = grounds.rows, grounds.reference.source
    if not any(before[kind] for kind in (Kind.EXCLUSION, Kind.EXERCISE, Kind.SEAL, Kind.QUESTION, Kind.PROTOCOL)):
        return rows, grounds.reference, grounds.outputs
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
    earlier, reference = read_reference(
        earlier, study.protocol.reference if source == rows.study.protocol.reference else source
    )
    return earlier, reference, read_outputs(earlier)


def _questions(rows: Rows, before: dict[str, Json | None]) -> list[Question]:
    questions = [question for question in rows.questions if question.key not in before]
    for key, was in before.items():
        if was and (question := Question.objects.filter(study=rows.study, key=key, version=was["version"]).first()):
            question.definition = was["definition"]
            questions.append(question)
    return questions


def _with_families(rows: Rows, before: dict[str, str]) -> Rows:
    ids, names, family = _case_ids(rows, before), Codes(rows.cases.families), rows.cases.family.copy()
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
    if asks := list(_late_asks(rows).order_by("at").values_list("at", "item__case")):
        cases = np.isin(rows.cases.id, [case for _, case in asks])
        rows, thinned = without_answers(rows, asks[0][0], cases, keep=wanted)
        touched.append(thinned)
    if not reference.from_answers:
        return rows, reference
    rulings = read_rulings(rows, blind_only=True)
    return rows, settle_again(rows, reference, np.unique(np.concatenate(touched)), rulings, wanted)


def _items(rows: Rows, ids: Ints) -> Ints:
    at = positions(rows.items.id, ids)
    return at[at >= 0]


def _case_ids(rows: Rows, by_key: dict[str, Any]) -> dict[str, int]:
    cases = Case.with_exercises.filter(study=rows.study, key__in=among(by_key, "text"))
    return dict(cases.values_list("key", "pk"))
