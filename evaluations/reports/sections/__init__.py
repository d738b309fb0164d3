"""The parts of a report. Each has its figures' types, reads and computes them, explains them and lays them out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from evaluations.formats.writers import Sheet
from evaluations.reports.values import Check, Finding, Tile

if TYPE_CHECKING:
    from evaluations.reports.report import QuestionSection, Report

FoldKey = Literal["scores", "slices", "outputs", "questions", "trust", "review"]


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Section:
    """What one part of the report says and shows. Whatever it leaves out, it has none of."""

    template: str = ""
    # The heading under which it is folded.
    fold: FoldKey = "scores"
    # What it shows on the page of one question, which is in the template's `only`.
    question_template: str = ""
    # The first section with a headline, and the first with tiles, supplies the report's.
    headline: Callable[[Report], str | None] = lambda report: None
    tiles: Callable[[Report, QuestionSection | None], Sequence[Tile]] = _nothing
    findings: Callable[[Report], Iterable[Finding]] = _nothing
    # A later section's answer to one of the six questions replaces an earlier one's.
    checks: Callable[[Report], Iterable[Check]] = _nothing
    lines: Callable[[Report], Iterable[str]] = _nothing
    sheets: Callable[[Report], Iterable[Sheet]] = _nothing
