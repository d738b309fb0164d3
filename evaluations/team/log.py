"""The study's log for its admins: who saw, changed and exported what, newest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from pydantic import BaseModel, Field

from evaluations.access.scope import require_role
from evaluations.blinding import exposures
from evaluations.formats.writers import csv_chunks
from evaluations.models import Event, Exposure, Reviewer, Role
from evaluations.schemes.validation import Text
from evaluations.studies.events import EventKey, emit
from evaluations.team import log_sentences

Kind = Literal["saw", "changed", "exported"]

PAGE = 100
EPOCH, TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
DOWNLOADS = [key for key in EventKey if key.endswith(".downloaded")]
BY_THE_RULE = (EventKey.REVIEW_DECIDED, EventKey.REVIEW_RESTARTED)
EXPORTS = Q(action__in=(*DOWNLOADS, EventKey.STUDY_EXPORTED, EventKey.BACKUP_TAKEN))


class LogChoice(BaseModel):
    kind: Kind | Literal[""] = ""
    # A reviewer's name.
    who: Text = ""


class LogFilters(LogChoice):
    # The id of the last line of the page before.
    after: Annotated[str, Field(pattern=r"^(-?[0-9]{1,17}\.[01]\.[0-9]{1,18})?$")] = ""


@dataclass(frozen=True)
class LogLine:
    id: str
    at: datetime
    # Null for the operator at the command line.
    who: str | None
    kind: Kind
    sentence: str


@dataclass(frozen=True)
class LogPage:
    results: list[LogLine]
    more: bool


def read_log(admin: Reviewer, filters: LogFilters) -> LogPage:
    """Read a page of the log from its two tables, merged by time, then table, then id.

    A page costs the same however far back it is.
    """
    require_role(admin, Role.ADMIN)
    unblinded, found = exposures.is_unblinded(admin), []
    if filters.kind != "saw":
        events = Event.objects.filter(study=admin.study_id)
        if filters.kind:
            events = events.filter(EXPORTS if filters.kind == "exported" else ~EXPORTS)
        page = list(_page(events, 0, "actor", filters).annotate(export=EXPORTS))
        names = log_sentences.Names(admin.study, page)
        for event in page:
            kind: Kind = "exported" if event.export else "changed"
            found.append(_line(event, 0, event.actor, kind, log_sentences.describe_event(event, unblinded, names)))
    if filters.kind in ("", "saw"):
        logged = Exposure.objects.filter(study=admin.study_id).select_related("case", "item__question")
        for seen in _page(logged, 1, "reviewer", filters):
            found.append(_line(seen, 1, seen.reviewer, "saw", log_sentences.describe_exposure(seen, unblinded)))
    found.sort(key=lambda line: _place(line.id), reverse=True)
    return LogPage(found[:PAGE], len(found) > PAGE)


def download_log(admin: Reviewer, choice: LogChoice) -> StreamingHttpResponse:
    exposures.require_unblinded(admin)
    emit(admin.study, admin, EventKey.LOG_DOWNLOADED)

    def rows() -> Iterator[tuple[str, str, str, str]]:
        after, more = "", True
        while more:
            page = read_log(admin, LogFilters(kind=choice.kind, who=choice.who, after=after))
            for line in page.results:
                after = line.id
                yield line.at.isoformat(timespec="seconds"), line.who or "", line.kind, line.sentence
            more = page.more

    chunks = csv_chunks(("at", "who", "kind", "sentence"), rows())
    name = content_disposition_header(True, f"{admin.study.slug}-log.csv")
    return StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": name})


def _page(rows: QuerySet[Any], table: int, person: str, filters: LogFilters) -> QuerySet[Any]:
    if filters.who:
        rows = rows.filter(**{f"{person}__name": filters.who})
    if filters.after:
        ticks, last_table, pk = _place(filters.after)
        at = EPOCH + max(ticks, (datetime.min.replace(tzinfo=UTC) - EPOCH) // TICK) * TICK
        rows = rows.filter(at__lte=at)
        if table >= last_table:
            rows = rows.exclude(at=at, pk__gte=pk if table == last_table else 0)
    return rows.select_related(person).order_by("-at", "-pk")[: PAGE + 1]


def _line(row: Event | Exposure, table: int, who: Reviewer | None, kind: Kind, did: str) -> LogLine:
    key = f"{(row.at - EPOCH) // TICK}.{table}.{row.pk}"
    nobody = "The stopping rule" if isinstance(row, Event) and row.action in BY_THE_RULE else "The operator"
    return LogLine(key, row.at, who.name if who else None, kind, f"{who.name if who else nobody} {did}")


def _place(key: str) -> tuple[int, ...]:
    return tuple(map(int, key.split(".")))
