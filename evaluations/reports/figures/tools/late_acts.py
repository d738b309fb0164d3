"""The acts that were made after unblinding, and the grounds for a verdict without them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from evaluations.models import Act, Item, Ruling, TagCheck
from evaluations.reports.figures.tools.grounds import Grounds, Undone
from evaluations.reports.reading.earlier import case_ids, late_asks, read_earlier, values_before
from evaluations.reports.reading.outputs import read_outputs
from evaluations.reports.sections import Json
from evaluations.reports.wording import count, listed
from evaluations.schemes.decision import Rules
from evaluations.stats.clusters import Mask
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
        rulings = Ruling.objects.filter(study=study, item__in=own) | late_asks(self.grounds.rows)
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
            yield {"kind": kind, "text": text.format(count(len(ats), "item")), "by": by, "at": at}

    def _runs(self, tools: Sequence[int]) -> Iterator[Json]:
        outputs = self.grounds.outputs
        if (extra := _extra_runs(self.grounds) & np.isin(outputs.tool, tools)).any():
            names = listed(outputs.tools[tool] for tool in np.unique(outputs.tool[extra]))
            text = f"Added {count(int(extra.sum()), 'run')} of {names} to cases that had one"
            yield {"kind": "runs", "text": text, "by": None, "at": None}


_WHO = ("after_unblinding", "reviewer__name", "at")


def _extra_runs(grounds: Grounds) -> Mask:
    """The outputs that came in a later round than their tool's first on the case."""
    outputs, timeline = grounds.outputs, grounds.timeline
    rounds = np.array([timeline.rounds([name]) for name in outputs.tools]).reshape(len(outputs.tools), -1)
    first = grounds.first_addition[outputs.tool, outputs.case]
    return rounds[outputs.tool, timeline.output_addition] > rounds[outputs.tool, first]


def _undo(grounds: Grounds, changes: list[LateChange]) -> Grounds:
    before = values_before(changes)
    rows, reference = read_earlier(grounds.rows, grounds.reference, changes)
    outputs = grounds.outputs if rows.items.id is grounds.rows.items.id else read_outputs(rows)
    rules = grounds.rules
    if "" in before[Kind.RULES]:
        rules = Rules.model_validate(earlier) if (earlier := before[Kind.RULES][""]) else None
    # Reading sealed labels would be a look at them.
    hidden = np.isin(
        rows.cases.split, [code for code, name in enumerate(rows.cases.splits) if name in before[Kind.SEAL]]
    )
    hidden |= np.isin(rows.cases.id, list(case_ids(rows, before[Kind.DOCUMENT]).values()))
    again = Grounds(rows, reference, outputs, rules)
    return replace(again, undone=Undone(~np.isin(rows.cases.id, grounds.rows.cases.id), hidden, _extra_runs(again)))
