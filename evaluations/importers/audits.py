"""The entries of history.jsonl that say which documents were examined, and which labels were mapped."""

from typing import Annotated, Any, TypeVar
from uuid import UUID

from pydantic import BaseModel, StringConstraints

from evaluations.corpus import batches
from evaluations.errors import Invalid
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.models import Examined
from evaluations.models.corpus import PastEntry
from evaluations.schemes.mapping import MappingOutcome
from evaluations.schemes.validation import refusing

Shape = TypeVar("Shape", bound=BaseModel)


class _Look(BaseModel):
    opening: UUID
    texts: list[Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{20}$")]]


def restore_examined(load: Load, rows: list[Row]) -> None:
    """These stay even if the import fails: the documents were examined all the same."""
    for look in _read(rows, _Look):
        with batches.writing(load.batch):
            texts = [Examined(opening=look.opening, digest=text) for text in look.texts]
            Examined.objects.bulk_create(texts, ignore_conflicts=True)


def restore_mappings(load: Load, rows: list[Row]) -> None:
    entries: list[dict[str, Any]] = [each.model_dump(mode="json") for each in _read(rows, MappingOutcome)]
    load.insert(PastEntry, ["entry"], [({"entry": "mapping", **entry},) for entry in entries])


def _read(rows: list[Row], shape: type[Shape]) -> list[Shape]:
    found = []
    for row in rows:
        try:
            with refusing():
                found.append(shape.model_validate(row.cells))
        except Invalid as error:
            row.refuse(error.problems[0].field, error.problems[0].cause)
    return found
