"""Lays a report out as HTML, as plain text and as a workbook, section by section."""

import io
from collections.abc import Sequence
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from evaluations.formats.writers import Sheet, write_xlsx
from evaluations.reports.assembly import SECTIONS
from evaluations.reports.embedded_pictures import EmbeddedPictures
from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections.review.figures import question_alphas
from evaluations.reports.sections.review.findings import alpha_range
from evaluations.reports.summary.page import summarize, summary_lines
from evaluations.reports.values import Tile
from evaluations.reports.wording import count, unit_counts
from evaluations.schemes.label_words import STATUS_WORDS

STYLESHEETS = (
    "css/base.css",
    "css/report.css",
    "css/summary.css",
    "css/tools.css",
    "css/structure.css",
    "css/viewer.css",
)


def file_context(report: Report) -> dict[str, object]:
    """Give the context for report/file.html, and for templates that extend it."""
    css = "\n".join(Path(str(finders.find(name))).read_text(encoding="utf-8") for name in STYLESHEETS)
    return {"report": report, "css": css, "pictures": EmbeddedPictures(report.study.slug)}


def as_html(report: Report) -> str:
    """Write one HTML file that needs nothing else."""
    return render_to_string("report/file.html", file_context(report))


def as_text(report: Report) -> str:
    lines = [report.study.title, *summary_lines(summarize(report)), ""]
    lines += [f"{name}: {value}" for name, value in _facts(report)]
    lines += ["", "Findings"] if report.findings else []
    for finding in report.findings:
        lines += [f"  [{finding.severity}] {finding.text}", f"    Next: {finding.next_step}"]
    lines += ["", "Before you compare this score"]
    lines += [f"  {check.question} {check.answer}. {check.text}" for check in report.checks]
    lines += [line for section in SECTIONS for line in section.lines(report)]
    return "\n".join(line.replace("\n", " ") for line in lines)


def as_workbook(report: Report) -> bytes:
    """Write a workbook, with numbers as numbers."""
    summary = [("Study", report.study.title), ("Headline", report.headline), *_facts(report)]
    summary += [(check.question, f"{check.answer}. {check.text}") for check in report.checks]
    findings = [[one.severity, one.code, one.text, one.next_step] for one in report.findings]
    sheets = [
        Sheet("Summary", ("about", "value"), summary),
        Sheet("Findings", ("severity", "code", "text", "next_step"), findings),
        *(sheet for section in SECTIONS for sheet in section.sheets(report) if sheet.rows),
    ]
    file = io.BytesIO()
    write_xlsx(file, sheets)
    return file.getvalue()


def tiles(report: Report, only: QuestionSection | None = None) -> Sequence[Tile]:
    """Choose the four figures at the head of the report, or of the page of `only` one question."""
    return next(filter(None, (section.tiles(report, only) for section in SECTIONS)))


def _facts(report: Report) -> list[tuple[str, str]]:
    def counts(tally: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in tally.items()) or "no labels"

    measured = len(question_alphas(report.questions.values()))
    return [
        ("Report", f"{report.number}, computed {report.computed_at} by Blindreview {report.version}"),
        ("Reference", f"{report.reference.source} ({counts(report.reference.origin)})"),
        ("Covers", unit_counts(report.units)),
        ("Review", counts({STATUS_WORDS[name].lower(): items for name, items in report.status})),
        *[("Alpha", f"{alpha_range(report)}, over {count(measured, 'question')}")] * (measured > 1),
    ]
