"""Text, Markdown, DOCX and PDF documents as text that can be cited."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import OLD_OFFICE_START, ZIP_START
from evaluations.formats.documents.extraction import TOO_LONG, Bookmark, Extraction, Page, Word
from evaluations.formats.documents.markdown import markdown_structure
from evaluations.formats.documents.pdf import draw_page, list_bookmarks, measure_pages, read_pdf, read_words
from evaluations.formats.documents.quotes import find_quote
from evaluations.formats.documents.word import read_word
from evaluations.formats.isolation import Reader, TooLarge
from evaluations.formats.text import UNSTORABLE, decode_with_doubt

__all__ = [
    "SUFFIXES",
    "Bookmark",
    "Extraction",
    "Page",
    "Word",
    "extract",
    "find_quote",
    "page_sizes",
    "read_outline",
    "read_page",
    "render_page",
]

PAGE_PIXELS = 1800
SUFFIXES = (".txt", ".text", ".md", ".markdown", ".docx", ".pdf")

_READER = Reader()
T = TypeVar("T")


def extract(path: Path, *, name: str = "", encoding: str | None = None) -> Extraction:
    """Read a document. One that cannot be read gives a failure, so that it does not stop the rest."""
    suffix = Path(name or path.name).suffix.lower()
    try:
        limits.check_size(path, "", limits.DOCUMENT_BYTES)
        with path.open("rb") as file:
            start = file.read(5)
        if not start:
            raise Invalid("The file is empty.")
        if suffix == ".pdf" or start == b"%PDF-":
            return _READER.call(read_pdf, path)
        return _read_text(path, suffix, start, encoding)
    except (Invalid, TooLarge) as error:
        cause = str(error).removesuffix(".")
        return Extraction(failure=f"{cause[0].upper()}{cause[1:]}.")


def render_page(path: Path, page: int, pixels: int = PAGE_PIXELS, kind: str = "PNG") -> bytes:
    """Draw one page, counted from 1, with `pixels` on its longer side, as "PNG", "JPEG" or "WEBP"."""
    return _ask(draw_page, path, page, pixels, kind)


def read_page(path: Path, page: int) -> Page:
    """One page's size, text and words. It never runs OCR: a scanned page's words are in `Extraction.scanned`."""
    return _ask(read_words, path, page)


def page_sizes(path: Path) -> list[tuple[float, float]]:
    """The width and height of every page as it is displayed, in points. No page is read for it."""
    return _ask(measure_pages, path)


def read_outline(path: Path) -> list[Bookmark]:
    return _ask(list_bookmarks, path)


def _ask(function: Callable[..., T], path: Path, *arguments: Any) -> T:
    try:
        return _READER.call(function, path, *arguments)
    except TooLarge:
        raise Invalid("This page is too large to draw.") from None


def _read_text(path: Path, suffix: str, start: bytes, encoding: str | None) -> Extraction:
    if start.startswith(OLD_OFFICE_START):
        raise Invalid("The document has a password or is in an old Office format; save it as DOCX or PDF.")
    if suffix == ".docx" or (not suffix and start.startswith(ZIP_START)):
        read = _READER.call(read_word, path)
        return read if read.failure else replace(read, text=_checked(read.text))
    if suffix and suffix not in SUFFIXES:
        raise Invalid("Only text, Markdown, DOCX and PDF documents can be read.")
    if path.stat().st_size > 4 * (limits.TEXT_LENGTH + 1):  # No encoding takes more bytes for a character.
        raise Invalid(TOO_LONG)
    text, in_doubt = decode_with_doubt(path.read_bytes(), "", encoding)
    structure = markdown_structure(text) if suffix in (".md", ".markdown") else ()
    return Extraction(_checked(text), encoding_in_doubt=in_doubt, structure=structure)


def _checked(text: str) -> str:
    if not text or text.isspace():
        raise Invalid("The document has no text.")
    if len(text) > limits.TEXT_LENGTH:
        raise Invalid(TOO_LONG)
    if UNSTORABLE.search(text):
        raise Invalid("The file holds characters that are not text; save it as UTF-8.")
    return text
