"""Excel workbooks, read as the text that their cells hold."""

from collections.abc import Iterator
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evaluations.errors import Invalid, Problem
from evaluations.formats.archives import open_zip
from evaluations.formats.tables.grid import HEADER_SEARCH_ROWS, Header, Record, filled, find_header, grid_table
from evaluations.formats.tables.table import Table


def read_workbook(path: Path, name: str, known: frozenset[str]) -> Table:
    """Read the visible sheet with most known columns; among equals, the first."""
    with open_zip(path, name):
        pass
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(title) for title in visible]
    except CalamineError as error:
        raise Invalid(Problem(f"this is not a readable xlsx workbook ({error})", name)) from None
    found = [(header, sheet) for sheet in sheets if (header := _header(sheet, known))]
    if not found:
        raise Invalid(Problem("the workbook is empty", name))
    header, chosen = max(found, key=lambda pair: pair[0].known)
    others = ", ".join(repr(sheet.name) for _, sheet in found if sheet is not chosen)
    notes = [f"{name}: the sheet {chosen.name!r} was read, and not {others}"] if others else []
    return grid_table(name, header, lambda: _records(chosen), notes)


def _header(sheet: CalamineSheet, known: frozenset[str]) -> Header | None:
    top = islice((record for record in _records(sheet) if filled(record[1])), HEADER_SEARCH_ROWS)
    return find_header(list(top), known)


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    if sheet.start is None:
        return
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [cell if isinstance(cell, str) else _as_text(cell) for cell in cells]


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        # Excel keeps 15 digits; any more are the noise of a formula's arithmetic.
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
