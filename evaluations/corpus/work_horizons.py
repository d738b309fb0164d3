"""How new an item or a task is, which decides whether an earlier unblinding or bar reaches it."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet

from evaluations.corpus.bulk import among
from evaluations.models import Case, Item, Output
from evaluations.studies.horizons import Horizon


def item_horizons(item_ids: Collection[int]) -> dict[int, Horizon]:
    columns = (f"{link}{end}" for link in ("case", "output", "other") for end in ("__repeats", ""))
    found = Item.everything.filter(pk__in=among(item_ids)).values_list("pk", *columns)
    return {
        pk: Horizon(first_case or case, max(first_output or output or 0, first_other or other or 0))
        for pk, first_case, case, first_output, output, first_other, other in found
    }


class TaskHorizons:
    """Works out the horizons of new tasks on some cases."""

    def __init__(self, case_ids: Collection[int]) -> None:
        self._cases = _first_ids(Case.everything.filter(pk__in=among(case_ids)))
        self._outputs = _first_ids(Output.everything.filter(case__in=among(case_ids)))

    def of(self, case_id: int, slots: Iterable[Iterable[int]], asks_about_case: bool) -> Horizon:
        """A task is as new as its newest output. One that is carried over stands in no slot, and so renews nothing.

        One that asks about the case itself is as old as the case, whatever it shows.
        """
        firsts = (self._outputs.get(pk, pk) for slot in slots for pk in slot)
        return Horizon(self._cases.get(case_id, case_id), 0 if asks_about_case else max(firsts, default=0))


def _first_ids(rows: QuerySet[Any]) -> Mapping[int, int]:
    return dict(rows.exclude(repeats=None).values_list("pk", "repeats"))
