"""The text of a PDF, and a picture of one page. PDFium is not thread-safe, so these run in a `Reader`."""

import ctypes
import io
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path

import pypdfium2 as pdfium

from evaluations.errors import Invalid, NotFound
from evaluations.formats import limits
from evaluations.formats.documents.extraction import TOO_LONG, Bookmark, Extraction, Page, Word

_PAGE_BREAK = "\n\n"
_STAMP_LENGTH = 60
# PDFium marks a hyphen at a line's end with U+0002 or U+FFFE; dropping it joins the word.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


def read_pdf(path: Path) -> Extraction:
    texts, unreadable, length = [], [], 0
    with _opened(path) as document:
        if len(document) > limits.PAGES:
            raise Invalid(f"The PDF has more pages than the limit of {limits.PAGES:,}.")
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


def draw_page(path: Path, page: int, pixels: int, kind: str) -> bytes:
    """A picture of one page. It holds pixels alone: no metadata, and none of the PDF's comments."""
    with _opened(path) as document, closing(_page(document, page)) as sheet:
        scale = pixels / max(*sheet.get_size(), 1)
        with closing(sheet.render(scale=scale, draw_annots=False)) as bitmap:
            picture = bitmap.to_pil().copy()
    file = io.BytesIO()
    picture.save(file, kind, compress_level=3, quality=80, method=2)
    return file.getvalue()


def measure_pages(path: Path) -> list[tuple[float, float]]:
    with _opened(path) as document:
        return [document.get_page_size(index) for index in range(len(document))]


def list_bookmarks(path: Path) -> list[Bookmark]:
    with _opened(path) as document:
        found = ((each, each.get_dest()) for each in document.get_toc())
        return [
            Bookmark(each.level + 1, each.get_title(), index + 1)
            for each, place in found
            if place and (index := place.get_index()) is not None
        ]


def read_words(path: Path, number: int) -> Page:
    with _opened(path) as document, closing(_page(document, number)) as page, closing(page.get_textpage()) as layer:
        codes = (chr(pdfium.raw.FPDFText_GetUnicode(layer, index)) for index in range(layer.count_chars()))
        kept = [(index, code) for index, code in enumerate(codes) if not _CONTROLS.match(code)]
        whole = "".join(code for _, code in kept)
        text, kept = whole.strip(), kept[len(whole) - len(whole.lstrip()) :]
        words = []
        for word in re.finditer(r"\S+", text):
            boxes = [layer.get_charbox(index, loose=True) for index, _ in kept[word.start() : word.end()]]
            xs, ys = zip(*(_displayed(page, *box[at : at + 2]) for box in boxes for at in (0, 2)), strict=True)
            words.append(Word(*word.span(), min(xs), min(ys), max(xs), max(ys)))
        return Page(*page.get_size(), text, tuple(words))


def _displayed(page: pdfium.PdfPage, x: float, y: float) -> tuple[float, float]:
    across, down = ctypes.c_int(), ctypes.c_int()
    pdfium.raw.FPDF_PageToDevice(page, 0, 0, 10_000, 10_000, 0, x, y, across, down)
    return across.value / 10_000, down.value / 10_000


def _page(document: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    if not 1 <= number <= len(document):
        raise NotFound("The document has no such page.")
    return document[number - 1]


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument]:
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            yield document
    except (pdfium.PdfiumError, ValueError) as error:
        is_locked = getattr(error, "err_code", None) in _LOCKED
        raise Invalid("The PDF is protected by a password." if is_locked else "The PDF is damaged.") from None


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
