"""The figures of the audit of scorers."""

from evaluations.reports.values import Figures, LinkedCount, Number, Range
from evaluations.stats.estimate import Estimate


class Stratum(Figures):
    cohort: int
    stratum: str
    outputs: int
    drawn: int
    reviewed: int
    passed: int


class SampleUsed(Figures):
    """The outputs that reviewers were given."""

    scorer: str
    """The one that it was drawn by."""
    dropped: bool
    drawn: int
    picked: int
    """By a person, outside the draw."""
    newer: int
    """Outputs that came after the last draw."""
    strata: list[Stratum]


class CorrectedRate(Figures):
    """One tool's pass rate by the reviewers, weighted back to all its outputs."""

    outputs: int
    failed_runs: int
    pass_rate: Estimate
    pass_rate_bounds: Range | None


class Reversal(Figures):
    """Two tools that a scorer orders against the corrected rates. It is `clear` if their intervals are apart."""

    above: str
    below: str
    clear: bool


class ScorerScores(Figures):
    """One run of one scorer."""

    name: str
    model: str
    model_run: str
    pass_rate: Estimate
    agreement: Estimate
    false_pass: Estimate
    false_fail: Estimate
    confusion: dict[str, dict[str, Number]] | None
    """The estimated number of outputs by the reviewers' verdict and then the scorer's."""
    tools: dict[str, Estimate]
    """Its pass rate for each."""
    reversals: list[Reversal]
    errors: dict[str, LinkedCount]
    outside_sample: LinkedCount
    no_verdict: LinkedCount
    conflicts: LinkedCount

    @property
    def rates(self) -> dict[str, Estimate]:
        return {
            "pass_rate": self.pass_rate,
            "agreement": self.agreement,
            "false_pass": self.false_pass,
            "false_fail": self.false_fail,
        }


class ProbeScore(Figures):
    right: Estimate
    no_verdict: int


class Probes(Figures):
    """Made-up outputs of one kind. They share no figure with real outputs."""

    count: int
    scorers: dict[str, ProbeScore]


class ScorerAudit(Figures):
    """The scorers of one question. The reviewers' rates are weighted back to all outputs."""

    prompt: str
    outputs: int
    reviewed: int
    unresolved: int
    """Sampled outputs without a verdict."""
    sample: SampleUsed | None
    """Null if no sample skews the review."""
    pass_rate: Estimate
    pass_rate_bounds: Range | None
    reviewer_agreement: Estimate
    tools: dict[str, CorrectedRate]
    scorers: list[ScorerScores]
    probes: dict[str, Probes]
    """Under `paraphrase` and `decoy`."""
