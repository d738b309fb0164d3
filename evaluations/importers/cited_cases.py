"""What an import's later tables cite in each case's text, looked up before its documents are read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.sizes import batches_by_size, size_of
from evaluations.formats.spool import Place, Spool
from evaluations.importers.sources import Source, SourceRow

_CITING = ("predictions", "passages", "labels")


@dataclass
class Cited:
    """The offsets that rows give into a case's text, and the quotes that must be found in it."""

    spans: set[tuple[int, int]] = field(default_factory=set)
    quotes: set[str] = field(default_factory=set)


class CitedCases:
    """Import from its `sources`, whose rows can be gone through after it has looked at them."""

    def __init__(self, sources: Sequence[Source] = ()) -> None:
        self.sources = [replace(each, rows=_Rows(each.rows)) if each.table in _CITING else each for each in sources]

    def of(self, key: str) -> Cited | None:
        return self._cited.get(cells.composed(key))

    @cached_property
    def _cited(self) -> dict[str, Cited]:
        found: dict[str, Cited] = defaultdict(Cited)
        for source in self.sources:
            for _, _, row in source.rows.look_ahead() if isinstance(source.rows, _Rows) else ():
                # A bad cell is refused when its table is imported.
                with suppress(Invalid, ValueError, TypeError):
                    if not cells.key(row.get("tool")):
                        spans, quotes = _citations(source.table, row)
                        if spans or quotes:
                            cited = found[cells.composed(cells.key(row.get("case")) or "")]
                            cited.spans.update(spans)
                            cited.quotes.update(quotes)
        return found


def _citations(table: str, row: Any) -> tuple[list[tuple[int, int]], list[str]]:
    if table == "passages":
        return [(int(cells.number(row.get("start")) or 0), int(cells.number(row.get("end")) or 0))], []
    if spans := cells.key(row.get("spans")) and cells.json_value(row["spans"]):
        return [(int(start), int(end)) for start, end in spans], []
    quote = cells.key(row.get("quote")) if table == "labels" else None
    if quote and quote.startswith('["'):
        return [], [str(each) for each in cells.json_value(quote)]
    return [], [quote] if quote else []


class _Rows:
    """Rows that can be read only once, and so wait on disk once they have been looked at."""

    def __init__(self, rows: Iterable[SourceRow]) -> None:
        self._rows = rows
        self._spool: Spool | None = None
        self._places: list[Place] = []
        self._refusal: Invalid | None = None

    def look_ahead(self) -> Iterator[SourceRow]:
        self._spool = Spool()
        for batch in batches_by_size(self._until_refused(), 1_000, lambda row: size_of(row[2])):
            self._places.append(self._spool.add(batch))
            yield from batch

    def _until_refused(self) -> Iterator[SourceRow]:
        try:
            yield from self._rows
        except Invalid as refusal:
            self._refusal = refusal

    def __iter__(self) -> Iterator[SourceRow]:
        return iter(self._rows) if self._spool is None else self._again(self._spool)

    def _again(self, spool: Spool) -> Iterator[SourceRow]:
        for place in self._places:
            yield from spool.get(place)
        if self._refusal:
            raise self._refusal
