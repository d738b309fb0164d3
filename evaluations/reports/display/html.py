"""A report as one HTML file that needs nothing else."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from evaluations.reports.sections import Json

STYLESHEETS = ("css/base.css", "css/report.css", "css/tools.css")
# The parts of the page and of the file, in order.
TEMPLATES = (
    "scorers/report.html",
    "report/tools/all.html",
    "report/models.html",
    "report/citations.html",
    "report/agreement.html",
    "report/questions.html",
    "report/slices.html",
    "report/workflow.html",
    "audit/report.html",
    "trials/section.html",
    "report/people.html",
)


def file_context(report: Json) -> Json:
    """For report/file.html, and for templates that extend it."""
    css = "\n".join(Path(str(finders.find(name))).read_text(encoding="utf-8") for name in STYLESHEETS)
    return {"report": report, "templates": TEMPLATES, "css": css}


def as_html(report: Json) -> str:
    return render_to_string("report/file.html", file_context(report))
