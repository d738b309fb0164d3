"""What reading a document gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

from evaluations.formats import limits

TOO_LONG = f"The text is longer than the limit of {limits.TEXT_LENGTH:,} characters."
PAGE_BREAK = "\n\n"
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
DAMAGED_PICTURE = "The picture is damaged, or is not a PNG, JPEG or TIFF."

# Called before each page that OCR reads, with how many it has read and has to read. It may raise, which stops it.
OnScan = Callable[[int, int], object]


class Word(NamedTuple):
    """A word's offsets in its page's text, and its box in fractions of the displayed page, from the top left.

    A word that is broken over two lines is two of these. `doubtful` is set where OCR was unsure.
    """

    start: int
    end: int
    left: float
    top: float
    right: float
    bottom: float
    doubtful: bool = False


class Page(NamedTuple):
    """One page as it is displayed, that is turned and cropped: its size in points, and its words in reading order."""

    width: float
    height: float
    text: str = ""
    words: tuple[Word, ...] = ()


class PageReading(NamedTuple):
    """What was read of one page. It has `words` only if they were machine-read, here or by a scanner."""

    text: str = ""
    words: tuple[Word, ...] | None = None
    omissions: frozenset[str] = frozenset()
    needs_ocr: bool = False
    is_unreadable: bool = False


class Bookmark(NamedTuple):
    """An entry of a PDF's outline. Levels and pages count from 1; `top` is a fraction of the displayed page."""

    level: int
    title: str
    page: int
    top: float = 0


class Extraction(NamedTuple):
    """What was read of a document: either text or a failure, never both and never neither.

    Pages count from 1, and only PDFs and pictures have them. Failures and omissions never name the file or quote it,
    since reviewers see them. A scan that cannot be read fails but has pages to look at.
    """

    text: str = ""
    page_starts: tuple[int, ...] = ()
    unreadable_pages: tuple[int, ...] = ()
    failure: str = ""
    detected_encoding: str = ""
    # What the text lacks, each as a phrase that follows "Not in the text:", such as "3 pictures".
    omissions: tuple[str, ...] = ()
    # Headings, lists and tables, as JSON values that hold ranges of the text.
    structure: tuple[Any, ...] = ()
    # Each page that OCR read, with its words.
    scanned: tuple[tuple[int, tuple[Word, ...]], ...] = ()
    # How many pages are still to be read, because OCR was not to run.
    waiting_pages: int = 0

    @property
    def pages(self) -> int:
        return len(self.page_starts)

    @property
    def machine_read_pages(self) -> tuple[int, ...]:
        return tuple(page for page, _ in self.scanned) if self.scanned else ()
