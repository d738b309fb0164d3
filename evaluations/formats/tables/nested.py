"""Nested records as flat ones. A dot leads into a record, and through a list to each of its entries."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from evaluations.errors import Invalid
from evaluations.formats.tables.table import column_name

Record = dict[str, Any]

_name = lru_cache(maxsize=10_000)(column_name)


class Gathered(list[Any]):
    """A column's value in each entry of a list, where the entries do not become records of their own."""


class Found(NamedTuple):
    """A value within a record. `scope` is the innermost list that it lies in, or ""."""

    column: str
    spelling: str
    parent: str
    scope: str
    value: Any


def parse_nested(cell: Any) -> Any:
    """The list or record that a sheet's cell holds as JSON, or else the cell."""
    if isinstance(cell, str) and cell[:1] in ("[", "{"):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            return cell
    return cell


def find_inside(outer: Found) -> Iterator[Found]:
    """The values one level within a record, or within each record of a list."""
    value = outer.value
    scope = outer.column if isinstance(value, list) else outer.scope
    for entry in _entries(value):
        for key, part in entry.items() if isinstance(entry, dict) else ():
            yield Found(f"{outer.column}.{_name(key)}", f"{outer.spelling}.{key}", outer.column, scope, part)


def parents_of(columns: Iterable[str]) -> set[str]:
    """Everything that stands before a dot in these columns."""
    return {column[:at] for column in columns for at, letter in enumerate(column) if letter == "."}


@dataclass(frozen=True)
class Flattener:
    """Reads some columns of nested rows.

    There is a record for each entry of the lists on the way to `keys`, and for each value in the lists `parallel`.
    A column behind any other list is `Gathered`. Values that no column of `taken` leads to are kept too, if the
    innermost list that they lie in is one of `rest`.
    """

    columns: Collection[str]
    keys: Collection[str]
    parallel: Collection[str] = ()
    taken: Collection[str] = ()
    rest: Collection[str] = ()

    def records(self, cells: Mapping[str, Any]) -> list[Record]:
        """Raises `Invalid`, with a cause alone, where two lists must be read side by side and differ in length."""
        return self._read(cells.items(), "")

    @cached_property
    def _ways(self) -> tuple[set[str], set[str], set[str]]:
        return parents_of(self.columns), parents_of(self.keys), parents_of(self.taken)

    def _read(self, members: Iterable[tuple[str, Any]], scope: str) -> list[Record]:
        to_columns, _, to_taken = self._ways
        own: Record = {}
        lists: dict[str, list[Record]] = {}
        for name, value in members:
            inner = parse_nested(value) if name in to_columns or name in to_taken or name in self.parallel else None
            if name in self.parallel and isinstance(inner, list):
                lists[name] = [{name: each} for each in inner] or [{}]
                continue
            if name in self.columns:
                own[name] = value
            if isinstance(inner, dict) or (isinstance(inner, list) and name in to_columns):
                if len(found := self._enter(name, inner, scope)) == 1:
                    own |= found[0]
                else:
                    lists[name] = found
            elif scope in self.rest and name not in self.taken and not isinstance(inner, list):
                own[name] = value
        if len(set(map(len, lists.values()))) > 1:
            lengths = " and ".join(f'"{name}" has {len(found)}' for name, found in lists.items())
            raise Invalid(f"lists that are read side by side need as many entries each, but {lengths}")
        together = zip(*lists.values(), strict=True) if lists else [()]
        return [own | {name: cell for part in parts for name, cell in part.items()} for parts in together]

    def _enter(self, name: str, value: dict[str, Any] | list[Any], scope: str) -> list[Record]:
        if isinstance(value, dict):
            return self._read(((f"{name}.{_name(key)}", part) for key, part in value.items()), scope)
        found = [
            each for entry in _entries(value) if isinstance(entry, dict) for each in self._enter(name, entry, name)
        ]
        if name in self._ways[1]:
            return found or [{}]
        inside = {column for each in found for column in each if column in self.columns}
        return [{column: Gathered(each.get(column) for each in found) for column in inside}]


def _entries(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for entry in value:
            yield from _entries(entry)
    else:
        yield value
