"""What differs between two versions of the guidance, in a form that can be read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from evaluations.schemes.guidance import Guidance, Wording
from evaluations.schemes.protocol import Example

# Comparing takes quadratic time, so a stretch of more lines or words than this is shown as replaced.
MOST_COMPARED = 1_000
# The unchanged characters that are kept on each side of a change.
CONTEXT = 80


@dataclass(frozen=True)
class Piece:
    kind: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True)
class Difference:
    """The change to one part. Long stretches that stayed the same are cut short with "…"."""

    part: str
    pieces: tuple[Piece, ...]


def find_differences(old: Guidance, new: Guidance) -> tuple[Difference, ...]:
    was, now = ({each.key: each for each in side.questions} for side in (old, new))
    parts = [
        ("Guidance", old.guidance, new.guidance),
        *(("New example", "", _say_example(each)) for each in new.examples if each not in old.examples),
        *(("Example removed", _say_example(each), "") for each in old.examples if each not in new.examples),
        *(("Question", _say_question(was[key]), _say_question(each)) for key, each in now.items() if key in was),
        *(("New question", "", _say_question(each)) for key, each in now.items() if key not in was),
        *(("Question removed", each.prompt, "") for key, each in was.items() if key not in now),
    ]
    return tuple(Difference(part, compare_texts(one, other)) for part, one, other in parts if one != other)


def _say_example(example: Example) -> str:
    return "\n".join(filter(None, (example.text, f"→ {example.answer}", example.why)))


def _say_question(wording: Wording) -> str:
    return "\n".join(filter(None, (wording.prompt, wording.guidance, " · ".join(wording.labels))))


def compare_texts(old: str, new: str) -> tuple[Piece, ...]:
    """Compare by lines, and lines that were reworded by their words."""
    pieces: list[Piece] = []
    for piece in _compare_lines(old, new):
        if pieces and pieces[-1].kind == piece.kind:
            pieces[-1] = Piece(piece.kind, pieces[-1].text + piece.text)
        elif piece.text:
            pieces.append(piece)
    return tuple(_shortened(each, place > 0, place < len(pieces) - 1) for place, each in enumerate(pieces))


def _compare_lines(old: str, new: str) -> Iterator[Piece]:
    for before, after in _stretches(*(re.findall(r"\n|[^\n]+", text) for text in (old, new))):
        words = list(_stretches(*(re.findall(r"\s*(?:\w+|\S|\Z)", text) for text in (before, after))))
        # Two sentences that share only a few small words read better whole.
        is_reworded = 2 * sum(len(one) for one, other in words if one == other) >= min(len(before), len(after))
        for one, other in words if is_reworded else [(before, after)]:
            yield from [Piece("same", one)] if one == other else [Piece("removed", one), Piece("added", other)]


def _stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Both texts in step, cut where they begin or cease to differ."""
    start = next((place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), None)
    start = min(len(old), len(new)) if start is None else start
    yield "".join(old[:start]), "".join(new[:start])
    old, new = old[start:], new[start:]
    if min(len(old), len(new)) > MOST_COMPARED:
        yield "".join(old), "".join(new)
        return
    for _, low, high, new_low, new_high in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[low:high]), "".join(new[new_low:new_high])


def _shortened(piece: Piece, follows_change: bool, precedes_change: bool) -> Piece:
    if piece.kind != "same" or len(piece.text) <= 3 * CONTEXT:
        return piece
    opening = piece.text[:CONTEXT].rsplit(" ", 1)[0] if follows_change else ""
    ending = piece.text[-CONTEXT:].split(" ", 1)[-1] if precedes_change else ""
    return Piece("same", f"{opening} … {ending}")
