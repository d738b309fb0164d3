"""A plain text as it is written, with the ranges of its structure."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.documents import notation
from evaluations.formats.documents.extraction import TOO_LONG
from evaluations.formats.documents.structure import MOST_RANGES, Kind, Structure, in_order

_SHIFTS = {"superscript": notation.raised, "subscript": notation.lowered}
_LINE_OR_TAB = re.compile(r"[\t\n]")


class Run(NamedTuple):
    """Words, and how they are set."""

    text: str
    emphasis: tuple[Kind, ...] = ()
    # "superscript" or "subscript".
    shift: str = ""
    # The start of the brackets that they stand in, such as "[struck out: ".
    remark: str = ""


@dataclass(slots=True)
class Extent:
    """A range whose end and details may still change."""

    kind: Kind
    start: int
    end: int
    details: dict[Any, int] = field(default_factory=dict)


class Sheet:
    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._extents: list[Extent] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces).rstrip()

    @property
    def structure(self) -> Structure:
        if len(self._extents) > MOST_RANGES:
            return ()
        length = len(self.text)
        return in_order(
            (each.kind, each.start, min(each.end, length), each.details)
            if each.details
            else (each.kind, each.start, min(each.end, length))
            for each in self._extents
        )

    def write(self, text: str) -> None:
        self._pieces.append(text)
        self.length += len(text)
        if self.length > limits.TEXT_LENGTH:
            raise Invalid(TOO_LONG)

    def replace_last(self, text: str) -> None:
        """Write over the last piece with another as long."""
        self._pieces[-1] = text

    def begin(self, kind: Kind, **details: int) -> Extent:
        """Start a range, whose end the caller sets. A detail of 0 is left out."""
        extent = Extent(kind, self.length, self.length, {name: int(each) for name, each in details.items() if each})
        if len(self._extents) <= MOST_RANGES:
            self._extents.append(extent)
        return extent

    @contextmanager
    def within(self, kind: Kind, **details: int) -> Iterator[Extent]:
        extent = self.begin(kind, **details)
        yield extent
        extent.end = self.length

    def add_sheet(self, other: "Sheet", kind: Kind | None = None) -> None:
        """Add another sheet's text after an empty line, as one range if `kind` is given."""
        if not (text := other.text):
            return
        self.write("\n\n" if self.length else "")
        start, end = self.length, self.length + len(text)
        self._extents += [Extent(kind, start, end)] if kind else []
        self._extents += (
            Extent(each.kind, start + each.start, min(start + each.end, end), each.details) for each in other._extents
        )
        self.write(text)

    def write_runs(self, runs: Sequence[Run], *, on_one_line: bool) -> None:
        """Write a paragraph's words. Word splits runs at will, so those that belong together are joined first."""
        for remark, group in groupby(runs, lambda run: run.remark):
            pieces = list(_joined(list(group), on_one_line))
            if not remark:
                for text, emphasis in pieces:
                    self._write_with(text, emphasis)
                continue
            before, words, after = notation.split_padding("".join(text for text, _ in pieces))
            self.write(before + (remark if words else ""))
            self._write_with(words, [Kind.STRUCK] if remark == notation.STRUCK_START else [])
            self.write(("]" if words else "") + after)

    def _write_with(self, text: str, kinds: Sequence[Kind]) -> None:
        extents = [self.begin(kind) for kind in kinds]
        self.write(text)
        for extent in extents:
            extent.end = self.length


def _joined(runs: list[Run], on_one_line: bool) -> Iterator[tuple[str, tuple[Kind, ...]]]:
    for (shift, emphasis), group in groupby(runs, lambda run: (run.shift, () if run.shift else run.emphasis)):
        text = "".join(run.text for run in group)
        text = _LINE_OR_TAB.sub(" ", text) if on_one_line else text
        yield _SHIFTS[shift](text) if shift in _SHIFTS else text, emphasis
