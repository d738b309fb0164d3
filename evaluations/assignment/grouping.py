"""Splits a case's outputs into screens of a size that a person can compare.

Tools count only as the same or different: their names never order or seed anything.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import ceil
from random import Random
from typing import NamedTuple

ATTEMPTS = 12
# Runs of one tool on one screen compare nothing, which is worse than any uneven pairing.
SAME_TOOL = 10**9


class Slot(NamedTuple):
    """Identical outputs, which are shown once: the tool of each, by its id."""

    tools: dict[int, str]


Screen = list[Slot]


class Grouper:
    """Remembers how often each two tools have met, so that the next case brings together those that met least."""

    def __init__(self, size: int, comparing: bool) -> None:
        self._size, self._comparing = size, comparing
        self._met: Counter[frozenset[str]] = Counter()
        self._random = Random(0)

    def split(self, slots: Sequence[Slot]) -> list[Screen]:
        """Each slot is rated on the first screen that holds it. It returns only to give a lone tool a rival."""
        if len(slots) <= self._size:
            return [list(slots)]
        screens = min((self._attempt(slots) for _ in range(ATTEMPTS)), key=lambda each: sum(map(self._cost, each)))
        screens.sort(key=_is_lone)
        for screen in screens:
            if self._comparing and _is_lone(screen):
                rivals = [slot for slot in slots if not _is_lone([*screen, slot])]
                screen += sorted(rivals, key=lambda rival: self._joining(rival, screen))[:1]
            self._met.update(pair for one, other in combinations(screen, 2) for pair in _pairs(one, other))
        return screens

    def _attempt(self, slots: Sequence[Slot]) -> list[Screen]:
        count = ceil(len(slots) / self._size)
        if self._comparing:
            # Where most outputs are one tool's runs, a screen may need room for a rival.
            tools = Counter(next(iter(slot.tools.values())) for slot in slots)
            if len(tools) > 1 and len(slots) - max(tools.values()) < count:
                count = max(count, ceil(max(tools.values()) / (self._size - 1)))
        room = [len(range(index, len(slots), count)) for index in range(count)]
        screens: list[Screen] = [[] for _ in room]
        for slot in self._random.sample(slots, len(slots)):
            free = [screen for screen, most in zip(screens, room, strict=True) if len(screen) < most]
            min(free, key=lambda screen: self._joining(slot, screen) / (len(screen) or 1)).append(slot)
        return screens

    def _joining(self, slot: Slot, screen: Screen) -> int:
        return sum(SAME_TOOL if len(pair) == 1 else self._met[pair] for other in screen for pair in _pairs(slot, other))

    def _cost(self, screen: Screen) -> int:
        return sum(self._joining(slot, screen[:index]) for index, slot in enumerate(screen))


def _pairs(one: Slot, other: Slot) -> Iterator[frozenset[str]]:
    return map(frozenset, product(set(one.tools.values()), set(other.tools.values())))


def _is_lone(screen: Screen) -> bool:
    return len(screen) == 1 or len({tool for slot in screen for tool in slot.tools.values()}) == 1
