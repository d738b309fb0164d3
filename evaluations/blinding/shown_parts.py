"""An output's parts as ranges over its masked text."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evaluations.blinding.names import Masked
from evaluations.conversations.parts import Part, Transcript


def show_parts(text: Masked, stored: Iterable[Mapping[str, Any]]) -> tuple[Part, ...]:
    """Carry stored parts over to `text.text`. A range that touches a hidden name takes in all of its mark."""
    starts, marks = [start for start, _ in text.hidden], text.marks

    def carry(offset: int, side: int) -> int:
        if (place := bisect_left(starts, offset) - 1) < 0:
            return offset
        end = text.hidden[place][1]
        return marks[place][side] if offset < end else offset - end + marks[place][1]

    return tuple(
        replace(
            part,
            start=carry(part.start, 0),
            end=carry(part.end, 1),
            name=part.name and (carry(part.name[0], 0), carry(part.name[1], 1)),
            # An omitted part's digest is of a provider's own JSON.
            digest=part.digest if part.kind == "picture" else "",
        )
        for part in Transcript.load(text.original, stored).parts
    )
