"""Stored rows as the records of an export, with real keys and names in place of ids.

Every record of a kind has every column. Text that is absent is "", so that a column's type is clear from any row.
A label has its question's JSON type, as in the API and in a reference set.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.assignment.output_order import slot_name
from evaluations.corpus.item_status import is_latest_answer
from evaluations.corpus.paged_reads import read_pages
from evaluations.corpus.span_quotes import add_quotes, list_spans, with_quotes
from evaluations.formats.documents.model_quotes import worst_match
from evaluations.models import Answer, Item, Passage, Prediction, Probe, ProbeVerdict, Ruling, Study
from evaluations.references.rows import ADDRESS, Record
from evaluations.schemes.questions import OPPOSITE
from evaluations.studies.questions import questions_by_id

_NUMBERS = frozenset({"seconds", "cost", "confidence", "rank", "guidance_version"})
_SWAPPED = {"tool": "other_tool", "run": "other_run", "slot": "other_slot"}
_LABEL_COLUMNS = (
    *ADDRESS,
    *("reviewer", "label", "origin", "stage", "spans", "quotes", "note", "seconds", "at"),
    *("suggestion", "slot", "other_slot", "screen_id", "picked", "marks", "page_quotes", "imported", "metadata"),
    *("advised", "guidance_version"),
)
_RULING: Record = {
    **dict.fromkeys(("suggestion", "slot", "other_slot", "screen_id", "picked"), ""),
    **{"stage": "ruling", "seconds": None, "marks": [], "advised": False, "guidance_version": None},
}


def item_columns(prefix: str = "item__") -> dict[str, str]:
    return {name: prefix + path for name, path in ADDRESS.items()}


def records(rows: QuerySet[Any], *same: str, **paths: str) -> Iterator[Record]:
    """Each row by age, with the columns of `paths` and then the fields that keep their names."""
    names = (*paths, *same)
    absent = [None if name in _NUMBERS or name == "suggestion" else "" for name in names]
    for page in read_pages(rows, *paths.values(), *same):
        for _, *values in page:
            record: Record = {
                name: gap if value is None else value for name, gap, value in zip(names, absent, values, strict=True)
            }
            if isinstance(record.get("at"), datetime):
                record["at"] = format_time(record["at"])
            yield record


def labelled_records(
    study: Study, rows: QuerySet[Any], *same: str, item: str = "item__", **paths: str
) -> Iterator[Record]:
    """As `records`, with each row's item and label. `item` leads from a row to its item."""
    schemes = {pk: each.scheme for pk, each in questions_by_id(study.pk).items() if not each.scheme.typed_as_text}
    for record in records(rows, "label", *same, **item_columns(item), **paths, asked=f"{item}question"):
        if scheme := schemes.get(record.pop("asked")):
            for column in ("label", "suggestion"):
                if given := record.get(column):
                    # A prediction that is off the vocabulary stays as its model gave it.
                    with suppress(ValueError):
                        record[column] = scheme.typed(scheme.read(given))
        yield record


def format_time(at: datetime | None) -> str | None:
    return at.isoformat(timespec="microseconds") if at else None


def item_records(study: Study) -> Iterator[Record]:
    live = Item.objects.filter(study=study, retired=False)
    flags = {"excluded": "case__exclusion", "carried_over": "carried"}
    for item in labelled_records(study, live, "status", "origin", "queue", item="", **flags):
        yield item | {"label": None if item["label"] == "" else item["label"]} | {k: bool(item[k]) for k in flags}


def label_records(study: Study, rulings: QuerySet[Ruling]) -> Iterator[Record]:
    """The answers that count now, and then these rulings."""
    standing = answer_records(study, standing=True, screen_id="assignment__uid", cited="item")
    given = (_winner_first(each) | {"screen_id": str(each["screen_id"])} for each in standing)
    in_force = ruling_records(study, rulings, "batch", cited="item")
    ruled = (each | _RULING | {"imported": bool(each["batch"])} for each in in_force)
    for label in quoted(chain(given, ruled)):
        yield {column: label[column] for column in _LABEL_COLUMNS}


