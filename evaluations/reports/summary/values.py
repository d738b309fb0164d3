"""What the first page is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evaluations.reports.sections import FoldKey
from evaluations.reports.values import Example, Range
from evaluations.reports.wording import percent
from evaluations.stats.estimate import Estimate

# The most lines in the chart or the table beside it.
MOST_LINES = 6
MOST_ACROSS = 4


@dataclass(frozen=True)
class Phrase:
    """A few words. `rows` opens what they count, and a `tone` sets them in a pill."""

    text: str
    rows: str | None = None
    tone: str = ""


@dataclass(frozen=True)
class ChartLine:
    """One estimate in the chart. `bounds` are the least and the most that it can become."""

    name: str
    estimate: Estimate
    notes: Sequence[Phrase] = ()
    bounds: Range | None = None
    tick: float | None = None


@dataclass(frozen=True)
class Chart:
    """Estimates on one axis. `tick_means` explains the lines' ticks.

    With the name of a `baseline`, its lines are versions in the order in which they came.
    """

    title: str
    lines: Sequence[ChartLine]
    axis: Range = (0, 1)
    say: Callable[[float | None], str] = percent
    verdict: Phrase | None = None
    tick_means: str = ""
    baseline: str = ""

    @property
    def shown(self) -> list[ChartLine]:
        """The lines that fit. The last is always among them, so that the worst or the newest is never hidden."""
        if self.baseline:
            latest = [line.name for line in self.lines if line.name != self.baseline][1 - MOST_ACROSS :]
            return [line for line in self.lines if line.name in (self.baseline, *latest)]
        return [*self.lines[:-1][: MOST_LINES - 1], *self.lines[-1:]]

    @property
    def left_out(self) -> int:
        return len(self.lines) - len(self.shown)

    @property
    def has_bounds(self) -> bool:
        return any(line.bounds for line in self.shown)

    @property
    def has_ticks(self) -> bool:
        return any(line.tick is not None for line in self.shown)


@dataclass(frozen=True)
class Table:
    """The table beside the chart. Each line starts with its name. Those that do not fit are under `fold`.

    A table that is only true if it is read `whole` is never cut.
    """

    title: str
    columns: Sequence[str]
    lines: Sequence[Sequence[Phrase]]
    note: str = ""
    fold: FoldKey = "scores"
    most: int = MOST_LINES
    whole: bool = False

    @property
    def shown(self) -> Sequence[Sequence[Phrase]]:
        return self.lines if self.whole else self.lines[: self.most]

    @property
    def left_out(self) -> int:
        return len(self.lines) - len(self.shown)


@dataclass(frozen=True)
class Point:
    """One of the things that matter most.

    `code` is the finding that it stands for. Its example quotes what `tool` wrote, where `tag` was put, or what the
    run with the key `run` cited. `example` is what the report's other figures hold of one.
    """

    title: str
    text: str
    rows: str | None
    code: str = ""
    tool: str = ""
    tag: str = ""
    run: str = ""
    anchor: str = ""
    example: Example | None = None

    @property
    def link_words(self) -> str:
        items = self.example.count if self.example else 0
        return "See it" if items == 1 else f"See all {items:,}" if items else "See them"


@dataclass(frozen=True)
class Limit:
    """A line under the points: what failed, what was not tested, or the most serious caveat."""

    title: str
    tone: str
    text: str
    rows: str | None = None


@dataclass(frozen=True)
class Summary:
    """The first page. The first of the `answers` is its heading."""

    answers: Sequence[str]
    scope: Sequence[Phrase]
    chart: Chart | None
    table: Table | None
    points: Sequence[Point]
    limits: Sequence[Limit]
    # Serious findings that it has no room for.
    more_serious: int
