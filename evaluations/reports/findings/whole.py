"""All that a report says in sentences: its headline, its findings and the six questions."""

from dataclasses import asdict
from typing import get_args

from evaluations.reports.findings import audit, checks, models, reference, scorers, tools, trial
from evaluations.reports.findings.values import Severity
from evaluations.reports.sections import Json


def interpret(report: Json) -> Json:
    topics = (reference, scorers, tools, models, audit, trial)
    findings = [finding for topic in topics for finding in topic.findings(report)]
    findings.sort(key=lambda finding: get_args(Severity).index(finding.severity))
    # A later answer to one of the six questions replaces an earlier one.
    answers = {check.key: check for topic in (checks, scorers, tools, audit, trial) for check in topic.checks(report)}
    return {
        "headline": tools.headline(report) or scorers.headline(report) or checks.headline(report),
        "findings": [asdict(finding) for finding in findings],
        "checks": [{"question": checks.QUESTIONS[key]} | asdict(check) for key, check in answers.items()],
    }
