"""Lets each column of numbers or dates settle how its cells are written, from those that leave no doubt."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.sizes import batches_by_size
from evaluations.formats.spool import Spool
from evaluations.importers.sources import TABLES, SourceRow

NUMBERS = ("seconds", "cost", "confidence", "rank", "start", "end", "deal_order")
# No value of these can be mistaken for a mark such as `NA`. A name, a text or a choice's label can, and keeps it.
NEVER_TEXT = (*NUMBERS, "at", "abstained", "stage", "kind", "exercise", "spans", "marks", "page_quotes")
_ROWS_AT_ONCE = 5_000


def settle_columns(table: str, rows: Iterable[SourceRow], is_scale: Callable[[Any], bool]) -> Iterator[SourceRow]:
    """The rows without marks for a missing value, and with cells such as `02.04.2025` or `1,234` made plain.

    From the first doubtful cell on, rows wait on disk until the whole column is known. A cell stays as it is, to be
    refused, if its column shows no habit or two. `is_scale` tells of a `question` cell whether its labels are numbers.
    """
    habits = _Habits(table, is_scale)
    noted = map(habits.note, rows)
    for row in noted:
        if habits.has_doubt:
            break
        yield row
    else:
        return
    spool, refusal = Spool(), []

    def remaining() -> Iterator[SourceRow]:
        try:
            yield from noted
        except Invalid as error:
            refusal.extend(error.problems)

    places = [spool.add([row]), *map(spool.add, batches_by_size(remaining(), _ROWS_AT_ONCE))]
    for place in places:
        yield from map(habits.apply, spool.get(place))
    if refusal:
        raise Invalid(refusal)


class _Habits:
    def __init__(self, table: str, is_scale: Callable[[Any], bool]) -> None:
        names = TABLES[table].names if table in TABLES else ()
        self._columns = [name for name in NEVER_TEXT if name in names]
        # A model that answers "N/A" has answered, so a prediction's label is left alone.
        self._with_label = [*self._columns, "label"] if table == "labels" else self._columns
        self._is_scale = is_scale
        self._seen: defaultdict[tuple[str, str], set[cells.Habit]] = defaultdict(set)
        self.has_doubt = False

    def note(self, row: SourceRow) -> SourceRow:
        """Learn from a row, and empty its cells that stand for no value."""
        file, number, values = row
        if values.keys().isdisjoint(self._with_label):
            return row
        for column, cell in self._cells(row):
            if cells.is_missing(cell):
                values = {**values, column: ""}
            elif habit := cells.date_habit(cell) if column == "at" else cells.number_habit(cell):
                if habit is cells.Habit.DOUBTFUL:
                    self.has_doubt = True
                else:
                    self._seen[file, column].add(habit)
        return file, number, values

    def apply(self, row: SourceRow) -> SourceRow:
        file, number, values = row
        for column, cell in self._cells(row):
            if len(seen := self._seen[file, column]) == 1:
                values = {**values, column: cells.settled(cell, *seen)}
        return file, number, values

    def _cells(self, row: SourceRow) -> list[tuple[str, str]]:
        values = row[2]
        columns = self._with_label if "label" in values and self._is_scale(values.get("question")) else self._columns
        return [(column, cell) for column in columns if (cell := values.get(column)) and isinstance(cell, str)]
