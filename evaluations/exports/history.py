"""history.jsonl: what an export's tables cannot hold. `importers.history` reads it back, in this order."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

from django.db.models import Exists, Min, OuterRef

from evaluations.assignment.output_order import slot_name
from evaluations.corpus import passages
from evaluations.corpus.batches import without_undone_mark
from evaluations.corpus.paged_reads import read_pages
from evaluations.exports.guidance import guidance_entries
from evaluations.exports.records import (
    answer_records,
    format_time,
    item_columns,
    labelled_records,
    prediction_records,
    records,
    ruling_records,
)
from evaluations.exports.sight import HorizonCounter, bar_records
from evaluations.models import (
    Act,
    Answer,
    Assignment,
    Batch,
    Case,
    Correction,
    Event,
    Exposure,
    FrozenItem,
    Guess,
    Item,
    Lookup,
    Opening,
    Output,
    PastEntry,
    Placement,
    Prediction,
    Question,
    ReferenceSet,
    Remark,
    Reviewer,
    Ruling,
    Sample,
    SignOff,
    Study,
    TagCheck,
    Terms,
    Trial,
    TrialItem,
    TrialSeat,
    Worker,
)
from evaluations.references.examinations import examined_entries
from evaluations.references.mapped_labels import own_mappings
from evaluations.references.rows import FROZEN_FIELDS, Record
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.studies.events import EventKey
from evaluations.studies.horizons import Horizon
from evaluations.studies.stopping import read_standing

_RETIREMENT = {"retired": "item__retired", "retired_item": "item__uid"}
_NAMING_ITEMS = (Answer, Ruling, Exposure, FrozenItem, Remark, TagCheck)
_OUTPUT = {"case": "output__case__key", "tool": "output__tool", "run": "output__run"}


def history(study: Study) -> Iterator[Record]:
    members = Reviewer.objects.filter(study=study).exclude(role="")
    kinds: dict[str, Iterable[Record]] = {
        "state": [{"state": study.state}] if study.state == Study.State.CLOSED else [],
        **guidance_entries(study),
        "stopping": _stopping(study),
        "question": _questions(study),
        "retired_item": _retired_items(study),
        "replaced_document": _replaced_documents(study),
        passages.ENTRY: passages.read_corrected_passages(study),
        "correction": _corrections(study),
        "withdrawn_label": _withdrawn_labels(study),
        "exclusion": records(
            Case.with_exercises.filter(study=study).exclude(exclusion=""), case="key", reason="exclusion"
        ),
        "discard": records(
            Reviewer.objects.filter(study=study).exclude(discarded_at=None),
            reviewer="name",
            reason="discard_reason",
            at="discarded_at",
        ),
        "answer": answer_records(study, standing=False, **_RETIREMENT),
        "ruling": ruling_records(study, Ruling.objects.filter(study=study), "action", *RULING_FLAGS, **_RETIREMENT),
        "remark": _remarks(study),
        "exposure": _exposures(study),
        "bar": bar_records(study),
        "prediction": prediction_records(
            study, Prediction.objects.filter(study=study, item__retired=True), **_RETIREMENT
        ),
        "reference_set": _reference_sets(study),
        "frozen_item": _frozen_items(study),
        "sample": records(Sample.everything.filter(study=study), "question", "scorer", "dropped_at_version"),
        "placement": records(Placement.objects.filter(study=study), "cohort", "stratum", "drawn", "picked", **_OUTPUT),
        "guess": records(
            Guess.with_discarded.filter(study=study),
            "choices",
            "tools_in_slot",
            "at",
            reviewer="reviewer__name",
            guess="tool",
            **_OUTPUT,
        ),
        "assignment": _assignments(study),
        "opening": records(Opening.objects.filter(study=study), "splits", "reason", "at", reviewer="reviewer__name"),
        "examined": examined_entries(study),
        "mapping": own_mappings(study),
        **_decisions(study),
        **_trials(study),
        "role": records(members, "role", "active", reviewer="name"),
        "consent": records(
            Worker.objects.filter(study=study), reviewer="reviewer__name", text="link__consent", at="consented_at"
        ),
        "event": _events(study),
    }
    for kind, entries in kinds.items():
        for entry in entries:
            if "retired" in entry:
                entry["retired_item"] = str(entry["retired_item"]) if entry.pop("retired") else ""
            yield {"entry": kind, **entry}
    for record in records(PastEntry.objects.filter(study=study), "entry", "batch"):
        yield record["entry"] | {"imported": record["batch"] is not None}


def set_path(reference: ReferenceSet) -> str:
    """Where an export holds a set's zip."""
    return f"references/{reference.name}.zip"


