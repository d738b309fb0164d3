"""Where each step of an output stands in its text, and which step a span is on."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from evaluations.conversations.parts import Part, Role
from evaluations.conversations.written import written_parts


@dataclass(frozen=True)
class Step:
    """A span from `start` to `end` puts a tag or a citation on this step."""

    number: int
    start: int
    end: int
    role: Role
    # The function that it calls, if it is a call.
    function: str | None


def has_steps(parts: Sequence[Part]) -> bool:
    """Whether these are a conversation's parts, and not just one answer's words and pictures."""
    return any(part.step > 1 or part.kind not in ("message", "picture") for part in parts)


def list_steps(text: str, parts: Sequence[Part]) -> tuple[Step, ...]:
    """An output's steps, by its stored parts or else as its text spells them. Empty if it is no conversation."""
    return tuple(place_step(text, list(own)) for _, own in groupby(parts or written_parts(text), lambda p: p.step))


def place_step(text: str, parts: Sequence[Part]) -> Step:
    first = parts[0]
    # A speaker's name may stand anywhere in a JSON message, and is no part of what they said.
    name = first.name if first.kind == "call" else None
    edges = [first.start, parts[-1].end, *(name or ())]
    return Step(first.step, min(edges), max(edges), first.role, text[slice(*name)] if name else None)


def step_of(steps: Sequence[Step], span: Sequence[int]) -> Step | None:
    """The step that holds most of a span, or None if it touches none."""
    start, end = span
    later = (steps[at] for at in range(bisect_right(steps, start, key=lambda step: step.end), len(steps)))
    touched = takewhile(lambda step: step.start < end, later)
    return max(touched, key=lambda step: min(step.end, end) - max(step.start, start), default=None)
