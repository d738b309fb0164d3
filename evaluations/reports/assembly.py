"""Puts a report together from its sections: first all the reading, then all the computing."""

from dataclasses import dataclass
from typing import get_args

from django.utils import timezone

from evaluations import __version__
from evaluations.formats.versions import REPORT
from evaluations.reports.reading.outputs import Outputs, read_outputs
from evaluations.reports.report import QuestionSection, Report, StudyName
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections import audit, citations, people, quotes, savings, slices, steps, workflow
from evaluations.reports.sections.models import compute as models
from evaluations.reports.sections.models.layout import MODELS
from evaluations.reports.sections.models.runs import score_runs
from evaluations.reports.sections.models.verdicts import ModelContest, read_contest
from evaluations.reports.sections.review import compute as review
from evaluations.reports.sections.review.layout import AGREEMENT, QUESTIONS, REFERENCE
from evaluations.reports.sections.scorers import compute as scorers
from evaluations.reports.sections.scorers.layout import SCORERS
from evaluations.reports.sections.tools import compute as tools
from evaluations.reports.sections.tools.layout import OUTPUTS, TOOLS
from evaluations.reports.sections.tools.reading import ToolRecords, read_tool_records
from evaluations.reports.sections.trial import compute as trial
from evaluations.reports.sections.trial.layout import TRIAL
from evaluations.reports.values import CheckKey, CheckWithQuestion, Severity
from evaluations.trials.results import TrialRecords

# In the order of the page, the text and the workbook.
SECTIONS = (
    REFERENCE,
    SCORERS,
    TOOLS,
    OUTPUTS,
    steps.STEPS,
    MODELS,
    citations.CITATIONS,
    quotes.QUOTES,
    AGREEMENT,
    QUESTIONS,
    slices.SLICES,
    workflow.WORKFLOW,
    audit.AUDIT,
    TRIAL,
    savings.SAVINGS,
    people.PEOPLE,
)
CHECKS: dict[CheckKey, str] = {
    "origin": "Who made the reference?",
    "support": "What has enough examples?",
    "unit": "What is independent?",
    "fresh": "Is the set fresh?",
    "task": "Do the labels match the task?",
    "helps": "Does the model help reviewers?",
}


@dataclass(frozen=True)
class Records:
    """All that a report needs from the database: the rows that every section shares, and what each reads for itself."""

    data: ReportData
    outputs: Outputs
    scorers: scorers.ScorerRecords | None
    tools: ToolRecords | None
    contest: ModelContest
    passages: dict[str, citations.Retrieved]
    quotes: dict[int, quotes.RunQuotes]
    audit: audit.AuditFigures
    trial: TrialRecords | None
    steps: steps.StepRecords
    savings: savings.Savings | None
    people: people.PeopleRecords


def read_records(data: ReportData) -> Records:
    """Make every query that the sections need. Call it within the `settled_view` in which `data` was read."""
    outputs = read_outputs(data.rows)
    return Records(
        data=data,
        outputs=outputs,
        scorers=scorers.read(data.rows, outputs),
        tools=read_tool_records(data, outputs),
        contest=read_contest(data),
        passages=citations.read(data.rows),
        quotes=quotes.read(data.rows),
        audit=audit.read(data),
        trial=trial.read(data),
        steps=steps.read(data.rows),
        savings=savings.read(data.rows),
        people=people.read(data.rows),
    )


def compute_report(records: Records) -> Report:
    """Compute the figures and say what they mean, without a query. The report gets its number when it is stored."""
    data, study = records.data, records.data.rows.study
    reviewed, audits = review.compute(data), scorers.compute(data, records.scorers)
    runs, tried = score_runs(data), trial.compute(data, records.trial)
    cited = citations.compute(data, runs, records.passages, records.quotes)
    scored = models.compute(data, runs, records.contest, cited.of_runs)
    described = models.describe_runs(data.rows)
    quotes.add_quotes(data, records.quotes, described, scored)
    compared = tools.compute(data, records.tools, audits, tried)
    sliced = slices.compute(data, runs, compared.tables)
    sections = {
        key: QuestionSection(
            **dict(section),
            **dict(scored[key]),
            **dict(compared.questions[key]),
            retrievers=cited.of_retrievers[key],
            slices=sliced[key],
        )
        for key, section in reviewed.sections.items()
    }
    report = Report(
        format=REPORT,
        number=0,
        study=StudyName(slug=study.slug, title=study.title),
        version=__version__,
        computed_at=timezone.now().isoformat(timespec="seconds"),
        headline="",
        findings=[],
        examples=[],
        checks=[],
        **dict(reviewed.totals),
        **dict(records.audit),
        carried_over=review.count_carried(data, records.outputs),
        questions={key: section for key, section in sections.items() if key is not None},
        overall=sections[reviewed.overall.key] if reviewed.overall else None,
        scorers=audits,
        models=described,
        workflow=workflow.compute(data),
        trial=tried,
        comparison=compared.comparison,
        decision=compared.decision,
        steps=steps.compute(data, records.steps),
        savings=records.savings,
        people=people.compute(data, records.people, reviewed.overall),
        unblindings=records.people.unblindings,
    )
    return _with_meaning(report)


def _with_meaning(report: Report) -> Report:
    findings = (finding for section in SECTIONS for finding in section.findings(report))
    answers = {check.key: check for section in SECTIONS for check in section.checks(report)}
    report.headline = next(filter(None, (section.headline(report) for section in SECTIONS)))
    report.findings = sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))
    report.checks = [CheckWithQuestion(**vars(answers[key]), question=words) for key, words in CHECKS.items()]
    return report
