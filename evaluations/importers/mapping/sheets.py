"""A user's table with its header settled, and a profile of its columns, nested ones included."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.sizes import batches_by_size, size_of
from evaluations.formats.tables import Row, Table, column_name, read_table
from evaluations.formats.tables.grid import Grid
from evaluations.formats.tables.nested import Found, find_inside, parse_nested
from evaluations.importers.mapping.headers import KNOWN_HEADERS, is_a_name, words_of
from evaluations.importers.mapping.margins import Margins
from evaluations.importers.mapping.shapes import (
    Shape,
    awaits_reply,
    is_sentence,
    mostly,
    shape_of_cell,
    shape_of_column,
)
from evaluations.schemes.validation import Strict

SAMPLE_ROWS = 200
SAMPLE_CELLS = 20_000
SAMPLE_LENGTH = 200
# A mapping may name nested columns beyond these, but they are not listed.
MOST_NESTED = 300
DEEPEST = 6
_PLACE = re.compile(r"column[ _]\d+", re.IGNORECASE)
_PATTERNED = (Shape.NUMBER, Shape.DATE, Shape.CODE, Shape.FILE, Shape.PICTURE)


class Column(Strict):
    name: str
    header: str
    # The record or list that it lies in, and the innermost list.
    parent: str = ""
    scope: str = ""
    # What a survey's second header row says of it.
    wording: str = ""
    shape: Shape = Shape.EMPTY
    # For conversations: whether they end on the user's turn, and so are an input.
    awaits_reply: bool = False
    # Its first cells, empty ones too, so that the columns of one scope line up. A long one is cut in the middle.
    samples: tuple[str, ...] = ()

    @property
    def own_header(self) -> str:
        """Its header without those of the records that it lies in."""
        return self.header.split(".", self.parent.count(".") + 1)[-1] if self.parent else self.header


class Profile(Strict):
    """What a table's first rows show."""

    name: str
    columns: tuple[Column, ...]
    # None for a file whose records name their own values, as JSON's do.
    has_header: bool | None = None
    encoding: str = ""

    @property
    def signature(self) -> str:
        """The same for files with the same headers, in any order. Empty for one without."""
        names = sorted(column.name for column in self.columns if not column.parent)
        return sha256(ascii(names).encode()).hexdigest()[:16] if self.has_header is not False else ""

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def find(self, given: str) -> Column | None:
        """The column that a user means. A path may start with the key under which a JSON file holds its rows."""
        by_name = self._by_name
        name = ".".join(map(column_name, given.replace("[]", "").split(".")))
        names = [given, column_name(given), name, *([name.partition(".")[2]] if self.has_header is None else [])]
        return next((by_name[each] for each in names if each in by_name), None)

    def require(self, given: str) -> Column:
        if column := self.find(given):
            return column
        headers = ", ".join(column.header for column in self.columns[:40])
        raise Invalid(Problem(f"there is no column {given!r}; there are {headers}", self.name))


@dataclass(frozen=True)
class Sheet:
    path: Path
    table: Table
    profile: Profile
    # The numbers of its rows of totals or units, once it has been read.
    left_out: Collection[int] = ()


def open_sheet(path: Path, encoding: str | None, header: bool | None = None, wanted: Sequence[str] = ()) -> Sheet:
    """Open a table. `header` says whether it has one, and `wanted` names the columns that it is known to have."""
    table, wordings = read_table(path, KNOWN_HEADERS, encoding=encoding), {}
    top, left_out = _top_rows(table), set[int]()
    if not isinstance(table, Grid):
        header = None
    else:
        table = replace(table, notes=(*table.notes, *_note_title(table)))
        if header is None and any(column_name(each) in table.columns and not _PLACE.fullmatch(each) for each in wanted):
            header = True
        extra = _count_further_headers(table, top) if header is not False else 0
        # Without a header, the second row may well repeat cells of the first.
        if extra and (header or _has_header(table, top[extra:])):
            wordings = {name: cell for name, cell in top[0].cells.items() if not cell.startswith('{"ImportId"')}
            table, top, header = _without_first(table, extra), top[extra:], True
        elif not (header := _has_header(table, top) if header is None else header):
            top = _top_rows(table := table.without_header())
        margins, rows = Margins(top), table.rows
        table, left_out = replace(table, rows=lambda: margins.inside(rows())), margins.left_out
        top = list(margins.inside(top, are_all=False))
    profile = Profile(
        name=table.name, columns=_columns(table, top, wordings), has_header=header, encoding=table.encoding
    )
    later = [each for given in wanted if "." in given and not profile.find(given) and (each := _search(table, given))]
    profile = Profile(**dict(profile) | {"columns": (*profile.columns, *later)}) if later else profile
    return Sheet(path, table, profile, left_out)


