"""The entries of history.jsonl that hold a study's trials. `importers.trials` reads them back."""

from collections.abc import Iterable

from evaluations.models import Lookup, Study, Trial, TrialItem, TrialSeat
from evaluations.references.records import Record, item_columns, records, stamp


def trial_entries(study: Study) -> dict[str, Iterable[Record]]:
    plan = ("reference", "reference_sha256", "model", "model_run", "timing", "primary", "seed", "simulated", "left_out")
    trials = records(Trial.objects.filter(study=study), *plan, "ended_at", trial="number", at="started_at")
    items = TrialItem.objects.filter(study=study, item__retired=False)
    frozen = ("reference", "origin", "suggestion", "spans", "rationale", "passages")
    seat = {"trial": "trial__number", "reviewer": "reviewer__name", "case": "case__key"}
    of_lookup = {name: f"seat__{path}" for name, path in seat.items()}
    return {
        "trial": (each | {"ended_at": stamp(each["ended_at"] or None)} for each in trials),
        "trial_item": records(items, *frozen, trial="trial__number", **item_columns()),
        "trial_seat": records(TrialSeat.objects.filter(study=study), "arm", "state", "seconds", "replaced", **seat),
        "lookup": records(Lookup.objects.filter(study=study), "kind", "query", "span", "at", **of_lookup),
    }
