"""The text and the picture of a PDF's pages. PDFium is not thread-safe, so all of this runs in a `Reader`."""

from collections.abc import Iterator
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from evaluations.formats.documents.extraction import Page, PageReading
from evaluations.formats.documents.pdf.contents import Contents
from evaluations.formats.documents.pdf.files import list_bookmarks, measure_pages, open_with_forms
from evaluations.formats.documents.pdf.sheet import open_sheet
from evaluations.formats.documents.scans import Scan

__all__ = ["draw_page", "list_bookmarks", "measure_pages", "prepare_scan", "read_pages", "read_words"]

_XFA = (pdfium.raw.FORMTYPE_XFA_FULL, pdfium.raw.FORMTYPE_XFA_FOREGROUND)


def read_pages(path: Path) -> Iterator[PageReading | str]:
    """Read each page as far as that can be done without OCR. A string names what the whole file loses."""
    with open_with_forms(path) as document:
        if document.count_attachments():
            yield "attached files"
        if document.get_formtype() in _XFA:
            yield "what the form keeps in Adobe's XFA format"
        for number in range(1, len(document) + 1):
            try:
                with open_sheet(document, number) as sheet:
                    yield Contents(sheet).reading()
            except (pdfium.PdfiumError, ArithmeticError, ValueError):  # A page can hold any numbers.
                yield PageReading(is_unreadable=True)


def read_words(path: Path, number: int) -> Page:
    with open_with_forms(path) as document, open_sheet(document, number) as sheet:
        return Contents(sheet).page()


def draw_page(path: Path, number: int, pixels: int) -> Image.Image:
    with open_with_forms(path) as document, open_sheet(document, number) as sheet:
        return sheet.draw(pixels)


def prepare_scan(path: Path, number: int, pixels: int) -> Scan:
    """What OCR needs of a page."""
    with open_with_forms(path) as document, open_sheet(document, number) as sheet:
        contents = Contents(sheet)
        picture = sheet.draw(contents.scan_pixels(pixels))
        insets = () if contents.is_mostly_picture(contents.page().text) else contents.find_insets()
        return Scan(picture, sheet.width, sheet.height, contents.tokens, contents.is_scan, contents.strokes, insets)
