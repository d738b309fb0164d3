"""The places in which outputs were shown, and their names."""

from collections.abc import Sequence
from string import ascii_uppercase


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
