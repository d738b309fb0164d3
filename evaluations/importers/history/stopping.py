"""The entry that says where a review stood with `stop = "when_decided"`."""

from evaluations.corpus import batches
from evaluations.formats import cells
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.models import Study
from evaluations.schemes.validation import validated
from evaluations.studies.stopping import Standing, stops_when_decided


def restore_stopping(load: Load, rows: list[Row]) -> None:
    for row in rows:
        standing = row.read("standing", lambda cell: validated(Standing, cell)) or Standing()
        decided_at = row.read("decided_at", cells.moment)
        if row.sound and stops_when_decided(load.study):
            stopping = standing.model_dump(mode="json", exclude_defaults=True)
            with batches.batch_transaction(load.batch):
                Study.objects.filter(pk=load.study.pk).update(stopping=stopping, decided_at=decided_at)
