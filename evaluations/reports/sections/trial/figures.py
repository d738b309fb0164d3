"""The figures of a trial."""

from evaluations.reports.sections.workflow import Rates
from evaluations.reports.values import Figures, Range
from evaluations.stats.estimate import Estimate
from evaluations.stats.trial import Condition, Verdict
from evaluations.trials.results import Lookups


class ArmMeasures(Rates):
    """The workflow measures in one arm, or the difference between the arms."""

    missed_evidence: Estimate
    missed_evidence_blind: Estimate
    false_evidence: Estimate
    misleading_offered: Estimate
    misleading_followed: Estimate
    wrong_suggestion_corrected: Estimate
    self_correction: Estimate
    harmful_switch: Estimate
    abstention: Estimate
    extraction_failure: Estimate
    median_seconds: float | None


class MisledAnswer(Figures):
    """An answer that followed a wrong suggestion."""

    case: str
    question: str
    reviewer: str
    reference: str
    suggestion: str
    first: str | None


class TrialResults(Figures):
    """Whether suggestions help reviewers. The fields of its plan are null if it was run elsewhere."""

    verdict: Verdict
    unmet: Condition | None
    """The condition that kept it from a verdict."""
    sentence: str
    attempt: int
    """Which of the model's trials this is, from 1."""
    provisional: bool
    """Whether it has yet to finish."""
    simulated: bool
    primary: str
    """The measure that decides."""
    search: ArmMeasures
    assisted: ArmMeasures
    difference: ArmMeasures
    """Assisted minus search."""
    time_ratio: Estimate
    """Assisted time over search time."""
    coincidence: Estimate
    """How often the search arm gave a wrong suggestion's answer unprompted."""
    missing: dict[str, int]
    """Answers, by arm."""
    bounds: Range | None
    """Of the primary difference, whatever the missing answers would be."""
    reviewers: int
    families: int
    reference: str
    origin: dict[str, int]
    model: str | None
    model_run: str | None
    misled: list[MisledAnswer]
    misled_rows: str = ""
    """Only in a report."""
    number: int | None
    reference_sha256: str | None
    timing: str | None
    seed: int | None
    left_out: int | None
    replaced: dict[str, int] | None
    """Reviews that went to another reviewer, by arm."""
    lookups: dict[str, Lookups] | None
    met_twice: int
    """How often a reviewer met one family in both arms."""
    own_reference: bool
    """Whether its own first answers built its reference."""

    @property
    def arms(self) -> dict[str, ArmMeasures]:
        return {"search": self.search, "assisted": self.assisted, "difference": self.difference}
