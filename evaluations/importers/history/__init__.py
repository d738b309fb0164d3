"""Restores an export's history.jsonl into a new study, between its outputs and its labels.

`exports.history` writes the file, and docs/study-folder.md describes its entries.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from django.db.models import Max

from evaluations.importers.history.audits import restore_examined, restore_mappings
from evaluations.importers.history.decisions import restore_acts, restore_sign_offs, restore_tag_checks, restore_terms
from evaluations.importers.history.discards import restore_discards
from evaluations.importers.history.frozen import FrozenSets
from evaluations.importers.history.guesses import restore_guesses
from evaluations.importers.history.guidance import guidance_readers
from evaluations.importers.history.records import ReviewRecords
from evaluations.importers.history.sample import restore_placements, restore_sample
from evaluations.importers.history.stopping import restore_stopping
from evaluations.importers.history.threads import restore_remarks
from evaluations.importers.history.trials import TrialHistory
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.importers.sources import Source
from evaluations.models import Answer, PastEntry, Study

FILE = "history.jsonl"


def import_history(load: Load, source: Source) -> None:
    assert source.folder
    records = ReviewRecords(load)
    frozen = FrozenSets(load, source.folder, records.targets)
    trials = TrialHistory(load, records.targets)
    readers: dict[str, Callable[[list[Row]], None]] = {
        "state": partial(_restore_state, load),
        **guidance_readers(load),
        "stopping": partial(restore_stopping, load),
        "question": records.questions,
        "retired_item": records.retired_items,
        "exclusion": records.exclusions,
        "discard": partial(restore_discards, load),
        "answer": records.answers,
        "ruling": records.rulings,
        "remark": partial(restore_remarks, records),
        "exposure": records.exposures,
        "bar": records.bars,
        "reference_set": frozen.sets,
        "frozen_item": frozen.items,
        "guess": partial(restore_guesses, load),
        "examined": partial(restore_examined, load),
        "mapping": partial(restore_mappings, load),
        "terms": partial(restore_terms, load),
        "act": partial(restore_acts, load),
        "tag_check": partial(restore_tag_checks, records),
        "sign_off": partial(restore_sign_offs, load),
        "sample": partial(restore_sample, load),
        "placement": partial(restore_placements, load),
        **trials.readers(),
    }
    for rows in load.chunks(source):
        kinds = defaultdict(list)
        for row in rows:
            kinds[row.need("entry")].append(row)
        for kind, read in readers.items():
            if kind in kinds:
                read(kinds.pop(kind))
        load.insert(PastEntry, ["entry"], [(dict(row.cells),) for others in kinds.values() for row in others])
    frozen.store_items()
    trials.fix_cases()
    load.superseded_through = Answer.everything.filter(batch=load.batch).aggregate(last=Max("pk", default=0))["last"]


def _restore_state(load: Load, rows: list[Row]) -> None:
    for row in rows:
        load.exported_closed = bool(row.need_one_of("state", [Study.State.CLOSED]))
