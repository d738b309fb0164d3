"""Stored rows as the records of an export, with real keys and names in place of ids.

Every record of a kind has every column. Text that is absent is "", so that a column's type is clear from any row.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.assignment.positions import slot_name
from evaluations.models import Answer, Prediction, Probe, ProbeVerdict, Ruling, Study
from evaluations.references.rows import pages

Record = dict[str, Any]

# Each column that names an item, and where an item has it.
ADDRESS = {
    "case": "case__key",
    "question": "question__key",
    "tool": "output__tool",
    "run": "output__run",
    "other_tool": "other__tool",
    "other_run": "other__run",
    "field": "field",
}
_NUMBERS = frozenset({"seconds", "cost", "confidence", "rank"})
_SWAPPED = {"tool": "other_tool", "run": "other_run", "slot": "other_slot"}
_OPPOSITE = {"win": "loss", "loss": "win"}


def item_columns(prefix: str = "item__") -> dict[str, str]:
    return {name: prefix + path for name, path in ADDRESS.items()}


def records(rows: QuerySet[Any], *same: str, **paths: str) -> Iterator[Record]:
    """Each row by age, with the columns of `paths` and then the fields that keep their names."""
    names = (*paths, *same)
    absent = [None if name in _NUMBERS or name == "suggestion" else "" for name in names]
    for page in pages(rows, *paths.values(), *same, size=500):
        for _, *values in page:
            record: Record = {
                name: gap if value is None else value for name, gap, value in zip(names, absent, values, strict=True)
            }
            if isinstance(record.get("at"), datetime):
                record["at"] = stamp(record["at"])
            yield record


def stamp(at: datetime | None) -> str | None:
    return at.isoformat(timespec="microseconds") if at else None


def answers(study: Study, *, standing: bool) -> QuerySet[Answer]:
    """The answers that count now, or else those that were superseded, taken back or given to a retired item."""
    later = Answer.objects.filter(
        item=OuterRef("item"), reviewer=OuterRef("reviewer"), stage=OuterRef("stage"), pk__gt=OuterRef("pk")
    )
    counts = ~Exists(later) & Q(item__retired=False) & ~Q(label="")
    return Answer.objects.filter(counts if standing else ~counts, study=study)


def answer_records(rows: QuerySet[Answer], **extra: str) -> Iterator[Record]:
    said = ("label", "origin", "stage", "spans", "note", "seconds", "at", "suggestion", "picked", "marks", "metadata")
    shown = {"slots": "assignment__slots", "slot": "item__output", "other_slot": "item__other"}
    for record in records(rows, *said, "page_quotes", **item_columns(), reviewer="reviewer__name", **extra, **shown):
        slots = record.pop("slots")
        record["imported"] = slots == ""
        for side in ("slot", "other_slot"):
            places = [slot_name(index) for index, outputs in enumerate(slots) if record[side] in outputs]
            record[side] = places[0] if places else str(record["metadata"].get(side, ""))
        yield record


def winner_first(record: Record) -> Record:
    if record["other_tool"] and record["label"] == "loss":
        for one, other in _SWAPPED.items():
            record[one], record[other] = record[other], record[one]
        record["label"], record["suggestion"] = "win", _OPPOSITE.get(record["suggestion"], record["suggestion"])
    return record


def ruling_records(rows: QuerySet[Ruling], *flags: str, **extra: str) -> Iterator[Record]:
    said = ("label", "origin", "spans", "page_quotes", "at", "metadata")
    return records(rows, *said, *flags, **item_columns(), reviewer="reviewer__name", note="reason", **extra)


def prediction_records(rows: QuerySet[Prediction], **extra: str) -> Iterator[Record]:
    said = ("label", "error", "confidence", "spans", "rationale", "metadata")
    return records(rows, *said, **item_columns(), model="model_run__model", model_run="model_run__run", **extra)


def probe_records(probes: QuerySet[Probe]) -> Iterator[Record]:
    """One for each probe, and then one for each verdict on it."""
    original = {"case": "output__case__key", "tool": "output__tool", "run": "output__run"}
    columns = original | {"question": "question", "probe": "kind", "text": "text"}
    said = ("model", "label", "error", "rationale")
    for record in records(probes, **columns):
        yield record | dict.fromkeys(said, "") | {"metadata": {}}
    of_probe = {name: f"probe__{path}" for name, path in columns.items()}
    yield from records(ProbeVerdict.objects.filter(probe__in=probes), *said, "metadata", **of_probe)
