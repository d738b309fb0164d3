"""The order in which a reviewer sees a task's outputs, and the names of their slots."""

from collections.abc import Sequence
from random import Random
from string import ascii_uppercase
from typing import TypeVar

T = TypeVar("T")


def shuffled_slots(slots: list[T], seed: str, dealt: int) -> list[T]:
    """The order for the task that a reviewer gets after `dealt` others.

    Tasks come in blocks of 2k for k slots: the rotations of one random order, and their mirror images, in random
    sequence. Within a block each output stands twice in each position, and before each other one half of the time.
    """
    count = len(slots)
    if count < 2:
        return slots
    block, place = divmod(dealt, 2 * count)
    random = Random(f"{seed}:{count}:{block}")
    base = random.sample(slots, count)
    mirrored, shift = divmod(random.sample(range(2 * count), 2 * count)[place], count)
    order = base[shift:] + base[:shift]
    return order[::-1] if mirrored else order


def slot_name(index: int) -> str:
    """Name the slot at this index: A to Z, then AA."""
    rest, letter = divmod(index, len(ascii_uppercase))
    return (slot_name(rest - 1) if rest else "") + ascii_uppercase[letter]


_INDEX = {slot_name(index): index for index in range(100)}


def position_of(output_id: int, slots: Sequence[Sequence[int]] | None, recorded: object) -> int | None:
    """Where an output was shown, from 0: by its assignment's `slots`, or else by an imported answer's recorded slot."""
    if slots:
        return next((index for index, outputs in enumerate(slots) if output_id in outputs), None)
    return _INDEX.get(str(recorded).upper())
