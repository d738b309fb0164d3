"""The entries that say whose answers are discarded."""

from evaluations.corpus import batches
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.models import Reviewer


def restore_discards(load: Load, rows: list[Row]) -> None:
    for row in rows:
        if not row.has("reason"):
            row.refuse("reason", "it is empty")
        at, reviewer = load.moment(row), load.reviewer_id(row)
        if row.sound:
            with batches.batch_transaction(load.batch):
                Reviewer.objects.filter(pk=reviewer or 0).update(discarded_at=at, discard_reason=row.text("reason"))
