"""The text of a PDF as release 0.1.0 read it."""

import re
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import pypdfium2 as pdfium

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.documents.extraction import TOO_LONG, Extraction
from evaluations.formats.documents.pdf.files import open_pdf

_PAGE_BREAK = "\n\n"
_STAMP_LENGTH = 60
# PDFium marks a hyphen at a line's end with U+0002 or U+FFFE; dropping it joins the word.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read_pdf(path: Path) -> Extraction:
    texts, unreadable, length = [], [], 0
    with open_pdf(path) as document:
        for index in range(len(document)):
            text, is_readable = _read_page(document, index)
            texts.append(text)
            if not is_readable:
                unreadable.append(index + 1)
            length += len(text) + len(_PAGE_BREAK)
            if length > limits.TEXT_LENGTH:
                raise Invalid(TOO_LONG)
    if sum(map(len, texts)) == sum(len(texts[page - 1]) for page in unreadable):
        cause = "The PDF has no text that can be read; it may be a scan." if unreadable else "The PDF is blank."
        return Extraction("", (0,) * len(texts), tuple(unreadable), cause)
    starts = accumulate((len(text) + len(_PAGE_BREAK) for text in texts[:-1]), initial=0)
    return Extraction(_PAGE_BREAK.join(texts), tuple(starts), tuple(unreadable))


def _read_page(document: pdfium.PdfDocument, index: int) -> tuple[str, bool]:
    """A page's text, and whether that is all there is to read. A blank page is readable."""
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as layer:
            raw = layer.get_text_range()
            text = _CONTROLS.sub("", raw).strip()
            if 2 * len(_UNMAPPED.findall(raw)) > len(raw):
                return "", False
            if not text:
                return "", pdfium.raw.FPDFPage_CountObjects(page) == 0
            return text, len(text) > _STAMP_LENGTH or not _is_picture(page)
    except pdfium.PdfiumError:
        return "", False


def _is_picture(page: pdfium.PdfPage) -> bool:
    """Whether images cover most of a page.

    Scanners add a line of real text, such as a page number, to what is otherwise a picture.
    """
    bounds = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return covered > 0.6 * page.get_width() * page.get_height()
