"""Reads the acts that were made after unblinding, and the gradebook as it would be without them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from evaluations.models import Act, Item, Ruling, TagCheck
from evaluations.reports.reading.earlier import case_ids, late_asks, read_earlier, values_before
from evaluations.reports.reading.outputs import read_outputs
from evaluations.reports.sections.tools.gradebook import Gradebook, extra_runs, read_gradebook
from evaluations.reports.wording import count, listed
from evaluations.schemes.decision import Rules
from evaluations.studies.acts import LateAct, LateChange, describe, group_changes, late_changes

Kind = Act.Kind
RULINGS = {
    Ruling.Action.RULE: ("ruling", "Ruled on {}"),
    Ruling.Action.KEEP: ("ruling", "Kept {} pending"),
    Ruling.Action.ASK: ("second_review", "Asked another reviewer about {}"),
}


_WHO = ("after_unblinding", "reviewer__name", "at")


@dataclass(frozen=True)
class WithoutLateActs:
    gradebook: Gradebook
    acts: list[LateAct]


@dataclass(frozen=True)
class LateActReader:
    """Finds what is late for some tools. An act is late for a tool whose results its author had seen."""

    gradebook: Gradebook
    _read: dict[tuple[tuple[str, str], ...], Gradebook] = field(default_factory=dict, init=False)

    def read(self, tools: Sequence[int]) -> WithoutLateActs | None:
        """Read the gradebook without what is late for any of these tools, and those acts. None if nothing is."""
        study, outputs = self.gradebook.rows.study, self.gradebook.outputs
        changes = late_changes(study, [outputs.tools[tool] for tool in tools])
        changes = [each for each in changes if each.kind != Kind.SEAL or each.subject in self.gradebook.rows.left_out]
        acts = [*map(describe, group_changes(changes)), *self._judgments(tools), *self._runs(tools)]
        if not acts:
            return None
        key = tuple((each.kind, each.subject) for each in changes)
        if key not in self._read:
            self._read[key] = _read_without(self.gradebook, changes)
        return WithoutLateActs(self._read[key], acts)

    def _judgments(self, tools: Sequence[int]) -> Iterator[LateAct]:
        """Rulings and checks of tags that no blind lead has made again since. A second review covers a whole case."""
        study, names = self.gradebook.rows.study, [self.gradebook.outputs.tools[tool] for tool in tools]
        own = Item.with_exercises.filter(study=study, output__tool__in=names)
        rulings = Ruling.objects.filter(study=study, item__in=own) | late_asks(self.gradebook.rows)
        last: dict[tuple[int, object], tuple[bool, tuple[str, str, str], datetime]] = {}
        for item, action, late, by, at in rulings.order_by("pk").values_list("item", "action", *_WHO):
            last[item, action == Ruling.Action.ASK] = late, (*RULINGS[action], by), at
        checks = TagCheck.objects.filter(study=study, item__in=own).order_by("pk")
        for item, tag, confirmed, late, by, at in checks.values_list("item", "tag", "confirmed", *_WHO):
            last[item, tag] = late, ("tag_check", f"{'Confirmed' if confirmed else 'Dismissed'} a tag on {{}}", by), at
        times: dict[tuple[str, str, str], list[datetime]] = defaultdict(list)
        for late, act, at in last.values():
            if late:
                times[act].append(at)
        for (kind, text, by), ats in times.items():
            at = max(ats).isoformat(timespec="seconds")
            yield LateAct(kind=kind, text=text.format(count(len(ats), "answer")), by=by, at=at)

    def _runs(self, tools: Sequence[int]) -> Iterator[LateAct]:
        outputs = self.gradebook.outputs
        if (
            extra := extra_runs(self.gradebook.rows, outputs, self.gradebook.timeline) & np.isin(outputs.tool, tools)
        ).any():
            names = listed(outputs.tools[tool] for tool in np.unique(outputs.tool[extra]))
            text = f"Added {count(int(extra.sum()), 'run')} of {names} to cases that had one"
            yield LateAct(kind="runs", text=text, by=None, at=None)


def _read_without(gradebook: Gradebook, changes: list[LateChange]) -> Gradebook:
    before = values_before(changes)
    rows, reference = read_earlier(gradebook.rows, gradebook.reference, changes)
    outputs = gradebook.outputs if rows.items.id is gradebook.rows.items.id else read_outputs(rows)
    rules = gradebook.rules
    if "" in before[Kind.RULES]:
        rules = Rules.model_validate(earlier) if (earlier := before[Kind.RULES][""]) else None
    # Reading sealed labels would be a look at them.
    hidden = np.isin(
        rows.cases.split, [code for code, name in enumerate(rows.cases.splits) if name in before[Kind.SEAL]]
    )
    hidden |= np.isin(rows.cases.id, list(case_ids(rows, before[Kind.DOCUMENT] | before[Kind.CORRECTION]).values()))
    # What an undone import would have shown cannot be read any more.
    hidden |= bool(before[Kind.UNDO])
    return read_gradebook(rows, reference, outputs, rules, ~np.isin(rows.cases.id, gradebook.rows.cases.id), hidden)