def _stopping(study: Study) -> Iterator[Record]:
    if standing := read_standing(study).model_dump(mode="json", exclude_defaults=True, exclude={"since"}):
        yield {"standing": standing, "decided_at": format_time(study.decided_at) if study.decided_at else ""}


def _events(study: Study) -> Iterator[Record]:
    for each in records(Event.objects.filter(study=study), "action", "detail", "at", reviewer="actor__name"):
        yield each | {"action": EventKey(each["action"]).phrase}


def _questions(study: Study) -> Iterator[Record]:
    """An entry for each question, the current ones first. Labels are spelt as their answers have them."""
    for each in Question.objects.filter(study=study).order_by("-current", "pk"):
        definition = each.scheme.definition() if each.stored_labels else each.definition
        about = {"version": each.version, "current": each.current, "position": each.position}
        yield {"question": each.key, **about, "definition": definition}


def _retired_items(study: Study) -> Iterator[Record]:
    """The retired items that another entry points at."""
    tables = (getattr(model, "with_discarded", model.objects) for model in _NAMING_ITEMS)
    named = (Exists(rows.filter(item=OuterRef("pk"))) for rows in tables)
    items = Item.with_exercises.filter(reduce(or_, named), study=study, retired=True)
    return records(items, "retired", retired_item="uid", **item_columns(""), version="question__version")


def _replaced_documents(study: Study) -> Iterator[Record]:
    """The texts that the spans of retired items point into: one entry for each case and text."""
    items = Item.with_exercises.filter(study=study, former_document__isnull=False)
    firsts = items.values("case", "former_document").annotate(first=Min("pk")).values("first")
    text = {"text": "former_document__text", "failure": "former_document__failure"}
    return records(items.filter(pk__in=firsts), case="case__key", **text)


def _corrections(study: Study) -> Iterator[Record]:
    """What each corrected row said before. Answers from before `at` were given on that."""
    of_output = {"tool": "output__tool", "run": "output__run"}
    rows = Correction.objects.filter(study=study)
    for each in records(rows, "prediction", "before", "after", case="case__key", at="batch__created_at", **of_output):
        table = "predictions" if each.pop("prediction") else "outputs" if each["tool"] else "cases"
        # A document's text has an entry of its own.
        values = {when: {k: v for k, v in each[when].items() if k != "document"} for when in ("before", "after")}
        yield each | values | {"table": table}


def _withdrawn_labels(study: Study) -> Iterator[Record]:
    """The answers and rulings of the imports that were undone."""
    undone = Batch.objects.filter(study=study).exclude(undone_at=None)
    for model, said in ((Answer, ("stage", "note")), (Ruling, ("reason",))):
        rows = model._base_manager.filter(batch__in=undone)
        for each in labelled_records(study, rows, "origin", "spans", "at", *said, reviewer="reviewer__name"):
            names = ("case", "run", "other_run", "reviewer")
            yield {"stage": "ruling"} | each | {name: without_undone_mark(each[name]) for name in names}


def _remarks(study: Study) -> Iterator[Record]:
    remarks = Remark.objects.filter(study=study, item__in=Item.with_exercises.filter(study=study))
    return records(remarks, "kind", "text", "at", **item_columns(), **_RETIREMENT, reviewer="reviewer__name")


def _exposures(study: Study) -> Iterator[Record]:
    """What people saw. One that was about a withdrawn case or item names what is left of that."""
    seen = {**item_columns(), "case": "case__key", "reviewer": "reviewer__name", **_RETIREMENT}
    gone = {"case_id": "case", "case_gone": "case__batch__undone_at", "item_gone": "item__batch__undone_at"}
    counter = HorizonCounter(study)
    for each in records(Exposure.objects.filter(study=study), "kind", "reason", "at", "newest_output", **seen, **gone):
        case_id, case_gone, item_gone = map(each.pop, gone)
        reach = Horizon(case_id or 0, each.pop("newest_output"))
        if item_gone:
            each |= dict.fromkeys([*item_columns().keys() - {"case"}, *_RETIREMENT], "")
        if case_gone:
            each["case"] = ""
        yield each | (counter.count(reach) if each["kind"] == Exposure.Kind.UNBLINDED else {})


