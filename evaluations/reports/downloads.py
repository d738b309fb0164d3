"""A snapshot as text, JSON, one self-contained HTML file or a workbook."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from evaluations.blinding.sight import require_unblinded
from evaluations.errors import NotFound
from evaluations.formats.writers import Sheet, write_xlsx
from evaluations.models import Reviewer, Snapshot
from evaluations.reports.contents import PARTS
from evaluations.reports.parts import Json
from evaluations.reports.wording import unit_counts
from evaluations.studies.log import record

STYLESHEETS = ("css/base.css", "css/report.css", "css/tools.css")
TEMPLATES = [part.template for part in PARTS if part.template]


def as_json(report: Json) -> str:
    return json.dumps(report, ensure_ascii=False, indent=1)


def as_text(report: Json) -> str:
    lines = [report["study"]["title"], report["headline"], ""]
    lines += [f"{name}: {value}" for name, value in _facts(report)]
    lines += ["", "Findings"] if report["findings"] else []
    for finding in report["findings"]:
        lines += [f"  [{finding['severity']}] {finding['text']}", f"    Next: {finding['next_step']}"]
    lines += ["", "Before you compare this score"]
    lines += [f"  {check['question']} {check['answer']}. {check['text']}" for check in report["checks"]]
    lines += [line for part in PARTS for line in part.lines(report)]
    return "\n".join(line.replace("\n", " ") for line in lines)


def file_context(report: Json) -> Json:
    """For report/file.html, and for templates that extend it."""
    css = "\n".join(Path(str(finders.find(name))).read_text(encoding="utf-8") for name in STYLESHEETS)
    return {"report": report, "templates": TEMPLATES, "css": css}


def as_html(report: Json) -> str:
    return render_to_string("report/file.html", file_context(report))


def as_workbook(report: Json) -> bytes:
    summary = [("Study", report["study"]["title"]), ("Headline", report["headline"]), *_facts(report)]
    summary += [(check["question"], f"{check['answer']}. {check['text']}") for check in report["checks"]]
    sheets = [
        Sheet("Summary", ("about", "value"), summary),
        Sheet("Findings", ("severity", "code", "text", "next_step"), report["findings"]),
        *(sheet for part in PARTS for sheet in part.sheets(report) if sheet.rows),
    ]
    file = io.BytesIO()
    write_xlsx(file, sheets)
    return file.getvalue()


WRITERS: dict[str, Callable[[Json], bytes]] = {
    "html": lambda report: as_html(report).encode(),
    "json": lambda report: as_json(report).encode(),
    "xlsx": as_workbook,
}


@dataclass(frozen=True)
class Download:
    name: str
    file: io.BytesIO


def download(admin: Reviewer, snapshot: Snapshot, kind: str) -> Download:
    require_unblinded(admin)
    if kind not in WRITERS:
        raise NotFound(f"A report downloads as {', '.join(WRITERS)}.")
    file = io.BytesIO(WRITERS[kind](snapshot.report))
    record(admin.study, admin, "report_downloaded", number=snapshot.number, format=kind)
    return Download(f"{admin.study.slug}-report-{snapshot.number}.{kind}", file)


def _facts(report: Json) -> list[tuple[str, str]]:
    def counts(tally: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in tally.items()) or "no labels"

    return [
        ("Report", f"{report['number']}, computed {report['computed_at']} by Blindreview {report['version']}"),
        ("Reference", f"{report['reference']['source']} ({counts(report['reference']['origin'])})"),
        ("Units", unit_counts(report["units"])),
        ("Review", counts(report["status"])),
    ]
