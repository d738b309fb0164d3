"""Which of a case's items and outputs go on one screen, and the items for the pairs that then meet."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import comb
from typing import NamedTuple

from evaluations.assignment.output_groups import Grouper, Screen, Slot
from evaluations.assignment.version_screens import VersionScreens, read_votes
from evaluations.corpus.carried_items import digest_shown
from evaluations.corpus.chunks import chunks
from evaluations.corpus.items import count_outputs
from evaluations.corpus.paged_reads import read_pages
from evaluations.corpus.sampled_items import chosen_placements
from evaluations.models import Bar, Item, Output, Reviewer, Sample, Study
from evaluations.models.bulk import among, insert
from evaluations.studies.questions import current_questions
from evaluations.studies.tool_versions import ToolVersions, has_versions, needs_votes_against_rival, read_tool_versions


class PlannedItem(NamedTuple):
    """What planning needs to know of an item."""

    pk: int
    case: int
    question: int
    output: int | None
    other: int | None
    status: str
    carried: str = ""


class Pair(NamedTuple):
    case: int
    question: int
    output: int
    other: int


class TaskOutline(NamedTuple):
    """A task that is yet to be made."""

    item_ids: list[int]
    pairs: list[Pair]
    slots: list[list[int]]
    # As `Task.repeat_ids`.
    repeat_ids: list[int]


class Screens:
    """Lays cases out as screens.

    Cases are split in the order in which they came, so that an export's import pairs the same outputs.
    """

    def __init__(self, study: Study, case_ids: Iterable[int]) -> None:
        self._preferences = [each.pk for each in current_questions(study) if each.scheme.paired]
        grouper = Grouper(study.protocol.outputs_per_task, comparing=bool(self._preferences))
        versions = read_tool_versions(study) if has_versions(study) else ToolVersions("", {}, {})
        self.has_versions, self._round_of = bool(versions.joined), versions.round_of
        by_round = VersionScreens(versions, study.protocol.outputs_per_task, grouper)
        self._has_barred = self.has_versions and _has_barred_anyone(study)
        self._must_meet_rival = self.has_versions and needs_votes_against_rival(study)
        self._of: dict[int, list[Screen]] = {}
        usable = Output.with_exercises.filter(error="")
        if Sample.objects.filter(study=study).exists():
            usable = usable.filter(pk__in=chosen_placements(study).values("output"))
        for chunk in chunks(sorted(count_outputs(study, case_ids))):
            slots: dict[int, dict[bytes, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
            for page in read_pages(
                usable.filter(case__in=among(chunk)), "case", "tool", "text", "context", "parts", size=100_000
            ):
                for pk, case_id, tool, text, context, parts in page:
                    slots[case_id][digest_shown(text, context, parts)][pk] = tool
            votes = read_votes(chunk) if self.has_versions and self._preferences and not self._must_meet_rival else {}
            for case_id, alike in sorted(slots.items()):
                every = [Slot(tools) for tools in alike.values()]
                self._of[case_id] = by_round.split(every, votes) if self.has_versions else grouper.split(every)

    def outlines(self, case_id: int, asked: Collection[PlannedItem], covered: Collection[int]) -> list[TaskOutline]:
        """Tasks for what those with the `covered` items leave out. Questions about the case go on the first."""
        if case_id not in self._of:
            own = [item.pk for item in asked if item.output is None and item.pk not in covered]
            return [TaskOutline(own, [], [], [])] if own else []
        # By output, and under None those about the case.
        waiting: dict[int | None, list[PlannedItem]] = defaultdict(list)
        carried = {(case_id, item.question, item.output, item.other) for item in asked if item.carried}
        for item in asked:
            if item.pk not in covered and item.other is None and not item.carried:
                waiting[item.output].append(item)
        rounds = {pk: self._round_of(tool) for screen in self._of[case_id] for pk, tool in _tools(screen).items()}
        compared = {
            mark
            for item in asked
            if item.pk in covered and item.output and item.other
            for mark in self._marks(Pair(case_id, item.question, item.output, item.other), rounds)
        }
        outlines, paired, first = [], set(), min(rounds.values())
        for place, screen in enumerate(screens := self._of[case_id]):
            tools = _tools(screen)
            pairs = [
                pair
                for pair in self._pairs(case_id, tools)
                if pair not in paired and pair not in carried and not self._marks(pair, rounds) <= compared
            ]
            paired.update(pairs)
            newest = max(map(rounds.__getitem__, tools))
            if not (pairs or self._has_barred) and self._returns_as_rival(screen, screens[place + 1 :]):
                continue
            # Someone who has read earlier results may judge a version, but no longer what is asked of its case.
            about = (None, *tools) if newest == first or not self._has_barred else tools
            items = sorted(item for output in about for item in waiting.pop(output, ()))
            shown = {item.output for item in items} | {pk for pair in pairs for pk in (pair.output, pair.other)}
            repeats = []
            if newest and any(rounds.get(pk or 0) == newest for pk in shown):
                shown.update(pk for pk in tools if rounds[pk] < newest)
                taken, questions = set(items), {item.question for item in items if item.output}
                alike = (each for each in asked if each.question in questions and each.output in shown)
                repeats = [each.pk for each in alike if each not in taken]
            slots = sorted(pks for slot in screen if (pks := [pk for pk in slot.tools if pk in shown]))
            if items or pairs:
                outlines.append(TaskOutline([item.pk for item in items], pairs, slots, repeats))
        if left := waiting.pop(None, None):
            outlines.insert(0, TaskOutline([item.pk for item in left], [], [], []))
        return outlines

    def has_other_rival(self, case_id: int, slots: Sequence[Sequence[int]]) -> bool:
        """Whether a version's task shows other earlier outputs than it would be given now."""
        if not self.has_versions:
            return False
        shown = {pk for slot in slots for pk in slot}
        screens = [_tools(screen) for screen in self._of.get(case_id, ())]
        tools = {pk: tool for screen in screens for pk, tool in screen.items() if pk in shown}
        if not (newest := max(map(self._round_of, tools.values()), default=0)):
            return False
        own = (screen for screen in screens if max(map(self._round_of, screen.values())) == newest)
        rivals = {tool for screen in own for tool in screen.values() if self._round_of(tool) < newest}
        return rivals != {tool for tool in tools.values() if self._round_of(tool) < newest}

    def _returns_as_rival(self, screen: Screen, later: Sequence[Screen]) -> bool:
        """Whether all of a screen's outputs stand beside a later version's, and can be rated there."""
        if not self.has_versions:
            return False
        tools = _tools(screen)
        newest = max(map(self._round_of, tools.values()))
        return any(
            tools.keys() <= its.keys() and max(map(self._round_of, its.values())) > newest for its in map(_tools, later)
        )

    def count_most_tasks(self, case_id: int) -> int:
        """At most how many tasks `outlines` gives: one for each screen, and one for the case itself."""
        return len(self._of.get(case_id, ())) + 1

    def count_pairs(self, case_id: int) -> int:
        """At most how many items compare this case's outputs."""
        if not self._preferences:
            return 0
        shown = (sum(len(slot.tools) for slot in screen) for screen in self._of.get(case_id, ()))
        return len(self._preferences) * sum(comb(count, 2) for count in shown)

    def _marks(self, pair: Pair, rounds: Mapping[int, int]) -> set[tuple[int, ...]]:
        """What a pair settles: that both outputs have met their own round, or that the later has met an earlier one.

        Where a version must meet its rival, no other earlier output will do.
        """
        earlier, later = sorted((pair.output, pair.other), key=lambda pk: rounds.get(pk, 0))
        if rounds.get(earlier, 0) == rounds.get(later, 0):
            return {(pair.question, earlier), (pair.question, later)}
        return {(pair.question, later, earlier if self._must_meet_rival else 0)}

    def _pairs(self, case_id: int, tools: dict[int, str]) -> Iterator[Pair]:
        for question in self._preferences:
            for one, other in combinations(sorted(tools), 2):
                if tools[one] != tools[other]:
                    yield Pair(case_id, question, one, other)


def _tools(screen: Screen) -> dict[int, str]:
    return {pk: tool for slot in screen for pk, tool in slot.tools.items()}


def _has_barred_anyone(study: Study) -> bool:
    unblinded = Reviewer.objects.filter(study=study, unblinded_through__isnull=False)
    return unblinded.exists() or Bar.objects.filter(study=study).exists()


def pair_items(study: Study, pairs: Sequence[Pair]) -> dict[Pair, int]:
    """Each pair's item, which is made unless an import or an earlier task has named that pair."""
    if not pairs:
        return {}
    live = Item.everything.filter(case__in=among({pair.case for pair in pairs}), retired=False).exclude(other=None)
    known = set(live.values_list(*Pair._fields))
    insert(Item, Pair._fields, [pair for pair in pairs if pair not in known], study=study.pk)
    return {Pair(*pair): pk for pk, *pair in live.values_list("pk", *Pair._fields)}


def retire_unused_pairs(item_ids: Collection[int]) -> None:
    """Of these items, which no task holds any more, the pairs that nobody has said anything about."""
    if item_ids:
        unused = Item.with_exercises.filter(pk__in=among(item_ids), answers=None, predictions=None).exclude(other=None)
        unused.filter(carried="").update(retired=True)
