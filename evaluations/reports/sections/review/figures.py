"""The figures of the review."""

import builtins
from collections.abc import Iterable

from evaluations.reports.values import Figures, Number, Range, Units
from evaluations.schemes.questions import TYPES, Scheme
from evaluations.stats.estimate import Estimate


class StatusCounts(Figures):
    """The review's items by status, whatever the reference."""

    open: int
    single: int
    agreed: int
    pending: int
    adjudicated: int


class ReferenceUsed(Figures):
    """The labels that everything is scored against."""

    source: str
    """`review`, `imported`, or a frozen set such as `v2`."""
    origin: dict[str, int]
    """Its labels by who made them: `human`, `model`, `rule` or `mixed`."""
    labelled: int
    units: Units
    """Of the items that are labelled or pending."""
    pending: int
    dropped: int
    """A frozen set's items that have since left the study."""
    objected: int = 0
    """The review's rulings with an open objection, which count as they were ruled."""
    from_answers: bool
    """Whether the study's own blind answers made it."""
    rulings: dict[str, int]
    """Those made `after_suggestions`, `after_unblinding` and `by_own_reviewer`."""


class CarriedOver(Figures):
    """What took the answers and rulings of an identical output, and so had no review of its own."""

    outputs: int
    items: int
    tools: dict[str, int]
    """Those outputs, by tool."""
    rows: str


class ReviewTotals(Figures):
    units: Units
    excluded_cases: int
    discarded_reviewers: int = 0
    discarded_answers: int = 0
    """The blind answers of those reviewers, which count in no figure."""
    advised_answers: int = 0
    """Those given after a lead's reply about their case, without revisions."""
    uncounted_answers: int = 0
    """The blind answers of models and rules, where the study does not take those for reviewers."""
    status: StatusCounts
    reference: ReferenceUsed


class BasicAgreement(Figures):
    raw: Estimate
    alpha: Estimate


class Agreement(BasicAgreement):
    """Between blind reviewers: the raw share, Krippendorff's alpha, both kappas and Gwet's AC1."""

    cohen: Estimate
    fleiss: Estimate
    ac1: Estimate


class Confusion(Figures):
    """Two labels that reviewers gave to the same items."""

    labels: list[str]
    items: int
    rows: str


class QuestionSummary(Figures):
    """What a lead who is still blind may know of a question, or of the pool."""

    key: str | None
    """Null for the pool."""
    prompt: str
    type: str
    units: Units
    status: StatusCounts
    labelled: int
    support: dict[str, int]
    """By label, the reference's count. For a preference or tags, the blind answers'. None is counted twice."""
    agreement: Agreement

    @property
    def kind(self) -> builtins.type[Scheme]:
        """The question's type, whose class variables say what applies to it."""
        return TYPES[self.type]

    @property
    def is_pool(self) -> bool:
        return self.key is None

    @property
    def name(self) -> str:
        return self.key or "(all)"


class QuestionReview(QuestionSummary):
    rows: str
    pending: int
    level: str
    """Alpha's level of measurement."""
    confusions: list[Confusion]
    """The commonest first."""
    reviewers: dict[str, Estimate]
    """By name, each one's agreement with the others."""
    disputes: dict[str, int]
    """Those `waiting`, `kept` pending, `upheld` and `overruled`."""
    scale: Range | None
    tolerance: Number | None
    """How near ratings must be to agree. Null if a pool's differ."""
    mean_rating: Estimate | None


def question_alphas(sections: Iterable[QuestionSummary]) -> list[float]:
    """List each question's alpha, where it has one. A pool's rises when questions differ in their commonest label."""
    return [alpha for section in sections if (alpha := section.agreement.alpha.value) is not None]
