"""history.jsonl: what an export's tables cannot hold. `importers.history` reads it back, in this order."""

from collections.abc import Iterable, Iterator

from django.db.models import Exists, Min, OuterRef

from evaluations.assignment.positions import slot_name
from evaluations.models import (
    Answer,
    Assignment,
    Case,
    Event,
    Exposure,
    Guess,
    Item,
    Opening,
    Output,
    PastEntry,
    Placement,
    Prediction,
    Question,
    Reviewer,
    Ruling,
    Sample,
    Study,
)
from evaluations.references.decisions import decision_entries
from evaluations.references.examinations import examined_entries
from evaluations.references.mapped import own_mappings
from evaluations.references.records import (
    Record,
    answer_records,
    answers,
    item_columns,
    prediction_records,
    records,
    ruling_records,
    stamp,
)
from evaluations.references.rows import pages
from evaluations.references.trial_history import trial_entries

_RETIREMENT = {"retired": "item__retired", "retired_item": "item__uid"}
_OUTPUT = {"case": "output__case__key", "tool": "output__tool", "run": "output__run"}


def history(study: Study) -> Iterator[Record]:
    flags = ("action", "after_suggestions", "after_unblinding", "by_own_reviewer")
    seen = {**item_columns(), "case": "case__key", "reviewer": "reviewer__name", **_RETIREMENT}
    members = Reviewer.objects.filter(study=study).exclude(role="")
    kinds: dict[str, Iterable[Record]] = {
        "question": _questions(study),
        "retired_item": _retired_items(study),
        "replaced_document": _replaced_documents(study),
        "exclusion": records(
            Case.with_exercises.filter(study=study).exclude(exclusion=""), case="key", reason="exclusion"
        ),
        "answer": answer_records(answers(study, standing=False), **_RETIREMENT),
        "ruling": ruling_records(Ruling.objects.filter(study=study), *flags, **_RETIREMENT),
        "exposure": records(Exposure.objects.filter(study=study), "kind", "reason", "at", **seen),
        "prediction": prediction_records(Prediction.objects.filter(study=study, item__retired=True), **_RETIREMENT),
        "sample": records(Sample.objects.filter(study=study), "question", "scorer"),
        "placement": records(Placement.objects.filter(study=study), "cohort", "stratum", "drawn", "picked", **_OUTPUT),
        "guess": records(
            Guess.objects.filter(study=study),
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
        **decision_entries(study),
        **trial_entries(study),
        "role": records(members, "role", "active", reviewer="name"),
        "event": records(Event.objects.filter(study=study), "action", "detail", "at", reviewer="actor__name"),
    }
    for kind, entries in kinds.items():
        for entry in entries:
            if "retired" in entry:
                entry["retired_item"] = str(entry["retired_item"]) if entry.pop("retired") else ""
            yield {"entry": kind, **entry}
    for record in records(PastEntry.objects.filter(study=study), "entry"):
        yield record["entry"] | {"imported": True}


def _questions(study: Study) -> Iterator[Record]:
    questions = Question.objects.filter(study=study)
    for current in (True, False):
        yield from records(
            questions.filter(current=current), "version", "current", "position", "definition", question="key"
        )


def _retired_items(study: Study) -> Iterator[Record]:
    """Those that another entry points at."""
    answered, ruled, seen = (Exists(model.objects.filter(item=OuterRef("pk"))) for model in (Answer, Ruling, Exposure))
    items = Item.with_exercises.filter(answered | ruled | seen, study=study, retired=True)
    return records(items, "retired", retired_item="uid", **item_columns(""), version="question__version")


def _replaced_documents(study: Study) -> Iterator[Record]:
    """The texts that the spans of retired items point into: one entry for each case and text."""
    items = Item.with_exercises.filter(study=study, former_document__isnull=False)
    firsts = items.values("case", "former_document").annotate(first=Min("pk")).values("first")
    text = {"text": "former_document__text", "failure": "former_document__failure"}
    return records(items.filter(pk__in=firsts), case="case__key", **text)


def _assignments(study: Study) -> Iterator[Record]:
    columns = ("task__case__key", "reviewer__name", "task__purpose", "state", "skip_reason", "seconds")
    names = ("case", "reviewer", "purpose", "state", "reason", "seconds")
    times = ("dealt_at", "ended_at", "revealed_at")
    for page in pages(Assignment.objects.filter(study=study), "slots", *columns, *times, size=500):
        shown = {pk for _, slots, *_ in page for outputs in slots for pk in outputs}
        outputs = {
            pk: (tool, run)
            for pk, tool, run in Output.with_exercises.filter(pk__in=shown).values_list("pk", "tool", "run")
        }
        for _, slots, *values in page:
            yield {
                **dict(zip(names, values, strict=False)),
                **dict(zip(times, map(stamp, values[len(names) :]), strict=True)),
                "slots": [
                    {"slot": slot_name(index), "tool": outputs[pk][0], "run": outputs[pk][1]}
                    for index, pks in enumerate(slots)
                    for pk in pks
                ],
            }
