"""Which of a case's items and outputs go on one screen, and the items for the pairs that then meet."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import combinations
from math import comb
from typing import NamedTuple

from evaluations.assignment.output_groups import Grouper, Screen, Slot
from evaluations.corpus.bulk import among, insert
from evaluations.corpus.chunks import chunks
from evaluations.corpus.paged_reads import read_pages
from evaluations.corpus.sampled_items import chosen_placements
from evaluations.models import Item, Output, Sample, Study
from evaluations.studies.questions import current_questions


class PlannedItem(NamedTuple):
    """What planning needs to know of an item."""

    pk: int
    question: int
    output: int | None
    other: int | None
    status: str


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


class Screens:
    """Lays cases out as screens.

    Cases are split in the order in which they came, so that an export's import pairs the same outputs.
    """

    def __init__(self, study: Study, case_ids: Iterable[int]) -> None:
        self._preferences = [each.pk for each in current_questions(study) if each.scheme.paired]
        grouper = Grouper(study.protocol.outputs_per_task, comparing=bool(self._preferences))
        self._of: dict[int, list[Screen]] = {}
        usable = Output.with_exercises.filter(error="")
        if Sample.objects.filter(study=study).exists():
            usable = usable.filter(pk__in=chosen_placements(study).values("output"))
        for chunk in chunks(sorted(case_ids)):
            slots: dict[int, dict[bytes, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
            for page in read_pages(
                usable.filter(case__in=among(chunk)), "case", "tool", "text", "context", "parts", size=100_000
            ):
                for pk, case_id, tool, text, context, parts in page:
                    slots[case_id][sha256(f"{text}\0{context}\0{parts}".encode()).digest()][pk] = tool
            for case_id, alike in sorted(slots.items()):
                self._of[case_id] = grouper.split([Slot(tools) for tools in alike.values()])

    def outlines(self, case_id: int, asked: Collection[PlannedItem], covered: Collection[int]) -> list[TaskOutline]:
        """Tasks for what those with the `covered` items leave out. Questions about the case go on the first."""
        if case_id not in self._of:
            own = [item.pk for item in asked if item.output is None and item.pk not in covered]
            return [TaskOutline(own, [], [])] if own else []
        # By output, and under None those about the case.
        waiting: dict[int | None, list[PlannedItem]] = defaultdict(list)
        for item in asked:
            if item.pk not in covered and item.other is None:
                waiting[item.output].append(item)
        compared = {
            (item.question, pk)
            for item in asked
            if item.pk in covered and item.other
            for pk in (item.output, item.other)
        }
        outlines, paired = [], set()
        for screen in self._of[case_id]:
            tools = {pk: tool for slot in screen for pk, tool in slot.tools.items()}
            items = sorted(item for output in (None, *tools) for item in waiting.pop(output, ()))
            pairs = [
                pair
                for pair in self._pairs(case_id, tools)
                if pair not in paired and not {(pair.question, pair.output), (pair.question, pair.other)} <= compared
            ]
            paired.update(pairs)
            shown = {item.output for item in items} | {pk for pair in pairs for pk in (pair.output, pair.other)}
            slots = sorted(pks for slot in screen if (pks := [pk for pk in slot.tools if pk in shown]))
            if items or pairs:
                outlines.append(TaskOutline([item.pk for item in items], pairs, slots))
        return outlines

    def count_pairs(self, case_id: int) -> int:
        """At most how many items compare this case's outputs."""
        if not self._preferences:
            return 0
        shown = (sum(len(slot.tools) for slot in screen) for screen in self._of.get(case_id, ()))
        return len(self._preferences) * sum(comb(count, 2) for count in shown)

    def _pairs(self, case_id: int, tools: dict[int, str]) -> Iterator[Pair]:
        for question in self._preferences:
            for one, other in combinations(sorted(tools), 2):
                if tools[one] != tools[other]:
                    yield Pair(case_id, question, one, other)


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
        unused.update(retired=True)
