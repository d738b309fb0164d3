"""A document's pages as they are sent: pictures that we drew, words with their boxes, and the outline.

No name, metadata or comment of the file gets through. Callers have checked that the document is the viewer's to see.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter

from evaluations.corpus.documents import scanned_words
from evaluations.corpus.original_files import original_file
from evaluations.errors import NotFound
from evaluations.formats.documents.alignment import align_words, squeeze
from evaluations.formats.documents.paged import page_sizes, read_outline, read_page, render_page
from evaluations.models import Case, Document
from evaluations.schemes.answers import Span
from evaluations.studies.page_cache import cached

# The longer sides of the pictures that are drawn for screens. Few sizes keep the cache small.
PIXELS = (800, 1200, 1600, 2400, 3200)
MOST_ENTRIES, LONGEST_TITLE = 2_000, 200
_FILE_NAME = re.compile(r"\w\.(pdf|docx?|odt|rtf|txt|md|html?|tex|xlsx?|pptx?|png|jpe?g|tiff?)\b|\\", re.IGNORECASE)


class PictureSize(BaseModel):
    pixels: Annotated[int | None, Field(ge=1, description="Gives a WebP with about so many on its longer side.")] = None


@dataclass(frozen=True)
class OutlineEntry:
    """Levels and pages count from 1. `top` is a fraction of the page."""

    level: int
    title: str
    page: int
    top: float


@dataclass(frozen=True)
class Pages:
    # Each page's width and height as it is displayed, in points.
    sizes: tuple[tuple[float, float], ...]
    outline: tuple[OutlineEntry, ...]


@dataclass(frozen=True)
class ShownWord:
    text: str
    # In the case's text. None if that lacks the word, which only a region can then cite.
    span: Span | None
    # Left, top, right and bottom, in fractions of the page.
    box: tuple[float, ...]
    # Whether OCR was unsure of it.
    doubtful: bool


@dataclass(frozen=True)
class PageWords:
    # In reading order.
    words: tuple[ShownWord, ...]


_PAGES, _WORDS = TypeAdapter(Pages), TypeAdapter(PageWords)


def list_pages(document: Document | None) -> Pages:
    """Give every page's size, and the outline. No page is read for it."""
    document = _with_page(document, 1)

    def read(path: Path) -> bytes:
        sizes = tuple((round(width, 2), round(height, 2)) for width, height in page_sizes(path))
        entries = (
            OutlineEntry(each.level, each.title.strip()[:LONGEST_TITLE], each.page, round(each.top, 4))
            for each in read_outline(path)[:MOST_ENTRIES]
        )
        return _PAGES.dump_json(Pages(sizes, tuple(entries)))

    pages = _PAGES.validate_json(_from_file(document, "pages.json", read))
    return Pages(pages.sizes, _without_file_names(document, pages.outline))


def page_picture(document: Document | None, page: int, size: PictureSize) -> tuple[bytes, str]:
    """Draw a page, and give its media type. With no size asked for, it is a large PNG."""
    document = _with_page(document, page)
    if size.pixels is None:
        return _from_file(document, f"{page}.png", lambda path: render_page(path, page)), "image/png"
    pixels = min((each for each in PIXELS if each >= size.pixels), default=PIXELS[-1])
    name = f"{page}-{pixels}.webp"
    return _from_file(document, name, lambda path: render_page(path, page, pixels, "WEBP")), "image/webp"


def page_words(document: Document | None, page: int) -> PageWords:
    """Give a page's words, each with its place in the document's stored text."""
    document = _with_page(document, page)
    start, stored = document.page_starts[page - 1], _page_text(document, page)

    def read() -> bytes:
        if page in document.machine_read_pages:
            text, words = stored, scanned_words(document, page)
        else:
            with original_file(document.original) as path:
                _, _, text, words = read_page(path, page)
        texts = [text[word.start : word.end] for word in words]
        # A text that an earlier reader made stays as it is, since spans point into it.
        is_same = text.rstrip() == stored.rstrip()
        spans = [(word.start, word.end) for word in words] if is_same else align_words(texts, stored)
        shown = (
            ShownWord(
                own,
                span and (start + span[0], start + span[1]),
                tuple(round(min(max(side, 0), 1), 4) for side in (word.left, word.top, word.right, word.bottom)),
                word.doubtful,
            )
            for word, own, span in zip(words, texts, spans, strict=True)
        )
        return _WORDS.dump_json(PageWords(tuple(shown)))

    # Documents with the same file can have different texts.
    mark = sha256(f"{start} {stored}".encode()).hexdigest()[:16]
    return _WORDS.validate_json(cached(document, f"{page}-{mark}.json", read))


def _with_page(document: Document | None, page: int) -> Document:
    if document is None or not document.original or not 1 <= page <= len(document.page_starts):
        raise NotFound("The document has no such page.")
    return document


def _page_text(document: Document, page: int) -> str:
    start, end = (*document.page_starts[page - 1 : page + 1], None, None)[:2]
    return document.text[start:end]


def _from_file(document: Document, name: str, make: Callable[[Path], bytes]) -> bytes:
    def read() -> bytes:
        with original_file(document.original) as path:
            return make(path)

    return cached(document, name, read)


def _without_file_names(document: Document, outline: tuple[OutlineEntry, ...]) -> tuple[OutlineEntry, ...]:
    """Leave out the entries that name a file, as programs that join PDFs write them, unless the page says as much."""
    cases = Case.everything.filter(study=document.study_id, document=document).values_list("file_name", "key")[:100]
    names = {squeeze(PurePosixPath(name).stem) for case in cases for name in case} - {""} if outline else set()

    def names_a_file(title: str) -> bool:
        letters = squeeze(title)
        return bool(_FILE_NAME.search(title)) or any(name in letters if name[5:] else name == letters for name in names)

    return tuple(
        entry
        for entry in outline
        if not names_a_file(entry.title) or squeeze(entry.title) in squeeze(_page_text(document, entry.page))
    )
