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
from functools import partial
from itertools import accumulate, chain, islice, zip_longest
from tempfile import TemporaryFile
from typing import IO, Any

import xlsxwriter
from pydantic_core import to_json
from xlsxwriter.format import Format as Style
from xlsxwriter.worksheet import Worksheet

from evaluations.formats.long_cells import EXCEL_ROWS, column_headers, split_text
from evaluations.formats.sizes import batches_by_size
from evaluations.formats.spool import Spool
from evaluations.scratch import scratch_folder

# The cells that one value takes in a workbook.
Pieces = Sequence[str | float]

_LINES_AT_ONCE = 100
# A number in a workbook has 15 digits.
_EXCEL_WHOLE_NUMBERS = 10**15
# In letters: the narrowest and the widest column of a sheet for reading, and the widest that is frozen.
_NARROWEST, _WIDEST, _WIDEST_FROZEN = 10, 60, 30
_HEADER_LINES = 4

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
    """A sheet `for_reading` has wrapped text, columns as wide as they need, and its first column frozen."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any] | Mapping[str, Any]]
    for_reading: bool = False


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
    lines = (to_json(row, inf_nan_mode="null") for row in rows)
    # A zip compresses each write by itself.
    for batch in batches_by_size(lines, _LINES_AT_ONCE, len):
        text = b"\n".join([*batch, b""])
        file.write(text if text.isascii() else _LINE_BREAK.sub(_escaped, text.decode()).encode())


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
    """Write in constant memory. A long text goes on in further columns, and rows past the last on a further sheet."""
    options = {"constant_memory": True, "use_zip64": True}
    with scratch_folder() as scratch, xlsxwriter.Workbook(file, options | {"tmpdir": str(scratch)}) as book:
        wrapped = book.add_format({"text_wrap": True, "valign": "top", "align": "left"})
        for sheet in sheets:
            widths, letters, rows = _in_pieces(sheet)
            headers = [name for place, each in enumerate(sheet.columns) for name in column_headers(each, widths[place])]
            starts = [0, *accumulate(widths)]
            needs = [need for need, width in zip(letters, widths, strict=True) for _ in range(width)]
            add_page = partial(_add_page, book, sheet.name, headers, needs if sheet.for_reading else None)
            page, number, style = add_page(), 0, wrapped if sheet.for_reading else None
            for row in rows:
                number += 1
                if number == EXCEL_ROWS:
                    page, number = add_page(), 1
                for start, pieces in zip(starts, row, strict=False):
                    for place, piece in enumerate(pieces, start):
                        _write_cell(page, number, place, piece, style)


def _in_pieces(sheet: Sheet) -> tuple[list[int], list[int], Iterator[list[Pieces]]]:
    """How many cells and letters each column needs, which its header must know, and the rows, which wait on disk."""
    widths, letters, spool, places = [1] * len(sheet.columns), [0] * len(sheet.columns), Spool(), []
    for batch in batches_by_size(_in_order(sheet.columns, sheet.rows), 2_000):
        rows = [[_pieces(_plain(cell)) for cell in row] for row in batch]
        needed = (max(map(len, column)) for column in zip_longest(*rows, fillvalue=()))
        widths = [max(pair) for pair in zip_longest(widths, needed, fillvalue=1)]
        longest = (max(map(_longest_line, column)) for column in zip_longest(*rows, fillvalue=()))
        letters = [max(pair) for pair in zip_longest(letters, longest if sheet.for_reading else (), fillvalue=0)]
        places.append(spool.add(rows))
    return widths, letters + [0] * (len(widths) - len(letters)), chain.from_iterable(map(spool.get, places))


def _longest_line(pieces: Pieces) -> int:
    return max(map(len, str(pieces[0]).split("\n"))) if pieces else 0


def _pieces(value: str | float | None) -> Pieces:
    if isinstance(value, int) and abs(value) >= _EXCEL_WHOLE_NUMBERS:
        value = str(value)
    return split_text(value) if isinstance(value, str) else () if value is None else (value,)


def _add_page(book: xlsxwriter.Workbook, name: str, headers: Sequence[str], letters: Sequence[int] | None) -> Worksheet:
    stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", name).strip()[:26] or "Sheet"
    taken = {page.name.lower() for page in book.worksheets()}
    titles = chain([stem], (f"{stem} {count}" for count in range(2, len(taken) + 2)))
    page = book.add_worksheet(next(title for title in titles if title.lower() not in taken))
    if letters is None:
        page.freeze_panes(1, 0)
        bold, widths = book.add_format({"bold": True}), [min(max(len(header) + 2, 14), 50) for header in headers]
    else:
        page.freeze_panes(1, 1)
        bold = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "bottom": 1, "bg_color": "#EEF1F5"})
        needs = (max(need, len(header) // _HEADER_LINES) + 3 for header, need in zip(headers, letters, strict=False))
        widths = [min(max(need, _NARROWEST), _WIDEST if place else _WIDEST_FROZEN) for place, need in enumerate(needs)]
    for place, header in enumerate(headers):
        page.set_column(place, place, widths[place])
        # A header cannot continue, and is read without its outer spaces.
        page.write_string(0, place, header if len(split_text(header)) == 1 else f" {header}", bold)
    return page


def _write_cell(page: Worksheet, row: int, place: int, value: str | float, style: Style | None) -> None:
    if isinstance(value, str):
        page.write_string(row, place, value, style)
    elif isinstance(value, bool):
        page.write_boolean(row, place, value, style)
    else:
        page.write_number(row, place, value, style)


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
