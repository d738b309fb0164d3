"""The order in which a reviewer sees a task's outputs."""

from random import Random
from typing import TypeVar

T = TypeVar("T")


def shuffled_slots(slots: list[T], seed: str, turn: int) -> list[T]:
    """The order for a reviewer's `turn`th task.

    Turns come in blocks of 2k for k slots: the rotations of one random order, and their mirror images, in random
    sequence. Within a block each output stands twice in each position, and before each other one half of the time.
    """
    count = len(slots)
    if count < 2:
        return slots
    block, place = divmod(turn, 2 * count)
    random = Random(f"{seed}:{count}:{block}")
    base = random.sample(slots, count)
    mirrored, shift = divmod(random.sample(range(2 * count), 2 * count)[place], count)
    order = base[shift:] + base[:shift]
    return order[::-1] if mirrored else order
