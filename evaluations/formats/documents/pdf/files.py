"""Opens a PDF, and measures and outlines it without reading its pages."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import pypdfium2 as pdfium

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.documents.extraction import Bookmark
from evaluations.formats.text import UNSTORABLE

_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_MOST_BOOKMARKS = 5_000


@contextmanager
def open_pdf(path: Path) -> Iterator[pdfium.PdfDocument]:
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            if len(document) > limits.PAGES:
                raise Invalid(f"The PDF has more pages than the limit of {limits.PAGES:,}.")
            yield document
    except (pdfium.PdfiumError, ValueError) as error:
        is_locked = getattr(error, "err_code", None) in _LOCKED
        raise Invalid("The PDF is protected by a password." if is_locked else "The PDF is damaged.") from None


@contextmanager
def open_with_forms(path: Path) -> Iterator[pdfium.PdfDocument]:
    with open_pdf(path) as document:
        with warnings.catch_warnings(action="ignore"):
            document.init_forms()
        yield document


def measure_pages(path: Path) -> list[tuple[float, float]]:
    with open_pdf(path) as document:
        return [document.get_page_size(index) for index in range(len(document))]


def list_bookmarks(path: Path) -> list[Bookmark]:
    with open_pdf(path) as document:
        found = []
        for entry in islice(document.get_toc(), _MOST_BOOKMARKS):
            place = entry.get_dest()
            if place and (index := place.get_index()) is not None and index < len(document):
                title = " ".join(UNSTORABLE.sub("", entry.get_title()).split())
                found.append(Bookmark(entry.level + 1, title, index + 1, _top(place, document.get_page_size(index)[1])))
        return found


def _top(place: pdfium.PdfDest, height: float) -> float:
    mode, view = place.get_view()
    index = {pdfium.raw.PDFDEST_VIEW_XYZ: 1, pdfium.raw.PDFDEST_VIEW_FITH: 0}.get(mode)
    if index is None or len(view) <= index or not 0 < view[index] < height:
        return 0
    return round(1 - float(view[index]) / height, 4)
