"""What a worksheet's XML says of its cells and calamine does not pass on: errors, formulas and leading zeros."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import join, normpath
from xml.etree import ElementTree

from evaluations.formats import limits
from evaluations.formats.archives import ZipFile, open_zip

# A cell's row and column, from 0.
Place = tuple[int, int]

_ADDRESS = re.compile(r"([A-Za-z]{1,3})(\d{1,7})")
_FORMULA_OR_ERROR = re.compile(rb"""<(?:\w+:)?f[ >/]|t=["']e["']""")


@dataclass
class OddCells:
    errors: list[str] = field(default_factory=list)
    # The address of each formula without a result, by its row.
    uncalculated: dict[int, list[str]] = field(default_factory=dict)
    # How many digits a format such as `000` shows, by row and then by column.
    digits: dict[int, dict[int, int]] = field(default_factory=dict)


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def find_odd_cells(path: Path, name: str, title: str) -> OddCells:
    """Look through the sheet with this title, unless a quick search shows that it has no such cells."""
    odd = OddCells()
    with open_zip(path, name) as archive:
        try:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            part, padded = _sheet_part(archive, book, title), _padded_styles(archive)
            if not (padded or any(map(_FORMULA_OR_ERROR.search, read_pieces(archive, part)))):
                return odd
            # A program that cannot calculate stores 0 for each result, and asks whoever opens the file to do it.
            is_stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
            for cell, (row, column) in _cells(archive, part):
                value, kind = cell.findtext("{*}v"), cell.get("t", "n")
                if kind == "e":
                    odd.errors.append(cell.attrib["r"])
                elif cell.find("{*}f") is not None and (
                    (not value and kind not in ("str", "inlineStr")) or (value == "0" and is_stale)
                ):
                    odd.uncalculated.setdefault(row, []).append(cell.attrib["r"])
                elif kind == "n" and (digits := padded.get(cell.get("s", "0"))):
                    odd.digits.setdefault(row, {})[column] = digits
        except (ElementTree.ParseError, KeyError) as error:
            raise ValueError(error) from None
    return odd


def read_pieces(archive: ZipFile, part: str) -> Iterator[bytes]:
    """A part of a workbook, a megabyte at a time. Each piece repeats the last few bytes of the one before."""
    with archive.open(part) as file:
        piece = b""
        while more := file.read(limits.MEGABYTE):
            yield (piece := piece[-20:] + more)


def _sheet_part(archive: ZipFile, book: ElementTree.Element, title: str) -> str:
    sheet = {each.get("name"): each for each in book.iterfind("{*}sheets/{*}sheet")}[title]
    link = {key.rpartition("}")[2]: value for key, value in sheet.items()}["id"]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = normpath(join("/xl", {each.get("Id"): each for each in links}[link].attrib["Target"]))
    return {f"/{part}".lower(): part for part in archive.namelist()}[target.lower()]


def _padded_styles(archive: ZipFile) -> dict[str, int]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): len(code) for index, code in enumerate(used) if re.fullmatch("0{2,30}", code)}


def _cells(archive: ZipFile, part: str) -> Iterator[tuple[ElementTree.Element, Place]]:
    with archive.open(part) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}row"):
                for cell in element:
                    if address := _ADDRESS.fullmatch(cell.get("r", "")):
                        yield cell, (int(address[2]) - 1, column_number(address[1]) - 1)
                element.clear()
