"""Puts each version's outputs beside those of its rival, and of no other earlier tool."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import cycle

from evaluations.assignment.output_groups import Grouper, Screen, Slot
from evaluations.models import Item
from evaluations.models.bulk import among
from evaluations.studies.tool_versions import ToolVersions


class VersionScreens:
    """Splits a case into the screens of the tools that were there at the start, and then those of each round."""

    def __init__(self, versions: ToolVersions, size: int, first_round: Grouper) -> None:
        self._versions, self._size, self._first_round = versions, size, first_round
        # It leaves room for the rival.
        self._grouper = Grouper(size - 1, comparing=False)

    def split(self, slots: Sequence[Slot], voted_beside: Mapping[int, Collection[int]]) -> list[Screen]:
        """`voted_beside` has, for an output, those against which it has had a vote. Such a rival stays its rival."""
        tools = {pk: tool for slot in slots for pk, tool in slot.tools.items()}
        rounds: dict[int, set[int]] = defaultdict(set)
        for pk, tool in tools.items():
            rounds[self._versions.round_of(tool)].add(pk)
        screens = self._first_round.split(_only(slots, rounds.pop(0))) if 0 in rounds else []
        for number, own in sorted(rounds.items()):
            met = {tools.get(other, "") for pk in own for other in voted_beside.get(pk, ())} - {""}
            earlier = sorted(tool for tool in met if self._versions.round_of(tool) < number)
            rival = self._versions.rival_of(tools[min(own)])
            rival = rival if rival in earlier or not earlier else earlier[0]
            screens += self._beside_rival(slots, own, {pk for pk, tool in tools.items() if tool == rival} - own)
        return screens

    def _beside_rival(self, slots: Sequence[Slot], own: set[int], rival: set[int]) -> Iterator[Screen]:
        """A round's screens. Each has all of the rival's runs if they fit, and else one of them in turn."""
        new = _only([slot for slot in slots if not own.isdisjoint(slot.tools)], own | rival)
        runs = _only(slots, rival)
        spare = cycle(runs)
        for screen in self._grouper.split(new) if runs else self._first_round.split(new):
            shown = {pk for slot in screen for pk in slot.tools}
            others = [slot for slot in runs if shown.isdisjoint(slot.tools)]
            if all(not rival.isdisjoint(slot.tools) for slot in screen):
                # Every output is the rival's word for word, so there is nothing to set beside them.
                others = []
            elif len(screen) + len(others) > self._size:
                others = [] if shown & rival else [next(spare)]
            yield screen + others


def read_votes(case_ids: Collection[int]) -> dict[int, set[int]]:
    """For each output of these cases, those against which it has had a vote."""
    beside = defaultdict(set)
    pairs = Item.with_exercises.filter(case__in=among(case_ids), retired=False, other__isnull=False)
    for one, other in pairs.filter(answers__isnull=False).values_list("output", "other").distinct():
        beside[one].add(other)
        beside[other].add(one)
    return beside


def _only(slots: Sequence[Slot], outputs: set[int]) -> list[Slot]:
    kept = ({pk: tool for pk, tool in slot.tools.items() if pk in outputs} for slot in slots)
    return [Slot(tools) for tools in kept if tools]
