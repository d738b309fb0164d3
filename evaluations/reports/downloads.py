"""A snapshot as a file to download."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass

from evaluations.errors import NotFound
from evaluations.models import Reviewer, Snapshot
from evaluations.reports.layout import as_html, as_workbook
from evaluations.reports.pruning import keep_snapshot
from evaluations.reports.report import read_report
from evaluations.studies.events import EventKey, emit


def as_json(snapshot: Snapshot) -> str:
    """Give the stored JSON, indented."""
    return json.dumps(snapshot.report, ensure_ascii=False, indent=1)


WRITERS: dict[str, Callable[[Snapshot], bytes]] = {
    "html": lambda snapshot: as_html(read_report(snapshot.text)).encode(),
    "json": lambda snapshot: as_json(snapshot).encode(),
    "xlsx": lambda snapshot: as_workbook(read_report(snapshot.text)),
}


@dataclass(frozen=True)
class Download:
    name: str
    file: io.BytesIO


def download(reader: Reviewer, snapshot: Snapshot, kind: str) -> Download:
    """Make a file of a snapshot that `numbered_snapshot` gave this reader."""
    if kind not in WRITERS:
        raise NotFound(f"A report downloads as {', '.join(WRITERS)}.")
    keep_snapshot(snapshot)
    file = io.BytesIO(WRITERS[kind](snapshot))
    emit(reader.study, reader, EventKey.REPORT_DOWNLOADED, number=snapshot.number, format=kind)
    return Download(f"{reader.study.slug}-report-{snapshot.number}.{kind}", file)
