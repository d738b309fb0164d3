"""What a reviewer is told after a practice case. Like `values`, it has no field for anything else that is hidden."""

from dataclasses import dataclass
from typing import Any

from evaluations.blinding.values import Sheet


@dataclass(frozen=True)
class Mark:
    question: str
    prompt: str
    slot: str
    field: str
    given: Any
    right: Any
    correct: bool
    # The passages and the note that came with the right answer.
    quotes: tuple[str, ...]
    why: str


@dataclass(frozen=True)
class PracticeStanding:
    """Of their latest round. `state` is "practising", "passed", "failed" or "excused"."""

    state: str
    right: int
    asked: int
    pass_mark: int | None


@dataclass(frozen=True)
class Feedback:
    sheet: Sheet
    marks: tuple[Mark, ...]
    practice: PracticeStanding
