"""An index of what a snapshot knew about each item, so that every count can open its rows as they were then.

A count names its rows by a query string over the index's facts, such as `question=editing&reference=documented`.
"""

import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
from numpy.typing import NDArray

from evaluations.errors import NotFound
from evaluations.stats.clusters import Ints, group
from evaluations.stats.codes import ABSTAIN, ERROR, NONE, OFF_VOCABULARY, UNREADABLE

YES = "yes"
# A failed run has no item. A fact whose key starts with one of these holds cases' ids in place of items' positions.
_OF_CASES, _FAILED = "cases:", "failed:"
# Beside a fact that counts whole cases: for each of those, the position of the item that stands for it, or NONE.
_FIRST = "first:"
# In brackets, as a question may have a label of its own called `error`.
NON_LABELS = {ABSTAIN: "(abstain)", UNREADABLE: "(abstain)", OFF_VOCABULARY: "(off_vocabulary)", ERROR: "(error)"}


def query(*within: str, **facts: str) -> str:
    """Narrow the rows of other queries."""
    return "&".join(filter(None, [*within, urlencode(facts)]))


@dataclass(frozen=True)
class Fact:
    """A value for each of the items at `item`. An item can have several values, or none."""

    title: str
    names: list[str]
    item: NDArray
    code: NDArray

    def says(self, name: str) -> NDArray:
        """Which of its values are this one."""
        return np.array([each == name for each in self.names], bool)[self.code]


class RowIndex:
    """Collects facts about the items while a report is computed."""

    def __init__(self, item_ids: Ints) -> None:
        self.item_ids = item_ids
        self.facts: dict[str, Fact] = {}

    def add(self, key: str, title: str, codes: NDArray, names: Sequence[str], items: Ints | None = None) -> None:
        """Record `names[code]` for every item, or for those at `items`. NONE records nothing."""
        known = np.flatnonzero(codes != NONE)
        used = group(codes[known] - UNREADABLE)
        spoken = [names[code] if code >= 0 else NON_LABELS[code] for code in used.keys + UNREADABLE]
        at = (known if items is None else items[known]).astype(np.int32)
        self.facts[key] = Fact(title, spoken, at, used.index.astype(np.min_scalar_type(len(used))))

    def add_to_cases(self, key: str, codes: NDArray, names: Sequence[str], case_ids: Ints) -> None:
        """Record what a fact says of whole cases, so that it narrows failed runs as it does items."""
        self.add(_OF_CASES + key, "", codes, names, case_ids)

    def add_whole_cases(
        self, key: str, title: str, codes: Ints, names: Sequence[str], case_ids: Ints, items: Ints, item_case: Ints
    ) -> None:
        """Record a fact that counts cases, with a code for each. It opens those of these `items` that are theirs.

        `item_case` gives every item's case. A case's first item stands for it in a list, but it need not have any.
        """
        case, first = item_case[items], np.full(len(case_ids), NONE)
        cases, places = np.unique(case, return_index=True)
        first[cases] = items[places]
        self.add(key, title, codes[case], names, items)
        self.add_to_cases(key, codes, names, case_ids)
        self.add(_FIRST + key, "", codes, names, first)

    def mark(self, key: str, title: str, items: NDArray, failed_in: Ints | None = None) -> str:
        """Record a set of items, given as a mask or as positions, and give the query that opens it.

        `failed_in` has the ids of the cases whose failed runs are counted with them.
        """
        if failed_in is not None and len(failed_in):
            self.mark(_FAILED + key, "", failed_in)
        at = np.flatnonzero(items) if items.dtype == bool else items
        self.add(key, title, np.zeros(len(at), np.int8), [YES], at)
        return urlencode({key: YES})

    def pack(self) -> bytes:
        arrays = {"ids": np.diff(self.item_ids, prepend=0)}
        for number, fact in enumerate(self.facts.values()):
            # Steps between positions compress to almost nothing.
            arrays |= {f"item{number}": np.diff(fact.item, prepend=np.int32(0)), f"code{number}": fact.code}
        index = {key: [number, fact.title, fact.names] for number, (key, fact) in enumerate(self.facts.items())}
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, index=np.frombuffer(json.dumps(index).encode(), "B"), **arrays)
        return file.getvalue()


class StoredRowIndex:
    """Reads a packed index. Only the facts that are asked for are unpacked."""

    def __init__(self, packed: bytes) -> None:
        self._arrays = np.load(io.BytesIO(packed))
        self._index = json.loads(self._arrays["index"].tobytes())
        self.item_ids: Ints = np.cumsum(self._arrays["ids"])
        self._facts: dict[str, Fact] = {}

    def fact(self, key: str) -> Fact:
        if key not in self._index or key.startswith((_OF_CASES, _FAILED, _FIRST)):
            raise NotFound("This report has no such count. Open it again from the report.")
        return self._unpack(key)

    def _unpack(self, key: str) -> Fact:
        if key not in self._facts:
            number, title, names = self._index[key]
            self._facts[key] = Fact(
                title, names, np.cumsum(self._arrays[f"item{number}"]), self._arrays[f"code{number}"]
            )
        return self._facts[key]

    def select(self, conditions: Iterable[tuple[str, str]]) -> Ints:
        """The positions of the items that meet every condition."""
        chosen = np.ones(len(self.item_ids), bool)
        for key, name in conditions:
            fact = self.fact(key)
            chosen &= np.bincount(fact.item[fact.says(name)], minlength=len(chosen)) > 0
        return np.flatnonzero(chosen)

    def of_cases(self, key: str) -> Fact:
        """A fact that counts whole cases, with their ids, in rising order, as its `item`."""
        return self._unpack(_OF_CASES + key)

    def select_cases(self, conditions: Sequence[tuple[str, str]]) -> tuple[Ints, Ints] | None:
        """For a count of whole cases, their ids and their first items' positions. None for any other conditions."""
        if len(conditions) != 1 or _FIRST + conditions[0][0] not in self._index:
            return None
        [(key, name)] = conditions
        chosen = self.of_cases(key).says(name)
        return self.of_cases(key).item[chosen], self._unpack(_FIRST + key).item[chosen]

    def select_failed(self, conditions: Sequence[tuple[str, str]]) -> set[int]:
        """The ids of the cases whose failed runs these conditions count."""

        def cases(prefix: str) -> list[set[int]]:
            facts = ((self._unpack(prefix + key), name) for key, name in conditions if prefix + key in self._index)
            return [set(fact.item[fact.says(name)].tolist()) for fact, name in facts]

        return set.intersection(*failed, *cases(_OF_CASES)) if (failed := cases(_FAILED)) else set()

    def values(self, key: str, items: Ints) -> list[str | None]:
        """What a fact with one value for each item says of a few of them."""
        fact = self.fact(key)
        found = {fact.item[row]: fact.names[fact.code[row]] for row in np.flatnonzero(np.isin(fact.item, items))}
        return [found.get(item) for item in items]

    def runs(self) -> list[str]:
        """The facts that hold models' predictions."""
        return [key for key in self._index if re.fullmatch(r"run\d+", key)]
