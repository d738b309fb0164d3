"""Documents that have pages: PDFs and pictures. Each step runs in a child process, which a file cannot outgrow."""

import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import accumulate, groupby
from pathlib import Path
from types import ModuleType
from typing import Any

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.documents import pdf, pictures
from evaluations.formats.documents.extraction import (
    PAGE_BREAK,
    PICTURE_STARTS,
    TOO_LONG,
    Bookmark,
    Extraction,
    OnScan,
    Page,
    PageReading,
)
from evaluations.formats.isolation import Reader, TooLarge

PAGE_PIXELS = 1800
SCAN_PIXELS = 2000
NOT_YET_READ = "[This page is a scan. Its text will be machine-read during the import.]"


# One each, so that a reviewer's page never waits for an import.
READER = Reader()
_VIEWER = Reader()
_OCR = Reader(extra_bytes=limits.OCR_BYTES, idle_seconds=60)
_MOST_RANGES = 8


def read_paged(path: Path, ocr: bool, on_scan: OnScan) -> Extraction:
    pages: list[PageReading] = []
    omissions, length = [], 0
    for each in READER.stream(_call, path, "read_pages"):
        if isinstance(each, str):
            omissions.append(each)
            continue
        pages.append(each)
        if (length := length + len(each.text) + len(PAGE_BREAK)) > limits.TEXT_LENGTH:
            raise Invalid(TOO_LONG)
    waiting = [index for index, page in enumerate(pages) if page.needs_ocr]
    for done, index in enumerate(waiting):
        if ocr:
            on_scan(done, len(waiting))
            pages[index] = _read_by_ocr(path, index + 1, pages[index])
        else:
            pages[index] = pages[index] if pages[index].text else PageReading(NOT_YET_READ)
    return _join_pages(pages, omissions)._replace(waiting_pages=0 if ocr else len(waiting))


def render_page(path: Path, page: int, pixels: int = PAGE_PIXELS, kind: str = "PNG") -> bytes:
    """Draw one page, counted from 1, with `pixels` on its longer side, as "PNG", "JPEG" or "WEBP".

    The picture holds pixels alone: no metadata, and none of a PDF's comments.
    """
    picture: bytes = _view(_encode_page, path, page, pixels, kind)
    return picture


def read_page(path: Path, page: int) -> Page:
    """One page's size, text and words. It never runs OCR: a scanned page's words are in `Extraction.scanned`."""
    read: Page = _view(_call, path, "read_words", page)
    return read


def page_sizes(path: Path) -> list[tuple[float, float]]:
    """The width and height of every page as it is displayed, in points. No page is read for it."""
    return list(_view(_call, path, "measure_pages"))


def read_outline(path: Path) -> list[Bookmark]:
    return list(_view(_call, path, "list_bookmarks"))


def _view(function: Callable[..., Any], path: Path, *arguments: Any) -> Any:
    try:
        return _VIEWER.call(function, path, *arguments)
    except TooLarge:
        raise Invalid("This page is too large to draw.") from None


def _read_by_ocr(path: Path, number: int, page: PageReading) -> PageReading:
    try:
        read = _OCR.call(_scan_page, path, number)
    except (Invalid, TooLarge):
        return PageReading(page.text, omissions=page.omissions, is_unreadable=True)
    # The picture was the page itself.
    is_scan = "pictures" not in read.omissions
    lost = page.omissions - {"pictures", "drawings"} if is_scan else page.omissions
    return read._replace(text=read.text if read.words else page.text, omissions=read.omissions | lost)


def _join_pages(pages: Sequence[PageReading], omissions: list[str]) -> Extraction:
    numbered = list(enumerate(pages, 1))
    unreadable = tuple(number for number, page in numbered if page.is_unreadable)
    if not any(page.text and not page.is_unreadable for page in pages):
        shown = tuple(number for number, page in numbered if page.is_unreadable or page.omissions & {"pictures"})
        cause = "No text could be read on its pages, even as a scan." if shown else "The document is blank."
        return Extraction("", (0,) * len(pages), shown, cause)
    places = defaultdict(list)
    for number, page in numbered:
        for name in sorted(page.omissions.difference(omissions)):
            places[name].append(number)
    text = PAGE_BREAK.join(page.text for page in pages)
    if len(text) > limits.TEXT_LENGTH:
        raise Invalid(TOO_LONG)
    return Extraction(
        text,
        tuple(accumulate((len(page.text) + len(PAGE_BREAK) for page in pages[:-1]), initial=0)),
        unreadable,
        omissions=(*omissions, *(name + _where(numbers, len(pages)) for name, numbers in places.items())),
        scanned=tuple((number, page.words) for number, page in numbered if page.words is not None),
    )


def _where(numbers: list[int], pages: int) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    if pages == 1:
        return ""
    if len(runs) > _MOST_RANGES:
        return f" (on {len(numbers):,} pages)"
    ranges = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f" (page{'s' * (len(numbers) > 1)} {ranges})"


def _kind(path: Path) -> ModuleType:
    with path.open("rb") as file:
        return pictures if file.read(4).startswith(PICTURE_STARTS) else pdf


def _call(path: Path, name: str, *arguments: Any) -> Any:
    return getattr(_kind(path), name)(path, *arguments)


def _encode_page(path: Path, page: int, pixels: int, kind: str) -> bytes:
    file = io.BytesIO()
    _kind(path).draw_page(path, page, pixels).save(file, kind, compress_level=3, quality=80, method=2)
    return file.getvalue()


def _scan_page(path: Path, number: int) -> PageReading:
    ocr = import_module("evaluations.formats.documents.ocr")
    read: PageReading = ocr.read_scan(_kind(path).prepare_scan(path, number, SCAN_PIXELS))
    return read
