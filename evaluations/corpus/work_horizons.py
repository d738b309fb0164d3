"""How new an item or a task is, which decides whether an earlier unblinding or bar reaches it."""

from collections.abc import Collection, Iterable

from evaluations.models import Item, Output
from evaluations.models.bulk import among
from evaluations.studies.horizons import Horizon


def item_horizons(item_ids: Collection[int]) -> dict[int, Horizon]:
    columns = (f"{link}{end}" for link in ("case", "output", "other") for end in ("__repeats", ""))
    found = Item.everything.filter(pk__in=among(item_ids)).values_list("pk", *columns)
    return {
        pk: Horizon(first_case or case, max(first_output or output or 0, first_other or other or 0))
        for pk, first_case, case, first_output, output, first_other, other in found
    }


class OutputAges:
    """Says how new some cases' outputs are. One that came back after an undone import is as old as it was then."""

    def __init__(self, case_ids: Collection[int]) -> None:
        repeated = Output.everything.filter(case__in=among(case_ids)).exclude(repeats=None)
        self._first_ids = {pk: first for pk, first in repeated.values_list("pk", "repeats") if first}

    def find_newest(self, slots: Iterable[Iterable[int]], asked: Iterable[int | None]) -> int:
        """A task's `newest_output`, given the output of each of its items.

        One that is carried over stands in no slot, and so renews nothing. A task that asks about the case itself is
        as old as the case, whatever it shows.
        """
        return 0 if None in asked else max((self._first_ids.get(pk, pk) for slot in slots for pk in slot), default=0)
