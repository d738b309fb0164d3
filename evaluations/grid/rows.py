"""A grid's rows, a page at a time, and what its columns add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from uuid import UUID

from django.db.models.functions import Left

from evaluations.blinding.cases import count_cases
from evaluations.blinding.shown_values import excerpt
from evaluations.corpus.chunks import chunks
from evaluations.grid.cells import CHANGE_TONES, CellWriter, Line, tally_column
from evaluations.grid.entries import read_entries
from evaluations.grid.matching import LARGEST_STEP, find_cases, matches, metadata_of, value_in
from evaluations.grid.scope import Grid
from evaluations.models import Case
from evaluations.models.bulk import among

PAGE = 50
# Cases are counted up to the first number, and their labels up to the second.
MOST_COUNTED, MOST_TALLIED = 10_000, 2_000


@dataclass(frozen=True)
class Cell:
    """`column` is a question's key or a tool. `matched` says that it holds what the filters asked for."""

    column: str
    lines: list[Line]
    matched: bool


@dataclass(frozen=True)
class GridRow:
    """A case. `key`, `name` (its file's), `title` and `metadata` are empty until you unblind.

    So are `changes`, which say how each version differs from the baseline, and `change`, which is the view's own.
    """

    id: UUID
    excerpt: str
    exclusion: str
    cells: list[Cell]
    key: str = ""
    name: str = ""
    title: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    change: str | None = None
    changes: dict[str, str] = field(default_factory=dict)

    @property
    def change_tone(self) -> str:
        return CHANGE_TONES.get(self.change or "", "")

    @property
    def metadata_values(self) -> list[str]:
        return list(self.metadata.values())


@dataclass(frozen=True)
class GridPage:
    rows: list[GridRow]
    more: bool


@dataclass(frozen=True)
class Totals:
    # None if there are more than MOST_COUNTED.
    found: int | None
    cases: int
    # For each column, the commonest first. Empty if there are more than MOST_TALLIED cases.
    tallies: list[list[tuple[str, int]]]


def read_page(grid: Grid) -> GridPage:
    start = (grid.view.page - 1) * PAGE
    ids = list(islice(find_cases(grid), start, start + PAGE + 1))
    return GridPage(read_rows(grid, ids[:PAGE]), len(ids) > PAGE)


def read_rows(grid: Grid, case_ids: Sequence[int]) -> list[GridRow]:
    entries = read_entries(grid, case_ids, [column.question for column in grid.columns])
    entries = {pk: entries[pk] for pk in case_ids}
    writer, view = CellWriter(grid, entries), grid.view
    cases = Case.everything.filter(pk__in=among(case_ids))
    columns = cases.values_list("pk", "uid", excerpt(), "exclusion", "key", "file_name", Left("prompt", 1))
    found = {pk: rest for pk, *rest in columns}
    metadata = metadata_of(case_ids) if grid.shown_metadata else {}
    changes, version = (grid.changes.look_up(case_ids), grid.changes.version) if grid.changes else ({}, "")
    rows = []
    for pk in case_ids:
        uid, opening, exclusion, key, name, prompt = found[pk]
        hits = [entry for entry in entries[pk] if matches(view, entry)] if view.filters_items else []
        cells = [
            Cell(
                column.id,
                writer.write(pk, column) if grid.counted or not exclusion else [],
                any(column.holds(entry.question, entry.tool) for entry in hits),
            )
            for column in grid.columns
        ]
        own = {column: value_in(metadata[pk], column) for column in grid.shown_metadata}
        changed = changes.get(pk, {})
        # Several cases with prompts can share one file.
        named = (key, name, key if prompt else name or key, own, changed.get(version), changed)
        hidden = named if grid.unblinded else ()
        rows.append(GridRow(uid, opening, exclusion, cells, *hidden))
    return rows


def count_found(grid: Grid) -> int | None:
    """How many cases a view has. None if they must be walked, and are more than MOST_COUNTED."""
    if (known := _known_count(grid)) is not None:
        return known
    found = len(_first_cases(grid))
    return found if found <= MOST_COUNTED else None


def add_up(grid: Grid) -> Totals:
    cases = count_cases(grid.study)
    if (known := _known_count(grid) or 0) > MOST_TALLIED:
        return Totals(known, cases, [])
    if len(ids := _first_cases(grid)) > MOST_TALLIED:
        return Totals(len(ids) if len(ids) <= MOST_COUNTED else None, cases, [])
    tallies = [Counter[str]() for _ in grid.columns]
    for chunk in chunks(ids, LARGEST_STEP):
        entries = read_entries(grid, chunk, [column.question for column in grid.columns])
        every = [entry for own in entries.values() for entry in own]
        for tally, column in zip(tallies, grid.columns, strict=True):
            tally += tally_column(grid, column, every)
    return Totals(len(ids), cases, [sorted(each.items(), key=lambda pair: (-pair[1], pair[0])) for each in tallies])


def _known_count(grid: Grid) -> int | None:
    """The number of a view's cases, where it has no filter or the report has counted them."""
    view = grid.view
    if not view.is_filtered:
        return count_cases(grid.study)
    others = view.model_copy(update={"change": (), "new_error": False, "report": None}).is_filtered
    return len(grid.chosen) if grid.pair and grid.chosen is not None and not others else None


def _first_cases(grid: Grid) -> list[int]:
    return list(islice(find_cases(grid, ordered=False), MOST_COUNTED + 1))
