"""Texts that are too long for one cell of a workbook, and so continue in further columns."""

import re
from collections.abc import Iterable

EXCEL_CELL_LENGTH = 32_767
EXCEL_ROWS = 1_048_576
CUT_MARK = " … [cut: too long for a cell]"
"""How release 0.1.0 ended such a text."""

_CONTINUED = re.compile(r"(.+)_\(continued_(\d{1,4})\)", re.DOTALL)


def split_text(text: str) -> list[str]:
    """The text in pieces that each fit a cell."""
    if len(text) <= EXCEL_CELL_LENGTH // 2 and not text.endswith("</r>"):
        return [text]
    pieces, start = [], 0
    while start < len(text):
        # Excel counts an emoji as two characters, and half of one is left for the next piece.
        units = text[start : start + EXCEL_CELL_LENGTH].encode("utf-16-le")
        piece = units[: 2 * EXCEL_CELL_LENGTH].decode("utf-16-le", "ignore")
        # XlsxWriter takes a string of this shape for its own markup, and would write it unescaped.
        pieces.append(piece[:-1] if piece.startswith("<r>") and piece.endswith("</r>") else piece)
        start += len(pieces[-1])
    return pieces


def column_headers(column: str, pieces: int) -> list[str]:
    return [column, *(f"{column} (continued {number})" for number in range(2, pieces + 1))]


def find_continued(columns: Iterable[str]) -> dict[str, str]:
    """Each column that continues another, with that other, in the order of joining. Names are normalised ones."""
    names = set(columns)
    found = sorted((int(parts[2]), name, parts[1]) for name in names if (parts := _CONTINUED.fullmatch(name)))
    continued = {name: first for _, name, first in found if first in names}
    return {name: first for name, first in continued.items() if first not in continued}
