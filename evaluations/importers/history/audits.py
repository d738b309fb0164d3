"""The entries that say which documents were examined, and which labels were mapped."""

from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, StringConstraints

from evaluations.corpus import batches
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.models import Examined
from evaluations.models.corpus import PastEntry
from evaluations.schemes.mapping import MappingOutcome


class _Look(BaseModel):
    opening: UUID
    texts: list[Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{20}$")]]


def restore_examined(load: Load, rows: list[Row]) -> None:
    """Restore which texts were examined. These stay even if the import fails: they were examined all the same."""
    for look in filter(None, (row.shaped(_Look) for row in rows)):
        with batches.batch_transaction(load.batch):
            texts = [Examined(opening=look.opening, digest=text) for text in look.texts]
            Examined.objects.bulk_create(texts, ignore_conflicts=True)


def restore_mappings(load: Load, rows: list[Row]) -> None:
    outcomes = filter(None, (row.shaped(MappingOutcome) for row in rows))
    load.insert(PastEntry, ["entry"], [({"entry": "mapping", **each.model_dump(mode="json")},) for each in outcomes])
