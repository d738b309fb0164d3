"""Excel workbooks, read as the text that their cells hold."""

import re
from collections.abc import Iterator
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import open_zip
from evaluations.formats.tables.grid import HEADER_SEARCH_ROWS, Header, Record, filled, find_header, grid_table
from evaluations.formats.tables.table import Table

_ADDRESS = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]{0,150}?\s)??r=["']([A-Za-z]{1,9})(\d{1,12})""")


def read_workbook(path: Path, name: str, known: frozenset[str]) -> Table:
    """Read the visible sheet with most known columns; among equals, the first."""
    notes = _survey(path, name)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(title) for title in visible]
    except BaseException as error:
        # A panic in calamine's Rust is not an `Exception`, and has no class to import.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise Invalid(Problem(f"this is not a readable xlsx workbook ({error})", name)) from None
    found = [(header, sheet) for sheet in sheets if (header := _header(sheet, known))]
    if not found:
        raise Invalid(Problem("the workbook is empty", name))
    header, chosen = max(found, key=lambda pair: pair[0].known)
    others = ", ".join(repr(sheet.name) for _, sheet in found if sheet is not chosen)
    if others:
        notes.append(f"{name}: the sheet {chosen.name!r} was read, and not {others}.")
    return grid_table(name, header, lambda: _records(chosen), notes)


def _survey(path: Path, name: str) -> list[str]:
    """Refuse sheets that span too many cells, and note cells without a value, which calamine gives as empty.

    calamine allocates a sheet's whole rectangle, so one stray cell in a far corner would end the process.
    """
    area = valueless = 0
    with open_zip(path, name) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Invalid(Problem("this is not an xlsx workbook", name))
        for entry in archive.infolist():
            width = height = 0
            with archive.open(entry) as part:
                tail = b""
                while chunk := part.read(limits.MEGABYTE):
                    valueless += chunk.count(b' t="e"') + chunk.count(b"</f><v></v>") + chunk.count(b"</f><v/>")
                    if addresses := _ADDRESS.findall(tail + chunk):
                        width = max(width, *map(_column_number, {column for column, _ in addresses}))
                        height = max(height, *map(int, {row for _, row in addresses}))
                    tail = chunk[-200:]
            area += width * height
    if area > limits.SHEET_CELLS:
        cause = f"the sheets span more cells than the limit of {limits.SHEET_CELLS:,}; delete unused rows and columns"
        raise Invalid(Problem(cause, name))
    note = f"{name}: cells with an error such as #N/A, or a formula never calculated, were read as empty: {valueless}."
    return [note] if valueless else []


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _header(sheet: CalamineSheet, known: frozenset[str]) -> Header | None:
    top = islice((record for record in _records(sheet) if filled(record[1])), HEADER_SEARCH_ROWS)
    return find_header(list(top), known)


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
