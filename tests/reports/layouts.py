"""A report's JSON in each layout."""

from evaluations.reports import layout
from evaluations.reports.report import Report


def as_html(report):
    return layout.as_html(Report.model_validate(report))


def as_text(report):
    return layout.as_text(Report.model_validate(report))


def as_workbook(report):
    return layout.as_workbook(Report.model_validate(report))


def tiles(report, question=None):
    typed = Report.model_validate(report)
    return layout.tiles(typed, typed.questions[question] if question else None)
