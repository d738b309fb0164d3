"""A snapshot as a file to download."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass

from evaluations.blinding.sight import require_unblinded
from evaluations.errors import NotFound
from evaluations.models import Reviewer, Snapshot
from evaluations.reports.display.html import as_html
from evaluations.reports.display.sheets import as_workbook
from evaluations.reports.pruning import keep_snapshot
from evaluations.reports.sections import Json
from evaluations.studies.events import EventKey, emit


def as_json(report: Json) -> str:
    return json.dumps(report, ensure_ascii=False, indent=1)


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
    keep_snapshot(snapshot)
    file = io.BytesIO(WRITERS[kind](snapshot.report))
    emit(admin.study, admin, EventKey.REPORT_DOWNLOADED, number=snapshot.number, format=kind)
    return Download(f"{admin.study.slug}-report-{snapshot.number}.{kind}", file)
