"""Excel workbooks, read as the text that their cells hold."""

import re
from collections.abc import Iterator
from datetime import date, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import open_zip
from evaluations.formats.isolation import Reader, TooLarge
from evaluations.formats.sizes import batches_by_size
from evaluations.formats.spool import Spool
from evaluations.formats.tables.grid import Record, find_header, grid_table, top_rows
from evaluations.formats.tables.table import Table

_ADDRESS = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]{0,150}?\s)??r=["']([A-Za-z]{1,9})(\d{1,12})""")
_VALUELESS = (b' t="e"', b"</f><v></v>", b"</f><v/>")
_SEARCHED_MEGABYTES = 50
_FAR_CELLS = 1_000_000
_READER = Reader()
_ROWS_AT_ONCE = 2_000


def read_workbook(path: Path, name: str, known: frozenset[str]) -> Table:
    """Read the visible sheet with most known columns; among equals, the first. Its rows wait in a temporary file."""
    notes, spool = _note_valueless_cells(path, name), Spool()
    try:
        places = [spool.add(part) for part in _READER.stream(_read_sheet, path, name, known)]
    except TooLarge as error:
        raise Invalid(Problem(f"{error}; {_advice(path, name)}", name)) from None
    header, others = spool.get(places.pop(0))
    return grid_table(name, header, lambda: chain.from_iterable(map(spool.get, places)), notes + others)


def _read_sheet(path: Path, name: str, known: frozenset[str]) -> Iterator[Any]:
    """The chosen sheet's header with a note of the other sheets, and then its rows in batches.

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
    others = ", ".join(repr(sheet.name) for _, sheet in found if sheet is not chosen)
    yield header, [f"{name}: the sheet {chosen.name!r} was read, and not {others}."] if others else []
    room = limits.FILE_BYTES
    for batch in batches_by_size((record for record in _records(chosen) if any(record[1])), _ROWS_AT_ONCE):
        # A merged cell repeats its text in each row, at no cost to the file.
        room -= sum(len("".join(cells)) for _, cells in batch)
        if room < 0:
            cause = f"its cells hold more than the limit of {limits.FILE_BYTES // limits.MEGABYTE:,} MB"
            raise Invalid(Problem(cause, name))
        yield batch


def _pieces(path: Path, name: str) -> Iterator[bytes]:
    """The workbook's XML, a megabyte at a time."""
    with open_zip(path, name) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Invalid(Problem("this is not an xlsx workbook", name))
        for entry in archive.infolist():
            with archive.open(entry) as part:
                while piece := part.read(limits.MEGABYTE):
                    yield piece


def _note_valueless_cells(path: Path, name: str) -> list[str]:
    """Count, in a note, the cells that have no value.

    calamine gives a cell with an error, or a formula without a value, as empty.
    """
    count = sum(piece.count(mark) for piece in _pieces(path, name) for mark in _VALUELESS)
    note = f"{name}: cells with an error such as #N/A, or a formula never calculated, were read as empty: {count}."
    return [note] if count else []


def _advice(path: Path, name: str) -> str:
    """Name the last cell of a workbook that is too large, since a stray one in a far corner is the usual cause."""
    cells = (cell for piece in islice(_pieces(path, name), _SEARCHED_MEGABYTES) for cell in _ADDRESS.findall(piece))
    column, row = max(cells, key=lambda cell: _column_number(cell[0]) * int(cell[1]), default=(b"A", b"1"))
    if _column_number(column) * int(row) < _FAR_CELLS:
        return "save the sheet as CSV"
    return f"a sheet reaches to cell {(column + row).decode()}, so delete unused rows and columns, or save it as CSV"


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    if sheet.start is None:
        return
    # A cell that is merged down several rows holds for each of them.
    merges: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if left == right:
            merges.setdefault(top, {})[left - sheet.start[1]] = bottom
    held: dict[int, tuple[int, str]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells = [value if isinstance(value, str) else _as_text(value) for value in values]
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
        # Excel keeps 15 digits; any more are the noise of a formula's arithmetic.
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
