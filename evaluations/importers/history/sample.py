"""The entries that record the sample by which scorers are audited."""

from evaluations.corpus import batches
from evaluations.formats import cells
from evaluations.importers.load import Candidate, Load
from evaluations.importers.rows import Row
from evaluations.models import Placement, Sample
from evaluations.stats.strata import STRATA


def restore_sample(load: Load, rows: list[Row]) -> None:
    for row in rows:
        values = {"question": row.need("question", 100), "scorer": row.need("scorer")}
        version = row.read("dropped_at_version", cells.integer)
        if not 0 <= (version or 0) < 2**31:
            row.refuse("dropped_at_version", f"{version} is out of range")
        if row.sound:
            with batches.batch_transaction(load.batch):
                Sample.everything.update_or_create(study=load.study, defaults={**values, "dropped_at_version": version})


def restore_placements(load: Load, rows: list[Row]) -> None:
    candidates = []
    for row, output in zip(rows, load.output_ids(rows), strict=True):
        cohort, stratum = row.read("cohort", cells.integer) or 0, row.one_of("stratum", STRATA)
        drawn, picked = row.flag("drawn"), row.one_of("picked", Placement.Picked.values)
        if not 0 <= cohort < 2**20 or bool(cohort) != bool(stratum) or (drawn and not cohort):
            row.refuse("cohort", "an output that a draw has seen has a cohort from 1 and a stratum; any other, neither")
        if row.sound:
            candidates.append(Candidate(row, (output,), (cohort, stratum, drawn, picked)))
    load.store("placements", Placement, ("output",), ("cohort", "stratum", "drawn", "picked"), candidates)
