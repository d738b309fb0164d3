"""How what was read of a file is kept in a document's rows."""

from typing import Any

from evaluations.formats.documents import Extraction, Word
from evaluations.models import Document, ScannedPage

# What `Extraction` and `Document` both have, under the same names.
COLUMNS = ("text", "failure", "page_starts", "unreadable_pages", "machine_read_pages", "omissions", "structure")


def document_values(read: Extraction) -> dict[str, Any]:
    return {name: getattr(read, name) for name in COLUMNS}


def scanned_words(document: Document, page: int) -> tuple[Word, ...]:
    """The words that OCR read on one of a document's `machine_read_pages`, with offsets in that page's text."""
    words = ScannedPage.everything.values_list("words", flat=True).get(document=document, number=page)
    return tuple(Word(*word) for word in words)
