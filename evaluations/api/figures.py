"""The promised core of the figures that jobs store as JSON. These types only describe them, and allow further keys."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from evaluations.blinding.values import Progress
from evaluations.references.changes import Change


class Figures(BaseModel, extra="allow"):
    pass


class Estimate(Figures):
    """What is undefined or refused is null, and `reason` says why. A proportion adds `count`."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    families: int
    reason: str | None
    count: float | None = None


class Agreement(Figures):
    raw: Estimate
    alpha: Estimate
    cohen: Estimate
    fleiss: Estimate
    ac1: Estimate


class ClassScores(Figures):
    support: int
    precision: Estimate
    recall: Estimate
    f1: float | None
    status: Literal["tested", "failed", "untested"]


class ModelScores(Figures):
    model: str
    model_run: str
    accuracy: Estimate
    accuracy_bounds: tuple[float | None, float | None] | None
    macro_f1: Estimate
    weighted_f1: float | None
    majority_baseline: float | None
    one_row: float | None
    classes: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]] = Field(description="By reference label, then by predicted label.")


class ToolScores(Figures):
    score: Estimate


class BlindSection(Figures):
    support: dict[str, int]
    agreement: Agreement


class Section(BlindSection):
    models: list[ModelScores]
    tools: dict[str, ToolScores]
    winner: str | None


class Workflow(Figures):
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


class TrialResults(Figures):
    search: Workflow
    assisted: Workflow
    difference: Workflow = Field(description="Assisted minus search.")


class Units(Figures):
    cases: int
    families: int
    items: int


class StatusCounts(Figures):
    open: int
    single: int
    agreed: int
    pending: int
    adjudicated: int


class ReferenceUsed(Figures):
    source: str
    origin: dict[str, int]


class ReportFinding(Figures):
    code: str
    text: str


class Computing(BaseModel):
    fresh: bool = Field(description="Whether the figures include everything that has happened in the study.")
    error: str = Field("", description="Why the last attempt at newer figures failed.")


class Comparison(Figures):
    state: Literal["winner", "too_close", "undecided"] = Field("undecided", description="Not in reports of 0.1.0.")
    winner: str | None


class Report(Computing, Figures):
    format: Literal[1]
    units: Units
    status: StatusCounts
    reference: ReferenceUsed
    questions: dict[str, Section]
    overall: Section | None
    comparison: Comparison | None
    workflow: Workflow
    trial: TrialResults | None
    findings: list[ReportFinding]


class Overview(Computing, Figures):
    """All but `progress`, `fresh` and `error` is for leads, and left out until a job has computed it."""

    progress: Progress
    computed_at: datetime | None = None
    units: Units | None = None
    status: StatusCounts | None = None
    reference: ReferenceUsed | None = None
    questions: dict[str, BlindSection] = {}
    overall: BlindSection | None = None
    workflow: dict[str, Any] = Field({}, description="As in the report. What scores a model takes unblinding.")


class MovedScore(Figures):
    question: str | None
    of: str = Field(description="The model or tool.")
    measure: str
    before: Estimate | None
    after: Estimate | None
    change: float | None


class Differences(Figures):
    counts: dict[str, int] = Field(description="By kind of change.")
    changes: list[Change] = Field(description="The first of them. The CSV has them all.")
    scores: list[MovedScore]


class SetComparison(BaseModel):
    old: str
    new: str
    result: Differences | None = Field(description="Null until its job has finished.")
    error: str
    fresh: bool = Field(description="Whether `result` is of the study as it is now.")


class CrossSplit(Figures):
    case: str
    overlap: float


class WholeAudit(Figures):
    duplicates: list[list[str]]
    near_duplicates: list[list[str]]
    cross_split: list[CrossSplit]
    findings: list[ReportFinding]