def _reference_sets(study: Study) -> Iterator[Record]:
    for each in ReferenceSet.objects.filter(study=study).select_related("frozen_by").order_by("number"):
        by = each.frozen_by.name if each.frozen_by else ""
        yield {"set": each.name, "file": set_path(each), "sha256": each.sha256, "reviewer": by}


def _frozen_items(study: Study) -> Iterator[Record]:
    frozen = [name for name in FROZEN_FIELDS if name != "label"]
    for reference in ReferenceSet.objects.filter(study=study).order_by("number"):
        rows = FrozenItem.objects.filter(copy=reference.copy_id)
        yield from ({"set": reference.name, **each} for each in labelled_records(study, rows, *frozen, **_RETIREMENT))


def _decisions(study: Study) -> dict[str, Iterable[Record]]:
    by, when = {"reviewer": "reviewer__name"}, ("after_unblinding", "at")
    checks, of_item = TagCheck.objects.filter(study=study), item_columns() | _RETIREMENT
    said = ("owner", "tool", "scope", "reason", "review_on", "at", "report_sha256", "report_text")
    signed = records(SignOff.objects.filter(study=study), *said, **by)
    return {
        "terms": records(Terms.objects.filter(study=study), "kind", "content", "seen", *when, **by),
        "act": records(Act.objects.filter(study=study), "kind", "changes", "seen", "at", **by),
        "tag_check": records(checks, "tag", "severity", "confirmed", "reason", *when, **of_item, **by),
        "sign_off": (entry | {"review_on": entry["review_on"].isoformat()} for entry in signed),
    }


def _trials(study: Study) -> dict[str, Iterable[Record]]:
    plan = ("reference", "reference_sha256", "model", "model_run", "timing", "primary", "seed", "simulated", "left_out")
    ends = ("finished_at", "ended_at")
    trials = records(
        Trial.objects.filter(study=study), *plan, "withdrawn_questions", *ends, trial="number", at="started_at"
    )
    items = TrialItem.objects.filter(study=study)
    seated = ("arm", "state", "seconds", "replaced", "family", "unreadable", "withdrawn")
    frozen = ("reference", "origin", "suggestion", "spans", "quotes", "rationale", "passages")
    seat = {"trial": "trial__number", "reviewer": "reviewer__name", "case": "case__key"}
    of_lookup = {name: f"seat__{path}" for name, path in seat.items()}
    return {
        "trial": (each | {end: format_time(each[end] or None) for end in ends} for each in trials),
        "trial_item": records(items, *frozen, trial="trial__number", **item_columns(), **_RETIREMENT),
        "trial_seat": records(TrialSeat.objects.filter(study=study), *seated, **seat),
        "lookup": records(Lookup.objects.filter(study=study), "kind", "query", "span", "at", **of_lookup),
    }


def _assignments(study: Study) -> Iterator[Record]:
    columns = ("task__case__key", "reviewer__name", "task__purpose", "state", "skip_reason", "seconds")
    names = ("case", "reviewer", "purpose", "state", "reason", "seconds")
    times = ("dealt_at", "ended_at", "revealed_at")
    assignments = Assignment.objects.filter(study=study, task__case__batch__undone_at=None)
    for page in read_pages(assignments, "slots", *columns, *times, size=500):
        shown = {pk for _, slots, *_ in page for outputs in slots for pk in outputs}
        outputs = {
            pk: (tool, run)
            for pk, tool, run in Output.with_exercises.filter(pk__in=shown).values_list("pk", "tool", "run")
        }
        for _, slots, *values in page:
            yield {
                **dict(zip(names, values, strict=False)),
                **dict(zip(times, map(format_time, values[len(names) :]), strict=True)),
                "slots": [
                    {"slot": slot_name(index), "tool": outputs[pk][0], "run": outputs[pk][1]}
                    for index, pks in enumerate(slots)
                    for pk in pks
                    if pk in outputs
                ],
            }
