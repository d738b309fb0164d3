"""Splits a case's outputs into screens of a size that a person can compare.

Tools count only as the same or different: their names never order or seed anything.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from math import ceil
from random import Random
from typing import NamedTuple

# Up to this many slots, each tries every screen, in several attempts. That cost grows with the square of their number.
FEW_SLOTS = 32
ATTEMPTS = 12
# Beyond that, each tries to change places with this many others.
SWAPS = 6
# Runs of one tool on one screen compare nothing, which is worse than any uneven pairing.
SAME_TOOL = 10**9


class Slot(NamedTuple):
    """Identical outputs, which are shown once: the tool of each, by its id."""

    tools: dict[int, str]


Screen = list[Slot]


class Grouper:
    """Splits cases into screens.

    Remembers how often each two tools have met, so that the next case brings together those that met least.
    """

    def __init__(self, size: int, comparing: bool) -> None:
        self._size, self._comparing = size, comparing
        # What it costs to put one tool beside another.
        self._costs: dict[str, dict[str, int]] = {}
        self._random = Random(0)
        # The tools in each slot of the case at hand. Below, a slot is its place in this list.
        self._tools: list[tuple[str, ...]] = []

    def split(self, slots: Sequence[Slot]) -> list[Screen]:
        """Split one case's slots into screens.

        Each slot is rated on the first screen that holds it. It returns only to give a lone tool a rival.
        """
        if len(slots) <= self._size:
            return [list(slots)]
        self._tools = [tuple(dict.fromkeys(slot.tools.values())) for slot in slots]
        for tool in self._tools_of(range(len(slots))) - self._costs.keys():
            self._costs[tool] = defaultdict(int, {tool: SAME_TOOL})
        count = self._count_screens()
        if len(slots) <= FEW_SLOTS:
            screens = min((self._fill(count) for _ in range(ATTEMPTS)), key=lambda each: sum(map(self._cost, each)))
        else:
            screens = self._swap(self._deal(count))
        screens.sort(key=self._is_lone)
        # One slot for each set of tools, so that a rare tool is always among the rivals.
        kinds = list({tools: slot for slot, tools in enumerate(self._tools)}.values())[:FEW_SLOTS]
        for screen in screens:
            if self._comparing and self._is_lone(screen):
                screen += sorted(self._rivals(screen, kinds), key=lambda rival: self._joining(rival, screen))[:1]
            self._note_meetings(screen)
        return [[slots[slot] for slot in screen] for screen in screens]

    def _count_screens(self) -> int:
        count = ceil(len(self._tools) / self._size)
        if self._comparing:
            # Where most outputs are one tool's runs, a screen may need room for a rival.
            runs = Counter(tools[0] for tools in self._tools)
            if len(runs) > 1 and len(self._tools) - max(runs.values()) < count:
                count = max(count, ceil(max(runs.values()) / (self._size - 1)))
        return count

    def _shuffled(self) -> list[int]:
        return self._random.sample(range(len(self._tools)), len(self._tools))

    def _fill(self, count: int) -> list[list[int]]:
        """Put each slot on the screen where it costs least."""
        room = [len(range(index, len(self._tools), count)) for index in range(count)]
        screens: list[list[int]] = [[] for _ in room]
        for slot in self._shuffled():
            free = [screen for screen, most in zip(screens, room, strict=True) if len(screen) < most]
            min(free, key=lambda screen: self._joining(slot, screen) / (len(screen) or 1)).append(slot)
        return screens

    def _deal(self, count: int) -> list[list[int]]:
        """Deal tool after tool round the screens, which keeps the runs of each as far apart as they can be."""
        runs: dict[str, list[int]] = defaultdict(list)
        for slot in self._shuffled():
            runs[self._tools[slot][0]].append(slot)
        order = [slot for own in sorted(runs.values(), key=len, reverse=True) for slot in own]
        return [order[index::count] for index in range(count)]

    def _swap(self, screens: list[list[int]]) -> list[list[int]]:
        """Let slots change places wherever that costs less."""
        places = [(screen, at) for screen in screens for at in range(len(screen))]
        partners = self._random.choices(places, k=len(places) * SWAPS)
        for (one, at), (other, to) in zip(places * SWAPS, partners, strict=True):
            here, there = one[:at] + one[at + 1 :], other[:to] + other[to + 1 :]
            now = self._joining(one[at], here) + self._joining(other[to], there)
            if one is not other and self._joining(one[at], there) + self._joining(other[to], here) < now:
                one[at], other[to] = other[to], one[at]
        return screens

    def _rivals(self, screen: list[int], kinds: list[int]) -> list[int]:
        """Slots that could stand beside a lone one. A large case offers only some."""
        every, own = range(len(self._tools)), self._tools_of(screen)
        offered = every if len(every) <= FEW_SLOTS else [*self._random.sample(every, SWAPS), *kinds]
        return [slot for slot in offered if len(own.union(self._tools[slot])) > 1]

    def _joining(self, slot: int, screen: list[int]) -> int:
        tools, costs, total = self._tools, self._costs, 0
        for tool in tools[slot]:
            beside = costs[tool]
            for other in screen:
                for rival in tools[other]:
                    total += beside[rival]
        return total

    def _cost(self, screen: list[int]) -> int:
        return sum(self._joining(slot, screen[:index]) for index, slot in enumerate(screen))

    def _note_meetings(self, screen: list[int]) -> None:
        for slots in combinations(screen, 2):
            for one, other in product(*(self._tools[slot] for slot in slots)):
                if one != other:
                    self._costs[one][other] += 1
                    self._costs[other][one] += 1

    def _tools_of(self, slots: Iterable[int]) -> set[str]:
        return {tool for slot in slots for tool in self._tools[slot]}

    def _is_lone(self, screen: list[int]) -> bool:
        return len(screen) == 1 or len(self._tools_of(screen)) == 1
