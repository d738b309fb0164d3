"""How what was read of a file is kept in a document's rows."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from evaluations.formats.documents import Extraction, Word
from evaluations.formats.documents.readings import write_reading
from evaluations.models import Case, Document, ScannedPage

# What `Extraction` and `Document` both have, under the same names.
COLUMNS = ("text", "failure", "page_starts", "unreadable_pages", "machine_read_pages", "omissions", "structure")
column_values = attrgetter(*COLUMNS)


def document_values(read: Extraction) -> dict[str, Any]:
    return dict(zip(COLUMNS, column_values(read), strict=True))


def scanned_words(document: Document, page: int) -> tuple[Word, ...]:
    """The words that OCR read on one of a document's `machine_read_pages`, with offsets in that page's text."""
    words = ScannedPage.everything.values_list("words", flat=True).get(document=document, number=page)
    return tuple(Word(*word) for word in words)


def reading_files(cases: QuerySet[Case]) -> Iterator[tuple[int, str, bytes]]:
    """For each of these cases' documents that is more than text: its id, and its reading's path and content."""
    documents = Document.everything.filter(pk__in=cases.values("document"))
    richer = documents.exclude(original="", structure=[], omissions=[])
    for pk in list(richer.order_by("pk").values_list("pk", flat=True)):
        document = Document.everything.get(pk=pk)
        scanned = tuple((page, scanned_words(document, page)) for page in document.machine_read_pages)
        values = {name: getattr(document, name) for name in COLUMNS if name != "machine_read_pages"}
        yield pk, *write_reading(Extraction(**values, scanned=scanned))
