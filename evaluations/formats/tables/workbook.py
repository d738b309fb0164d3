"""Excel workbooks, read as the text that their cells hold."""

import re
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import open_zip
from evaluations.formats.isolation import Reader, TooLarge
from evaluations.formats.long_cells import CUT_MARK, EXCEL_CELL_LENGTH, EXCEL_ROWS
from evaluations.formats.sizes import batches_by_size
from evaluations.formats.spool import Spool
from evaluations.formats.tables.grid import Record, find_header, grid_table, top_rows
from evaluations.formats.tables.sheet_cells import OddCells, column_number, find_odd_cells, read_pieces
from evaluations.formats.tables.table import Table

_ADDRESS = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]{0,150}?\s)??r=["']([A-Za-z]{1,9})(\d{1,12})""")
_SEARCHED_MEGABYTES = 50
_FAR_CELLS = 1_000_000
_READER = Reader()
_ROWS_AT_ONCE = 2_000
_NAMED = 10


def read_workbook(path: Path, name: str, known: frozenset[str]) -> Table:
    """Read the visible sheet with most known columns; among equals, the first. Its rows wait in a temporary file."""
    with open_zip(path, name) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Invalid(Problem("this is not an xlsx workbook", name))
    spool = Spool()
    try:
        header, *places, notes = (spool.add(part) for part in _READER.stream(_read_sheet, path, name, known))
    except TooLarge as error:
        raise Invalid(Problem(f"{error}; {_advice(path, name)}", name)) from None
    return grid_table(name, spool.get(header), lambda: chain.from_iterable(map(spool.get, places)), spool.get(notes))


def _read_sheet(path: Path, name: str, known: frozenset[str]) -> Iterator[Any]:
    """The chosen sheet's header, then its rows in batches, then the notes on it.

    calamine allocates a sheet's whole rectangle and copies a shared string into each cell, so this runs in a `Reader`.
    """
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(title) for title in visible]
    except BaseException as error:
        # A panic in calamine's Rust is not an `Exception`, and has no class to import.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        if "Cell limit exceeded" in str(error):
            raise MemoryError from None
        raise Invalid(Problem(f"this is not a readable xlsx workbook ({error})", name)) from None
    found = [(header, sheet) for sheet in sheets if (header := find_header(top_rows(_records(sheet)), known))]
    if not found:
        raise Invalid(Problem("the workbook is empty", name))
    header, chosen = max(found, key=lambda pair: pair[0].known)
    yield header
    # An export's rows go on to further sheets once one is full.
    read = [chosen]
    for other, sheet in found:
        if sheet.name == f"{chosen.name} {len(read) + 1}" and other == header and read[-1].height == EXCEL_ROWS:
            read.append(sheet)
    others = ", ".join(repr(sheet.name) for _, sheet in found if sheet not in read)
    notes = [f"{name}: the sheet {chosen.name!r} was read, and not {others}."] if others else []
    odd, room, cut = find_odd_cells(path, name, chosen.name), limits.FILE_BYTES, []
    records = (
        (number + page * EXCEL_ROWS, cells)
        for page, sheet in enumerate(read)
        for number, cells in _records(sheet, None if page else odd)
        if any(cells)
    )
    for batch in batches_by_size(records, _ROWS_AT_ONCE):
        lengths = [len("".join(cells)) for _, cells in batch]
        # A merged cell repeats its text in each row, at no cost to the file.
        if (room := room - sum(lengths)) < 0:
            cause = f"its cells hold more than the limit of {limits.FILE_BYTES // limits.MEGABYTE:,} MB"
            raise Invalid(Problem(cause, name))
        if max(lengths) > EXCEL_CELL_LENGTH // 2:
            cut += [str(number) for number, cells in batch if any(cell.endswith(CUT_MARK) for cell in cells)]
        yield [record for record in batch if record[0] - 1 not in odd.uncalculated]
    yield [_uncalculated(name, row + 1, cells) for row, cells in odd.uncalculated.items() if row + 1 >= header.number]
    if odd.errors:
        notes.append(f"{name}: cells with an error such as #N/A were read as empty: {_some(odd.errors)}.")
    if cut:
        notes.append(
            f"{name}: an earlier release cut long texts short when it exported these rows: {_some(cut)}. "
            "To have them whole, export the study again."
        )
    yield notes


def _uncalculated(name: str, number: int, addresses: list[str]) -> Problem:
    cause = f"the formula in {_some(addresses)} was never calculated; open the file in a spreadsheet and save it"
    return Problem(cause, name, number)


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")


def _advice(path: Path, name: str) -> str:
    """Name the last cell of a workbook that is too large, since a stray one in a far corner is the usual cause."""
    with open_zip(path, name) as archive:
        pieces = (piece for part in archive.namelist() for piece in read_pieces(archive, part))
        found = (cell for piece in islice(pieces, _SEARCHED_MEGABYTES) for cell in _ADDRESS.findall(piece))
        cells = ((column.decode(), int(row)) for column, row in found)
        column, row = max(cells, key=lambda cell: column_number(cell[0]) * cell[1], default=("A", 1))
    if column_number(column) * row < _FAR_CELLS:
        return "save the sheet as CSV"
    return f"a sheet reaches to cell {column}{row}, so delete unused rows and columns, or save it as CSV"


def _records(sheet: CalamineSheet, odd: OddCells | None = None) -> Iterator[Record]:
    if sheet.start is None:
        return
    # A cell that is merged down several rows holds for each of them.
    merges: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if top < bottom:
            merges.setdefault(top, {})[left - sheet.start[1]] = bottom
    held: dict[int, tuple[int, str]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells = [value if isinstance(value, str) else _as_text(value) for value in values]
        for column, digits in odd.digits.get(index, {}).items() if odd else ():
            if 0 <= (place := column - sheet.start[1]) < len(cells) and cells[place].isdigit():
                cells[place] = cells[place].zfill(digits)
        for place, (bottom, text) in held.items():
            if index <= bottom:
                cells[place] = text
        for place, bottom in merges.get(index, {}).items():
            if 0 <= place < len(cells):
                held[place] = bottom, cells[place]
        yield index + 1, cells


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        # Excel keeps 15 digits; any more are the noise of binary numbers.
        return str(int(Decimal(f"{cell:.15g}"))) if cell.is_integer() else f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
