"""The type of a report, and the reading of one that was stored. docs/report-json.md describes its JSON."""

from typing import TYPE_CHECKING, Literal

from evaluations.reports.sections.audit import AuditFigures
from evaluations.reports.sections.models.figures import ModelRunFacts, PassageRate, QuestionModels, RunScores
from evaluations.reports.sections.people import Person
from evaluations.reports.sections.review.figures import CarriedOver, QuestionReview, ReviewTotals
from evaluations.reports.sections.savings import Savings
from evaluations.reports.sections.scorers.figures import SampleUsed, ScorerAudit
from evaluations.reports.sections.slices import Slice, SliceColumn
from evaluations.reports.sections.steps import ToolSteps
from evaluations.reports.sections.tools.figures import (
    Comparison,
    Decision,
    QuestionTools,
    RuleTest,
    ToolPairs,
    ToolResult,
    WorstOutput,
)
from evaluations.reports.sections.trial.figures import TrialResults
from evaluations.reports.sections.workflow import Workflow
from evaluations.reports.values import CheckWithQuestion, Example, Figures, Finding


class StudyName(Figures):
    slug: str
    title: str


class QuestionSection(QuestionTools, QuestionModels, QuestionReview):
    """The figures of one question, or of all questions pooled."""

    retrievers: dict[str, PassageRate]
    """By name, how often each finds a passage that the reference cites."""
    slices: list[SliceColumn]
    """Only the sections that lead the report, and those that compare tools, have any."""


class Report(AuditFigures, ReviewTotals):
    """Everything that is known of a study at one moment, against one reference."""

    format: Literal[1]
    number: int
    """Its number in the study."""
    study: StudyName
    version: str
    """Of the Blindreview that computed it."""
    computed_at: str
    headline: str
    findings: list[Finding]
    """The most serious first."""
    examples: list[Example]
    """For the first page. A report on the sealed cases has none."""
    checks: list[CheckWithQuestion]
    """The six questions to ask before comparing a score."""
    questions: dict[str, QuestionSection]
    overall: QuestionSection | None
    """The pool, if the questions share their labels. The pool of one question is that question's section."""
    scorers: dict[str, ScorerAudit]
    """By question."""
    models: list[ModelRunFacts]
    workflow: Workflow
    trial: TrialResults | None
    """The newest."""
    comparison: Comparison | None
    """Null if no question scores outputs, or if reviewers saw only a sample of them."""
    decision: Decision | None
    steps: list[ToolSteps]
    """For each question and tool, where in its conversations the tagged errors fall."""
    carried_over: CarriedOver | None
    """Null if nothing was."""
    savings: Savings | None
    """Null unless the study has a partial overlap, or stops when decided."""
    people: list[Person]
    unblindings: int

    @property
    def leading_sections(self) -> list[QuestionSection]:
        """The pooled section where there is one, and otherwise each question's."""
        return [self.overall] if self.overall else list(self.questions.values())

    @property
    def leading_entries(self) -> list[RunScores]:
        """Each run's scores in those sections."""
        return [entry for section in self.leading_sections for entry in section.models]

    @property
    def named_sections(self) -> list[tuple[str, QuestionSection]]:
        """Every section once, with its name in a sheet. The pool comes first."""
        pool = [("(all)", self.overall)] if self.overall and self.overall.is_pool else []
        return pool + list(self.questions.items())

    def without_baselines(self, entries: list[RunScores]) -> list[RunScores]:
        """Leave out the baselines, unless nothing else is left. A yardstick's weaknesses are no news."""
        return [entry for entry in entries if entry.model not in self.baselines] or entries


def read_report(text: str) -> Report:
    """Read a stored report of any release."""
    return Report.model_validate_json(text)


def _default_if_not_stored(model: type[Figures], **defaults: object) -> None:
    assert defaults.keys() <= model.model_fields.keys()
    model.stored_defaults = defaults


# A stored report is never rewritten. These stand in for what 0.1.0 did not store.
_default_if_not_stored(Report, steps=[], examples=[], carried_over=None, savings=None)
_default_if_not_stored(Slice, tools={})
_default_if_not_stored(QuestionSection, tolerance=None)
_default_if_not_stored(RunScores, baseline=None, quotes=None, quote_rates=None)
_default_if_not_stored(ModelRunFacts, quotes=None, quote_rates=None)
_default_if_not_stored(ToolPairs, better=None)
_default_if_not_stored(Comparison, state="undecided", rests_on=None, late_acts=None, earlier=[], baseline=None)
_default_if_not_stored(Decision, set_blind_for=[])
_default_if_not_stored(Person, judged_after_results=[])
_default_if_not_stored(ToolResult, late_acts=None)
_default_if_not_stored(WorstOutput, parts=[], render="auto")
_default_if_not_stored(RuleTest, more_cases=None)
_default_if_not_stored(SampleUsed, dropped=False)
_default_if_not_stored(TrialResults, unmet=None, attempt=1)

if TYPE_CHECKING:
    # mypy refuses a misspelt key. If it ever stops, these ignores become unused and `make lint` fails.
    read_report("").headlin  # type: ignore[attr-defined]  # noqa: B018
    read_report("").questions[""].models[0].accuracy.valeu  # type: ignore[attr-defined]  # noqa: B018
    StudyName(slug="", titel="")  # type: ignore[call-arg]
