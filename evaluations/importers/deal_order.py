"""Gives each new family its place in the study's stored random order."""

from random import Random
from typing import NamedTuple

from django.db.models import Max, Min

from evaluations.corpus import batches
from evaluations.corpus.chunks import chunks, steps
from evaluations.formats import cells
from evaluations.importers.rows import Row
from evaluations.models import Batch, Case
from evaluations.models.bulk import among, update

COLUMN = "deal_order"
# A spreadsheet keeps a whole number of up to this size as it is.
HIGHEST = 10**11 - 1
NOT_KEPT = "deal_order was not kept for {:,} of the families that the study had already. They keep their places."
MOVED = (
    "deal_order was raised for {:,} of the new families, so that each has a place of its own after all earlier ones."
)


class _Given(NamedTuple):
    place: int
    file: str
    row: int


class DealOrder:
    """The places that one import's rows give, by family."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._given: dict[str, _Given] = {}

    def read(self, row: Row, family: str) -> int:
        """The row's place, or 0 if it gives none. `store` corrects it where the family ends up elsewhere."""
        if (place := row.read(COLUMN, cells.integer)) is None:
            return 0
        if not 0 <= place <= HIGHEST:
            row.refuse(COLUMN, f"{row.key(COLUMN)} is not a whole number from 0 to {HIGHEST:,}")
            return 0
        first = self._given.setdefault(family, _Given(place, row.file, row.number))
        if first.place != place:
            where = f"row {first.row}" + ("" if first.file == row.file else f" of {first.file}")
            row.refuse(COLUMN, f'family "{family}" has {first.place} in {where}; all its cases share one place')
        return place

    def store(self) -> list[str]:
        """Place the import's cases once all are read, and give notes on the places that could not be kept."""
        new = list(Case.everything.filter(batch=self._batch).order_by("pk").values_list("pk", "family", COLUMN))
        if not new and not self._given:
            return []
        families = dict.fromkeys(family for _, family, _ in new)
        earlier = Case.everything.filter(study=self._batch.study_id).exclude(batch=self._batch)
        last = earlier.aggregate(last=Max(COLUMN))["last"]
        old: dict[str, int] = {}
        for chunk in chunks(families.keys() | self._given.keys(), 10_000) if last is not None else ():
            old.update(earlier.filter(family__in=among(chunk, "text")).values_list("family").annotate(Min(COLUMN)))
        added = self._join_the_end([family for family in families if family not in old], last)
        places = old | added
        for step in steps((places[family], pk) for pk, family, place in new if place != places[family]):
            with batches.batch_transaction(self._batch):
                update(Case, [COLUMN], step)
        changed = ((NOT_KEPT, self._count_changed(old)), (MOVED, self._count_changed(added)))
        return [note.format(number) for note, number in changed if number]

    def _join_the_end(self, families: list[str], last: int | None) -> dict[str, int]:
        """Place new families after the last.

        Those with a given place come first, in that order. A draw breaks ties and orders the rest.
        """
        study = self._batch.study
        Random(f"{study.seed}:{study.last_position}").shuffle(families)
        given = sorted((each for each in families if each in self._given), key=lambda each: self._given[each].place)
        places = {}
        for family in given:
            places[family] = last = max(self._given[family].place, 0 if last is None else last + 1)
        drawn = (family for family in families if family not in self._given)
        return places | {family: place for place, family in enumerate(drawn, (last or 0) + 1)}

    def _count_changed(self, places: dict[str, int]) -> int:
        return sum(family in places and places[family] != given.place for family, given in self._given.items())