def _top_rows(table: Table) -> list[Row]:
    """The first rows. Faults in them are named when the whole file is read."""

    def rows() -> Iterator[Row]:
        with suppress(Invalid):
            yield from table.rows()

    count = max(10, min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(table.columns), 1)))
    return next(batches_by_size(rows(), count, lambda row: size_of(row.cells)), [])


def _note_title(table: Grid) -> list[str]:
    above = takewhile(
        lambda record: not isinstance(record, Problem) and record[0] < table.header.number, table.records()
    )
    count = sum(bool("".join(record[1]).strip()) for record in above if not isinstance(record, Problem))
    return [f"{table.name}: rows above the table, which were taken for its title: {count}."] if count else []


def _has_header(table: Grid, top: Sequence[Row]) -> bool:
    """Whether the first row names the columns, and is not one more row like those below it."""
    names = alike = 0
    for name, cell in zip(table.columns, map(str.strip, table.header.cells), strict=False):
        below = [text for row in top if (text := cells.key(row.cells.get(name)))]
        own, theirs = shape_of_cell(cell), shape_of_column(below)
        if own == Shape.EMPTY:
            continue
        if own != theirs and theirs in _PATTERNED:
            return True
        if (own == theirs != Shape.TEXT) or (is_sentence(cell) and mostly(is_sentence, below)) or cell in below:
            alike += 1
        else:
            names += is_a_name(cell)
    return names >= alike or table.header.known > 1 + alike


def _count_further_headers(table: Table, top: Sequence[Row]) -> int:
    """How many rows under the header belong to it. Qualtrics adds its questions' wording, and in a CSV their ids."""
    for count, row in enumerate(top[:2], 1):
        if mostly(lambda cell: cell.startswith('{"ImportId"'), list(row.cells.values())):
            return count
    first = top[0].cells if top else {}
    return int(sum(words_of(cell) == words_of(table.columns[name]) != () for name, cell in first.items()) > 1)


def _without_first(table: Table, count: int) -> Table:
    return replace(table, rows=lambda: islice(table.rows(), count, None))


def _columns(table: Table, top: Sequence[Row], wordings: dict[str, str]) -> tuple[Column, ...]:
    columns: list[Column] = []

    def add(found: list[Found], depth: int) -> None:
        first, values = found[0], [each.value for each in found]
        columns.append(_column(first, values, wordings.get(first.column, "")))
        if columns[-1].shape != Shape.RECORD or depth == DEEPEST:
            return
        inside: dict[str, list[Found]] = defaultdict(list)
        for each in found:
            for inner in islice(find_inside(each._replace(value=parse_nested(each.value))), SAMPLE_CELLS):
                inside[inner.column].append(inner)
        # One record must not use up the list before the others have had their turn.
        for name, within in islice(inside.items(), MOST_NESTED // 5):
            if len(columns) < len(table.columns) + MOST_NESTED * (2 if depth == 1 else 1) and name not in table.columns:
                add(within[:SAMPLE_ROWS], depth + 1)

    for name, spelling in table.columns.items():
        add([Found(name, spelling, "", "", row.cells.get(name)) for row in top or [Row(0, {})]], 1)
    return tuple(columns)


def _column(found: Found, values: Sequence[Any], wording: str = "") -> Column:
    shape = shape_of_column(values)
    return Column(
        name=found.column,
        header=found.spelling,
        parent=found.parent,
        scope=found.scope,
        wording=wording[:1_000],
        shape=shape,
        awaits_reply=shape == Shape.CONVERSATION and all(map(awaits_reply, filter(None, values[:20]))),
        samples=tuple(_sample(cells.key(value) or "") for value in values),
    )


def _sample(text: str) -> str:
    """Shorten a text, so that it still starts and ends as it did and differs from any other."""
    if len(text) <= SAMPLE_LENGTH:
        return text
    return f"{text[: SAMPLE_LENGTH - 40]}… {sha256(text.encode()).hexdigest()[:8]} …{text[-20:]}"


def _search(table: Table, given: str) -> Column | None:
    """Look through the whole file for a nested column."""
    name = ".".join(map(column_name, given.split(".")))
    names = (name, name.partition(".")[2])
    for row in table.rows():
        waiting = [Found(column, column, "", "", parse_nested(cell)) for column, cell in row.cells.items()]
        while waiting:
            if (found := waiting.pop()).column in names:
                return _column(found, [found.value])
            if any(each.startswith(f"{found.column}.") for each in names):
                waiting += find_inside(found)
    return None
