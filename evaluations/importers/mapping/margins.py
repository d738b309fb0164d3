"""The rows of a sheet that speak of its other rows: units under the header, and totals."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evaluations.formats.tables import Row
from evaluations.importers.mapping.shapes import Shape, is_sentence, mostly, shape_of_cell, shape_of_column

_TOTAL = (
    r"(?:sub)?totals?|totaux?|totale|totaal|sum|mean|average|avg|median|overall|count|std|stdev|sd|"
    r"(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|insgesamt|mittelwert|durchschnitt|somme|moyenne|m[ée]diane|suma|"
    r"promedio|m[ée]dia|gemiddelde|итого|среднее|合[计計]|总计|平均"
)
_BESIDE = r"grand|g[ée]n[ée]rale?|dev|scores?|ratings?|passed|correct|votes|wins|all"
_TOTALS = re.compile(
    rf"(?:(?:{_BESIDE}) )?(?:{_TOTAL})(?:\.? (?:{_TOTAL}|{_BESIDE}))?\.?(?: ?\([^()]+\))? ?:?|[Σ∑Ø⌀]", re.I
)
_UNIT = re.compile(
    r"\([^()]+\)|\[[^\[\]\"']+\]|\d+ ?(?:[-–…]|\.\.+|to|bis|à) ?\d+|\d+ ?=.+|[^\W\d]+(?: ?/ ?[^\W\d]+)+|"
    r"(?:in )?(?:m?s|sec|seconds|min|minutes|[%$€£]|usd|eur|points|pts|punkte|tokens|words)|(?:free )?text",
    re.I,
)
_LONGEST_LABEL = 40
_FIGURES = (Shape.NUMBER, Shape.EMPTY)


class Margins:
    """Tells those rows from data, by the sheet's first rows. `left_out` gets the numbers of those that it meets."""

    def __init__(self, top: Sequence[Row]) -> None:
        self._data = [row for row in top if not _label_column(row)]
        self._units = top[0].number if top and self._are_units(top[0]) else None
        self._data = [row for row in self._data if row.number != self._units]
        self.left_out: set[int] = set()

    def inside(self, rows: Iterable[Row], are_all: bool = True) -> Iterator[Row]:
        """The rows of data. Unless these `are_all` of the sheet's rows, nothing is recorded."""
        left_out = self.left_out if are_all else set()
        waiting: list[Row] = []
        for row in rows:
            column = _label_column(row)
            if row.number == self._units or (column and self._holds_no_words(column)):
                left_out.add(row.number)
            elif column and (self._has_gap(row) or shape_of_column(self._cells(column)) == Shape.CODE):
                # Among words, "mean" may be one more. It is a total only if no data follow.
                waiting.append(row)
            else:
                if waiting:
                    yield from waiting
                    waiting = []
                yield row
        left_out.update(row.number for row in waiting)

    def _cells(self, column: str, but: Row | None = None) -> list[str]:
        return [text for row in self._data if row is not but and (text := row.cells[column].strip())]

    def _holds_no_words(self, column: str) -> bool:
        """Whether a word alone is out of place in this column."""
        cells = self._cells(column)
        return shape_of_column(cells) in (Shape.NUMBER, Shape.DATE, Shape.FILE) or mostly(is_sentence, cells)

    def _has_gap(self, row: Row) -> bool:
        """Whether it leaves a cell empty that every row of data fills."""
        count = sum(each is not row for each in self._data)
        return any(not cell.strip() and 0 < count == len(self._cells(name, row)) for name, cell in row.cells.items())

    def _are_units(self, row: Row) -> bool:
        filled = {name: text for name, cell in row.cells.items() if (text := cell.strip())}
        if not all(len(text) <= 2 * _LONGEST_LABEL and _UNIT.fullmatch(text) for text in filled.values()):
            return False
        below = [self._cells(name, row) for name in filled]
        if any(_UNIT.fullmatch(cell) for cells in below for cell in cells):
            return False
        is_over_numbers = any(shape_of_column(cells) == Shape.NUMBER for cells in below)
        starts_empty = not next(iter(row.cells.values())).strip()
        return (is_over_numbers and len(filled) > 1) or (starts_empty and self._has_gap(row))


def _label_column(row: Row) -> str | None:
    """The column in which a row calls itself a total, if it has figures and nothing else."""
    cells = iter(row.cells.items())
    for name, cell in cells:
        if cell:
            if len(cell) > _LONGEST_LABEL or not _TOTALS.fullmatch(cell.strip()):
                return None
            shapes = {shape_of_cell(other) for _, other in cells}
            return name if Shape.NUMBER in shapes and shapes.issubset(_FIGURES) else None
    return None
