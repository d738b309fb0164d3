"""Which items share their answers, rulings and tag checks, because they ask the same of identical outputs."""

from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from evaluations.models import Item
from evaluations.models.bulk import among
from evaluations.schemes.questions import OPPOSITE


def digest_shown(text: str, context: str, parts: list[dict[str, Any]]) -> bytes:
    """Digest what a reviewer is shown of an output. Outputs of one case with the same digest are identical."""
    return sha256(f"{text}\0{context}\0{parts}".encode()).digest()


def sources_of(item_ids: Any) -> QuerySet[Item, Any]:
    """A subquery for each of these items' source, or for the item itself where it has none."""
    return Item.everything.filter(pk__in=item_ids).values_list(Coalesce("source", "pk"))


class Sharing:
    """Some items, with all that share their judgments. Read the answers or rulings of `ids`, and `spread` them.

    Nearly all are stored on the source. An import can bring labels for a carried item, and they count alike.
    """

    def __init__(self, item_ids: Collection[int]) -> None:
        self._groups: dict[int, list[int]] = {}
        self._turned: set[int] = set()
        carried = Item.everything.filter(source__in=sources_of(among(item_ids))).order_by("pk")
        for pk, source, how in carried.values_list("pk", "source", "carried") if item_ids else ():
            assert source
            self._groups[pk] = self._groups.setdefault(source, [source])
            self._groups[pk].append(pk)
            if how == Item.Carried.TURNED:
                self._turned.add(pk)
        self.ids = {*item_ids, *self._groups}

    def group(self, item_id: int) -> list[int]:
        """The items for which a judgment of this one counts, the source first."""
        return self._groups.get(item_id) or [item_id]

    def spread(self, rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
        """Repeat each row, which starts with an item's id, for every item that it counts for."""
        for item_id, *said in rows:
            for pk in self.group(item_id):
                yield pk, *said

    def face(self, item_id: int, label: str) -> str:
        """A label of its source as this item has it."""
        return OPPOSITE.get(label, label) if item_id in self._turned else label
