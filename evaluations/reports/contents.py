"""The parts of the report, in the order in which they are computed and shown."""

from evaluations.reports import (
    audit,
    checks,
    citations,
    findings,
    model_findings,
    people,
    review,
    scorer_findings,
    scorers,
    scores,
    sheets,
    slices,
    summary,
    trial,
    trial_words,
    workflow,
)
from evaluations.reports.parts import Part
from evaluations.reports.tools import comparison, gates
from evaluations.reports.tools import findings as tool_findings
from evaluations.reports.tools import summary as tool_summary

PARTS = (
    Part(review.compute, findings.about_the_reference, checks.six_answers, checks.headline),
    Part(
        scorers.compute,
        scorer_findings.findings,
        scorer_findings.checks,
        scorer_findings.headline,
        template="scorers/report.html",
        sheets=scorer_findings.sheets,
        lines=scorer_findings.lines,
    ),
    Part(
        comparison.compute,
        tool_findings.about_tools,
        tool_findings.checks,
        tool_findings.headline,
        template="report/tools/all.html",
        sheets=tool_summary.sheets,
        lines=tool_summary.lines,
    ),
    Part(
        scores.compute,
        model_findings.about_models,
        template="report/models.html",
        sheets=sheets.models,
        lines=summary.models,
    ),
    Part(citations.compute, template="report/citations.html", sheets=sheets.citations),
    Part(template="report/agreement.html", sheets=sheets.agreement, lines=summary.agreement),
    Part(template="report/questions.html"),
    Part(slices.compute, template="report/slices.html", sheets=sheets.slices),
    Part(workflow.compute, template="report/workflow.html", sheets=sheets.workflow, lines=summary.workflow),
    Part(
        audit.compute,
        audit.findings,
        audit.checks,
        template="audit/report.html",
        sheets=audit.sheets,
        lines=audit.lines,
    ),
    Part(
        trial.compute,
        trial_words.findings,
        trial_words.checks,
        template="trials/section.html",
        sheets=trial_words.sheets,
        lines=trial_words.lines,
    ),
    # After the trial, whose verdict can be a gate.
    Part(gates.compute),
    Part(people.compute, template="report/people.html", sheets=sheets.people),
)
