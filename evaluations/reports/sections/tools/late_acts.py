"""Reads the acts that were made after unblinding, and the gradebook as it would be without them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
from django.db.models import BigIntegerField, Q
from django.db.models.functions import Coalesce

from evaluations.models import Act, Item, Ruling, TagCheck
from evaluations.reports.reading.earlier import case_ids, late_asks, read_earlier, values_before
from evaluations.reports.reading.outputs import read_outputs
from evaluations.reports.sections.tools.gradebook import Gradebook, extra_runs, read_gradebook
from evaluations.reports.wording import count, listed
from evaluations.schemes.decision import Rules
from evaluations.studies.acts import LateAct, LateChange, describe, group_changes, late_changes
from evaluations.studies.tool_sight import ToolSight, differ_only_in_baseline, read_tool_sight

Kind = Act.Kind
RULINGS = {
    Ruling.Action.RULE: ("ruling", "Ruled on {}"),
    Ruling.Action.KEEP: ("ruling", "Kept {} pending"),
    Ruling.Action.ASK: ("second_review", "Asked another reviewer about {}"),
}


_WHO = ("pk", "reviewer__name", "at")


@dataclass(frozen=True)
class WithoutLateActs:
    gradebook: Gradebook
    acts: list[LateAct]


@dataclass(frozen=True)
class LateActReader:
    """Finds what is late for some tools. An act is late for a tool whose results its author had seen."""

    gradebook: Gradebook
    _read: dict[tuple[object, ...], Gradebook] = field(default_factory=dict, init=False)

    @cached_property
    def sight(self) -> ToolSight:
        return read_tool_sight(self.gradebook.rows.study)

    def read(self, tools: Sequence[int]) -> WithoutLateActs | None:
        """Read the gradebook without what is late for any of these tools, and those acts. None if nothing is."""
        names, book = [self.gradebook.outputs.tools[tool] for tool in tools], self.gradebook
        return self._without(names, {book.baseline, *map(book.versions.rival_of, names)})

    def read_pairs(self) -> dict[str, WithoutLateActs | None]:
        """As `read` for the pairs of tools. By tool, it holds for a pair with any that did not come after it.

        An act is blind for a pair whose later tool its author had not seen.
        """
        waves = {name: self.sight.wave_of(name) for name in self.gradebook.outputs.tools}
        read = {
            wave: self._without([name for name in waves if waves[name] >= wave], waves) for wave in set(waves.values())
        }
        return {name: read[waves[name]] for name in sorted(waves, key=waves.__getitem__)}

    def rules_blind_for(self) -> list[str]:
        """The tools that came after an unblinding, and for which no change to the rules is late."""
        later = filter(self.sight.wave_of, self.gradebook.outputs.tools)
        study = self.gradebook.rows.study
        return [name for name in later if all(each.kind != Kind.RULES for each in late_changes(study, [name]))]

    def _without(self, tools: list[str], rivals: Collection[str]) -> WithoutLateActs | None:
        """What was done to the outputs of `rivals` moves these tools' verdicts too."""
        rows, late = self.gradebook.rows, self.sight.late_for(tools)
        changes = [each for each in late_changes(rows.study, tools) if self._matters(each, tools)]
        acts = [
            *map(describe, group_changes(changes)),
            *self._judgments([*tools, *rivals], late),
            *self._runs(tools, rivals),
        ]
        if not acts:
            return None
        key = (late, *((each.kind, each.subject, repr(each.before)) for each in changes))
        if key not in self._read:
            self._read[key] = _read_without(self.gradebook, changes, late)
        return WithoutLateActs(self._read[key], acts)

    def _matters(self, change: LateChange, tools: list[str]) -> bool:
        """A seal matters while it hides something. A new baseline does not to the tools that it leaves behind."""
        if change.kind == Kind.SEAL:
            return change.subject in self.gradebook.rows.left_out
        if change.kind == Kind.RULES and differ_only_in_baseline(change.before, change.after):
            versions, old, new = self.gradebook.versions, change.before.get("baseline"), change.after.get("baseline")
            return any(tool != old and versions.round_of(tool) >= versions.round_of(new or "") for tool in tools)
        return True

    def _judgments(self, tools: list[str], late: Q) -> Iterator[LateAct]:
        """Rulings and checks of tags that no blind lead has made again since. A second review covers a whole case."""
        study = self.gradebook.rows.study
        # An item that is carried over has the rulings of its source.
        own = Item.with_exercises.filter(study=study, output__tool__in=tools).values_list(
            Coalesce("source", "pk", output_field=BigIntegerField())
        )
        rulings = Ruling.objects.filter(study=study, item__in=own) | late_asks(self.gradebook.rows, late)
        last: dict[tuple[int, object], tuple[bool, tuple[str, str, str], datetime]] = {}
        made_late = set(rulings.filter(late).values_list("pk", flat=True))
        for item, action, pk, by, at in rulings.order_by("pk").values_list("item", "action", *_WHO):
            last[item, action == Ruling.Action.ASK] = pk in made_late, (*RULINGS[action], by), at
        checks = TagCheck.objects.filter(study=study, item__in=own).order_by("pk")
        made_late = set(checks.filter(late).values_list("pk", flat=True))
        for item, tag, confirmed, pk, by, at in checks.values_list("item", "tag", "confirmed", *_WHO):
            text = f"{'Confirmed' if confirmed else 'Dismissed'} a tag on {{}}"
            last[item, tag] = pk in made_late, ("tag_check", text, by), at
        times: dict[tuple[str, str, str], list[datetime]] = defaultdict(list)
        for is_late, act, at in last.values():
            if is_late:
                times[act].append(at)
        for (kind, text, by), ats in times.items():
            at = max(ats).isoformat(timespec="seconds")
            yield LateAct(kind=kind, text=text.format(count(len(ats), "answer")), by=by, at=at)

    def _runs(self, tools: list[str], rivals: Collection[str]) -> Iterator[LateAct]:
        outputs, timeline = self.gradebook.outputs, self.gradebook.timeline
        own, theirs = (np.array([name in some for name in outputs.tools])[outputs.tool] for some in (tools, rivals))
        seen = np.array([False, *(not each.isdisjoint(tools) for each in timeline.seen)])[timeline.output_addition]
        if (extra := extra_runs(self.gradebook.rows, outputs, timeline) & (own | theirs & seen)).any():
            names = listed(outputs.tools[tool] for tool in np.unique(outputs.tool[extra]))
            text = f"Added {count(int(extra.sum()), 'run')} of {names} to cases that had one"
            yield LateAct(kind="runs", text=text, by=None, at=None)


def _read_without(gradebook: Gradebook, changes: list[LateChange], late: Q) -> Gradebook:
    before = values_before(changes)
    rows, reference = read_earlier(gradebook.rows, gradebook.reference, changes, late)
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
    return read_gradebook(
        rows, reference, outputs, rules, ~np.isin(rows.cases.id, gradebook.rows.cases.id), hidden, late
    )
