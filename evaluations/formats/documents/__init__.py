"""Text, Markdown, DOCX, PDF and pictures as text that can be cited.

Each reader is imported when a file needs it. Together they would add a quarter of a second to every command.
"""

from pathlib import Path

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import OLD_OFFICE_START, ZIP_START
from evaluations.formats.documents.extraction import (
    DAMAGED_PICTURE,
    PICTURE_STARTS,
    PICTURE_SUFFIXES,
    TOO_LONG,
    Bookmark,
    Extraction,
    OnScan,
    Page,
    Word,
)
from evaluations.formats.documents.quotes import find_quote
from evaluations.formats.isolation import TooLarge
from evaluations.formats.text import UNSTORABLE, decode, detect_encoding

__all__ = [
    "SUFFIXES",
    "Bookmark",
    "Extraction",
    "OnScan",
    "Page",
    "Word",
    "extract",
    "extract_formerly",
    "find_quote",
]

_PDF_START = b"%PDF-"
SUFFIXES = (".txt", ".text", ".md", ".markdown", ".docx", ".pdf", *PICTURE_SUFFIXES)


def extract(
    path: Path, *, name: str = "", encoding: str | None = None, ocr: bool = True, on_scan: OnScan = lambda *_: None
) -> Extraction:
    """Read a document. One that cannot be read gives a failure, so that it does not stop the rest.

    OCR takes seconds a page, so a request passes `ocr=False`, which leaves a note in place of each scanned page.
    """
    suffix = Path(name or path.name).suffix.lower()
    try:
        start = _start(path)
        if suffix in PICTURE_SUFFIXES and not start.startswith((*PICTURE_STARTS, _PDF_START)):
            raise Invalid(DAMAGED_PICTURE)
        if suffix == ".pdf" or start.startswith((*PICTURE_STARTS, _PDF_START)):
            from evaluations.formats.documents.paged import read_paged

            return read_paged(path, ocr, on_scan)
        return _read_text(path, suffix, start, encoding)
    except (Invalid, TooLarge) as error:
        return _failure(error)


def extract_formerly(path: Path) -> Extraction | None:
    """Read a document as release 0.1.0 did. None for plain text, which reads as it always has."""
    from evaluations.formats.documents.former.pdf import read_pdf
    from evaluations.formats.documents.former.word import read_word
    from evaluations.formats.documents.paged import READER

    suffix = path.suffix.lower()
    try:
        start = _start(path)
        if suffix == ".pdf" or start == _PDF_START:
            return READER.call(read_pdf, path)
        if suffix in ("", ".docx") and start.startswith(ZIP_START):
            return Extraction(_checked(READER.call(read_word, path)))
        if suffix in PICTURE_SUFFIXES:
            raise Invalid("Only text, Markdown, DOCX and PDF documents can be read.")
    except (Invalid, TooLarge) as error:
        return _failure(error)
    return None


def _start(path: Path) -> bytes:
    limits.check_size(path, "", limits.DOCUMENT_BYTES)
    with path.open("rb") as file:
        if start := file.read(5):
            return start
    raise Invalid("The file is empty.")


def _failure(error: Exception) -> Extraction:
    cause = str(error).removesuffix(".")
    return Extraction(failure=f"{cause[0].upper()}{cause[1:]}.")


def _read_text(path: Path, suffix: str, start: bytes, encoding: str | None) -> Extraction:
    from evaluations.formats.documents.markdown import markdown_structure

    if start.startswith(OLD_OFFICE_START):
        raise Invalid("The document has a password or is in an old Office format; save it as DOCX or PDF.")
    if suffix == ".docx" or (not suffix and start.startswith(ZIP_START)):
        from evaluations.formats.documents.paged import READER
        from evaluations.formats.documents.word import read_word

        read = READER.call(read_word, path)
        return read if read.failure else read._replace(text=_checked(read.text))
    if suffix and suffix not in SUFFIXES:
        raise Invalid("Only text, Markdown, DOCX, PDF, PNG, JPEG and TIFF documents can be read.")
    if path.stat().st_size > 4 * (limits.TEXT_LENGTH + 1):  # No encoding takes more bytes for a character.
        raise Invalid(TOO_LONG)
    with path.open("rb") as file:
        detected = "" if encoding else detect_encoding(file)
    text = decode(path.read_bytes(), "", encoding or detected)
    structure = markdown_structure(text) if suffix in (".md", ".markdown") else ()
    return Extraction(_checked(text), detected_encoding=detected, structure=structure)


def _checked(text: str) -> str:
    if not text or text.isspace():
        raise Invalid("The document has no text.")
    if len(text) > limits.TEXT_LENGTH:
        raise Invalid(TOO_LONG)
    if UNSTORABLE.search(text):
        raise Invalid("The file holds characters that are not text; save it as UTF-8.")
    return text
