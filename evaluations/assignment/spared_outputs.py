"""Leaves the outputs of tools that need no more review off the tasks that nobody has been dealt.

A task keeps its items, its slots and its place in the line, and only names the outputs that it is dealt without. Their
items stay open, so no status or count tells a blind lead which tool it was.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

from evaluations.models import Case, Item, Output, Study, Task
from evaluations.models.bulk import among, update
from evaluations.studies.stopping import read_standing

Slots = Sequence[Sequence[int]]


class Asked(Protocol):
    @property
    def output(self) -> int | None: ...

    @property
    def other(self) -> int | None: ...


class Shown(Protocol):
    """A task, or the outline of one."""

    @property
    def item_ids(self) -> Sequence[int]: ...

    @property
    def slots(self) -> Slots: ...


class Sparing:
    """Says which of some cases' outputs are spared. Where no tool is, it makes no query."""

    def __init__(self, study: Study, case_ids: Collection[int]) -> None:
        standing = read_standing(study)
        self._done: set[int] = set()
        self._kept: set[int] = set()
        # By case, the outputs that are still under review.
        self._wanted: dict[int, set[int]] = defaultdict(set)
        self._changed: list[tuple[str | None, int]] = []
        if not standing.spared:
            return
        # A check must look like any other case. Practice need not.
        outputs = Output.with_exercises.filter(case__in=among(case_ids)).exclude(case__exercise=Case.Exercise.PRACTICE)
        for pk, case_id, tool in outputs.values_list("pk", "case", "tool"):
            (self._done if tool in standing.spared else self._wanted[case_id]).add(pk)
            if tool in standing.kept:
                self._kept.add(pk)
        # An output that others carry their answers from is judged for them.
        carried = Item.with_exercises.filter(case__in=among(case_ids), retired=False).exclude(source=None)
        for case_id, *sides in carried.values_list("case", "output", "other", "source__output", "source__other"):
            if not self._wanted[case_id].isdisjoint(sides[:2]):
                self._done -= set(sides[2:])

    def choose(
        self,
        case_id: int,
        task: Shown,
        tasks: Sequence[Shown],
        asked: Mapping[int, Asked],
        answered: Mapping[int, Collection[int]],
    ) -> list[int] | None:
        """The outputs that an undealt task goes without. One that has imported answers was dealt elsewhere, and stays.

        `tasks` are all of its case's, and `answered` has the imported reviewers of each item.
        """
        if not self._done:
            return None
        begun = (asked[pk] for pk in task.item_ids if pk in asked and answered.get(pk))
        spared = self._unwanted(case_id, task, tasks) - {pk for item in begun for pk in (item.output, item.other)}
        return sorted(spared) or None

    def change(self, task: Task, spared: list[int] | None) -> None:
        if spared != task.spared:
            self._changed.append((json.dumps(spared) if spared else None, task.pk))
            task.spared = spared

    def store(self) -> None:
        update(Task, ["spared"], self._changed)

    def give_back(self, tasks: Sequence[Task], is_dealt: Callable[[Task], bool], asked: Mapping[int, Asked]) -> None:
        """Have a case's dealt tasks let go of outputs that they never showed and that are wanted again.

        Planning then gives those a new task.
        """
        for task in tasks:
            spared = set(task.spared or ())
            if spared and is_dealt(task) and spared - self._unwanted(task.case_id, task, tasks):
                task.item_ids = [pk for pk in task.item_ids if pk not in asked or not is_spared(asked[pk], spared)]
                task.slots, task.spared = _only(task.slots, _outputs(task.slots) - spared), None
                task.save(update_fields=["item_ids", "slots", "spared"])

    def _unwanted(self, case_id: int, task: Shown, tasks: Sequence[Shown]) -> set[int]:
        """The baseline stays beside any output that is under review, and for any that meets it on no screen."""
        shown, wanted = _outputs(task.slots), self._wanted[case_id]
        spared = shown & self._done
        for pk in spared & self._kept:
            screens = (_outputs(each.slots) for each in tasks)
            met = {other for screen in screens if pk in screen for other in screen}
            if wanted & shown or wanted - met:
                spared.remove(pk)
        return spared


def is_spared(item: Asked, spared: Collection[int] | None) -> bool:
    return spared is not None and (item.output in spared or item.other in spared)


def find_spared_outputs(study: Study, case: Case) -> set[int]:
    """A case's outputs that no screen shows, since their tools need no more review."""
    if not read_standing(study).spared:
        return set()
    tasks = list(Task.objects.filter(case=case, purpose=Task.Purpose.REVIEW).values_list("slots", "spared"))
    shown = {pk for slots, spared in tasks for pk in _outputs(slots).difference(spared or ())}
    return {pk for _, spared in tasks for pk in spared or ()} - shown


def leave_out_spared(task: Task, item_ids: Collection[int]) -> tuple[list[int], list[list[int]]]:
    """Those of a task's items that it asks about, and the slots that they need."""
    if not task.spared:
        return sorted(item_ids), task.slots
    items = Item.everything.filter(pk__in=among(item_ids)).values_list("pk", "output", "other", named=True)
    asked = [item for item in items if not is_spared(item, task.spared)]
    shown = {pk for item in asked for pk in (item.output, item.other)}
    return sorted(item.pk for item in asked), _only(task.slots, shown)


def _outputs(slots: Slots) -> set[int]:
    return {pk for slot in slots for pk in slot}


def _only(slots: Slots, outputs: Collection[int]) -> list[list[int]]:
    return [kept for slot in slots if (kept := [pk for pk in slot if pk in outputs])]
