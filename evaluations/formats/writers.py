"""Exports that stream, and in which users' text is never a formula."""

import csv
import io
import math
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO, Any

import xlsxwriter
from pydantic_core import to_json
from xlsxwriter.worksheet import Worksheet

from evaluations.formats.sizes import batches_by_size
from evaluations.scratch import scratch_folder

EXCEL_CELL_LENGTH = 32_767
EXCEL_ROWS = 1_048_576
CUT_MARK = " … [cut: too long for a cell]"

# With the text that only looks marked already, so that the mark can always be taken off again.
_FORMULA_START = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
# These are legal in JSON, but many readers split lines on them.
_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_PLAIN_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any] | Mapping[str, Any]]


def csv_chunks(columns: Sequence[str], rows: Iterable[Sequence[Any] | Mapping[str, Any]]) -> Iterator[bytes]:
    """UTF-8 with the byte order mark that Excel needs. Text that could start a formula gets a leading `'`."""
    yield "\ufeff".encode()
    for batch in batches_by_size(chain([columns], _in_order(columns, rows)), 500):
        buffer = io.StringIO()
        # All text is quoted, so that a spreadsheet which splits on semicolons finds no formula inside a cell.
        csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows([_csv_cell(cell) for cell in row] for row in batch)
        yield buffer.getvalue().encode()


def without_formula_mark(cell: str) -> str:
    """A cell of one of our CSV files as it was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA_START.match(cell) else cell


def write_csv(file: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[Any] | Mapping[str, Any]]) -> None:
    file.writelines(csv_chunks(columns, rows))


def write_jsonl(file: IO[bytes], rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        line = to_json(row, inf_nan_mode="null")
        file.write((line if line.isascii() else _LINE_BREAK.sub(_escaped, line.decode()).encode()) + b"\n")


def write_table(file: IO[bytes], kind: Format, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows in one of the formats. They must all have the columns of the first."""
    remaining = iter(rows)
    first = list(islice(remaining, 1))
    columns, rows = [column for row in first for column in row], chain(first, remaining)
    if kind == Format.JSONL:
        write_jsonl(file, rows)
    elif kind == Format.CSV:
        write_csv(file, columns, rows)
    else:
        # A workbook is a zip, whose writer must be able to seek.
        with TemporaryFile() as workbook:
            write_xlsx(workbook, [Sheet(name, columns, rows)])
            workbook.seek(0)
            shutil.copyfileobj(workbook, file)


def write_xlsx(file: IO[bytes], sheets: Iterable[Sheet]) -> None:
    """Write in constant memory. Rows past Excel's last go on to a further sheet."""
    options = {"constant_memory": True, "use_zip64": True}
    with scratch_folder() as scratch, xlsxwriter.Workbook(file, options | {"tmpdir": str(scratch)}) as book:
        for sheet in sheets:
            page, number = _add_page(book, sheet), 0
            for row in _in_order(sheet.columns, sheet.rows):
                number += 1
                if number == EXCEL_ROWS:
                    page, number = _add_page(book, sheet), 1
                for place, cell in enumerate(row):
                    _write_cell(page, number, place, _plain(cell))


def _add_page(book: xlsxwriter.Workbook, sheet: Sheet) -> Worksheet:
    stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", sheet.name).strip()[:26] or "Sheet"
    taken = {page.name.lower() for page in book.worksheets()}
    titles = chain([stem], (f"{stem} {count}" for count in range(2, len(taken) + 2)))
    page = book.add_worksheet(next(title for title in titles if title.lower() not in taken))
    page.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    for place, column in enumerate(sheet.columns):
        page.set_column(place, place, min(max(len(column) + 2, 14), 50))
        page.write_string(0, place, _cell_text(column), bold)
    return page


def _write_cell(page: Worksheet, row: int, place: int, value: str | float | None) -> None:
    if isinstance(value, str):
        page.write_string(row, place, _cell_text(value))
    elif isinstance(value, bool):
        page.write_boolean(row, place, value)
    elif value is not None:
        page.write_number(row, place, value)


def _cell_text(value: str) -> str:
    # XlsxWriter takes a string of this shape for its own markup, and would write it unescaped.
    if value.startswith("<r>") and value.endswith("</r>"):
        value += " "
    units = value.encode("utf-16-le")  # Excel counts an emoji as two characters.
    if len(units) <= 2 * EXCEL_CELL_LENGTH:
        return value
    return units[: 2 * (EXCEL_CELL_LENGTH - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK


def _csv_cell(cell: Any) -> str | float | None:
    value = cell if cell is None or isinstance(cell, str) else _plain(cell)
    if isinstance(value, str) and _FORMULA_START.match(value) and not _PLAIN_NEGATIVE.fullmatch(value):
        return f"'{value}"
    return value


def _in_order(columns: Sequence[str], rows: Iterable[Sequence[Any] | Mapping[str, Any]]) -> Iterator[Sequence[Any]]:
    return ([row.get(column) for column in columns] if isinstance(row, Mapping) else row for row in rows)


def _plain(cell: Any) -> str | float | None:
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    if cell is None or isinstance(cell, str | int):
        return cell
    if isinstance(cell, dict | list | tuple):
        return to_json(cell, inf_nan_mode="null").decode()
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def _escaped(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"
