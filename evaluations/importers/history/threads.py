"""Restores the items' threads from history.jsonl, with the open objections and second reviews that they record."""

from django.db import connection

from evaluations.corpus import batches
from evaluations.importers.history.records import ReviewRecords
from evaluations.importers.rows import Row
from evaluations.models import Item, Remark, Reviewer
from evaluations.models.bulk import update

Kind = Remark.Kind


def restore_remarks(records: ReviewRecords, rows: list[Row]) -> None:
    load, new = records.load, []
    for row, (target, _) in zip(rows, records.targets(rows), strict=True):
        kind = row.need_one_of("kind", Kind.values)
        values = (target.item, load.reviewer_id(row), kind, row.text("text"), load.moment(row))
        if row.sound:
            new.append(values)
    load.insert(Remark, ("item", "reviewer", "kind", "text", "at"), new)
    discarded = set(Reviewer.objects.filter(study=load.study).exclude(discarded_at=None).values_list("pk", flat=True))
    objected = {
        item: at if kind == Kind.OBJECTION else None
        for item, reviewer, kind, _, at in new
        if kind == Kind.UPHELD or (kind == Kind.OBJECTION and reviewer not in discarded)
    }
    sent_back = {item: at for item, _, kind, _, at in new if kind == Kind.SENT_BACK}
    as_stored = connection.ops.adapt_datetimefield_value
    with batches.batch_transaction(load.batch):
        for column, dates in (("objected_at", objected), ("sent_back_at", sent_back)):
            update(Item, [column], [(as_stored(at), item) for item, at in dates.items()])