def quoted(rows: Iterable[Record]) -> Iterator[Record]:
    """Add the text and page of each row's spans. Its item's id, in `cited`, is taken out."""
    for row, quotes in with_quotes(rows, lambda row: (row["cited"], list_spans(row))):
        del row["cited"]
        yield add_quotes(row, quotes)


def passage_records(passages: QuerySet[Passage]) -> Iterator[Record]:
    same = ("retriever", "rank", "start", "end", "metadata")
    rows = records(passages, *same, case="case__key", question="question__key", cited="case")
    for row, quotes in with_quotes(rows, lambda row: (row["cited"], [(row["start"], row["end"])]), of_cases=True):
        del row["cited"]
        yield row | {"quotes": quotes}


def answer_records(study: Study, *, standing: bool, **extra: str) -> Iterator[Record]:
    """The answers that count now, or else those that were superseded, taken back, discarded or on a retired item."""
    counts = is_latest_answer() & Q(item__retired=False) & ~Q(label="") & Q(reviewer__discarded_at=None)
    rows = Answer.with_discarded.filter(counts if standing else ~counts, study=study)
    said = ("origin", "stage", "spans", "note", "seconds", "at", "suggestion", "picked", "marks", "page_quotes")
    told = ("advised", "guidance_version")
    shown = {"slots": "assignment__slots", "slot": "item__output", "other_slot": "item__other"}
    for record in labelled_records(study, rows, *said, *told, "metadata", reviewer="reviewer__name", **extra, **shown):
        slots = record.pop("slots")
        record["imported"] = slots == ""
        for side in ("slot", "other_slot"):
            places = [slot_name(index) for index, outputs in enumerate(slots) if record[side] in outputs]
            record[side] = places[0] if places else str(record["metadata"].get(side, ""))
        yield record


def _winner_first(record: Record) -> Record:
    if record["other_tool"] and record["label"] == "loss":
        for one, other in _SWAPPED.items():
            record[one], record[other] = record[other], record[one]
        record["label"], record["suggestion"] = "win", OPPOSITE.get(record["suggestion"], record["suggestion"])
    return record


def rulings_in_force(study: Study) -> QuerySet[Ruling]:
    """Each lead's latest ruling, unless the item has since been kept pending."""
    overturning = Q(action=Ruling.Action.KEEP) | Q(action=Ruling.Action.RULE, reviewer=OuterRef("reviewer"))
    later = Ruling.objects.filter(overturning, item=OuterRef("item"), pk__gt=OuterRef("pk"))
    return Ruling.objects.filter(~Exists(later), study=study, action=Ruling.Action.RULE, item__retired=False)


def ruling_records(study: Study, rows: QuerySet[Ruling], *flags: str, **extra: str) -> Iterator[Record]:
    said = ("origin", "spans", "page_quotes", "at", "metadata")
    return labelled_records(study, rows, *said, *flags, reviewer="reviewer__name", note="reason", **extra)


def prediction_records(study: Study, rows: QuerySet[Prediction], **extra: str) -> Iterator[Record]:
    """Each with `quote`, the model's own words, and the worst of their matches."""
    said = ("error", "confidence", "spans", "rationale", "metadata")
    paths = {"model": "model_run__model", "model_run": "model_run__run", "quote": "quotes"}
    for record in labelled_records(study, rows, *said, **paths, **extra):
        quotes = record["quote"]
        yield record | {"quote": [each["text"] for each in quotes], "quote_match": worst_match(quotes) or ""}


def probe_records(probes: QuerySet[Probe]) -> Iterator[Record]:
    """A record for each probe, and then one for each verdict on it."""
    original = {"case": "output__case__key", "tool": "output__tool", "run": "output__run"}
    columns = original | {"question": "question", "probe": "kind", "text": "text"}
    said = ("model", "label", "error", "rationale")
    for record in records(probes, **columns):
        yield record | dict.fromkeys(said, "") | {"metadata": {}}
    of_probe = {name: f"probe__{path}" for name, path in columns.items()}
    yield from records(ProbeVerdict.objects.filter(probe__in=probes), *said, "metadata", **of_probe)
