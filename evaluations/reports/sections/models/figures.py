"""The figures of models."""

from dataclasses import dataclass
from typing import Literal

from evaluations.reports.values import Figures, LinkedEstimate, Number, Range, Units
from evaluations.stats.estimate import Estimate
from evaluations.stats.pending import ClassBounds
from evaluations.stats.winner import Condition


class QuoteCounts(Figures):
    """How many of a run's quotes are in the text word for word, are slightly off, or are not there."""

    exact: int
    approximate: int
    not_found: int


class QuoteRates(Figures):
    """The same as shares of its quotes."""

    exact: LinkedEstimate
    approximate: LinkedEstimate
    not_found: LinkedEstimate


class ModelRunFacts(Figures):
    model: str
    model_run: str
    trained_on: list[str] | None
    """The splits, if they are known."""
    predictions: int
    quotes: QuoteCounts | None
    """Null if it gave none, so that nothing was tested."""
    quote_rates: QuoteRates | None


@dataclass(frozen=True, kw_only=True)
class PassageRate(LinkedEstimate):
    """How often a passage that the reference cites was found. `missed_rows` opens the rest."""

    missed_rows: str


class ClassScores(Figures):
    support: int
    predicted: int
    precision: Estimate
    recall: Estimate
    f1: Number | None
    status: Literal["tested", "failed", "untested"]
    bounds: ClassBounds
    """The worst and best that pending items could make of the three scores."""


class ConstantBaseline(Figures):
    """The best constant answer on a run's resolved rows. An error is the share wrong, or the mean absolute error."""

    answer: str | None
    """Null if it differs by question."""
    error: float
    model_error: float
    outscored: bool
    """Whether the run does better on these rows."""
    beaten: bool
    """Whether that is shown, with the unknown at its worst."""


class RunSummary(Figures):
    """The leading scores of one run on some rows."""

    model: str
    model_run: str
    training: str
    """Whether these rows were `unseen`, `seen` or `unknown` to it."""
    accuracy: Estimate
    """On a scale, the share within the tolerance."""
    macro_f1: Estimate
    majority_baseline: float | None
    units: Units
    rows_key: str
    """Add `&KEY=LABEL` to a query to keep the rows where this run predicted that label."""
    rows: str


class RunScores(RunSummary):
    """All the scores of one run. Bounds are the worst and best that pending items could make of a score."""

    accuracy_bounds: Range
    accuracy_bounds_interval: Range
    mean_absolute_error: Estimate | None
    macro_f1_bounds: Range | None
    weighted_f1: float | None
    one_row: float | None
    """How far one row moves the accuracy."""
    classes: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]
    """By reference label, then by predicted label."""
    pending: int
    pending_rows: str
    citation_overlap: PassageRate | None
    quotes: QuoteCounts | None
    """Null if it gave none, so that nothing was tested."""
    quote_rates: QuoteRates | None
    baseline: ConstantBaseline | None
    not_predicted: int = 0
    """Labelled rows that the run left out. This and the next two are not repeated under `seen_in_training`."""
    not_predicted_rows: str = ""
    seen_in_training: "RunScores | None" = None
    """The scores on seen rows, where it has both kinds."""

    @property
    def by_training(self) -> list["RunScores"]:
        return [self, self.seen_in_training] if self.seen_in_training else [self]


class ModelRange(Figures):
    """The lowest and highest scores of a model's runs."""

    runs: int
    accuracy: Range | None
    macro_f1: Range | None


class PairResult(Figures):
    """Two models, or two tools, on the cases that they share."""

    first: str
    second: str
    difference: Estimate
    """First minus second."""
    p_holm: Number | None
    winner: str | None
    unmet: Condition | None
    """The condition that kept either from winning."""
    unshared: int


class ModelComparison(Figures):
    winner: str | None
    reason: str | None
    """Why there is none."""
    pairs: list[PairResult]


class QuestionModels(Figures):
    models: list[RunScores]
    model_ranges: dict[str, ModelRange]
    model_comparison: ModelComparison | None
    """Null without two models to compare."""
