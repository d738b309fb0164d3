"""A PDF's original pages, as pictures: no name, metadata or comment of the file gets through."""

import shutil
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.core.files.storage import default_storage

from evaluations.errors import NotFound
from evaluations.formats.documents import render_page
from evaluations.models import Assignment, Document, Item


def page_picture(document: Document | None, page: int) -> bytes:
    """Draw a page as a PNG. The caller has checked that this document is the viewer's to see."""
    if document is None or not 1 <= page <= len(document.page_starts):
        raise NotFound("The document has no such page.")
    with default_storage.open(document.original) as stored, NamedTemporaryFile() as copy:
        shutil.copyfileobj(stored, copy)
        copy.flush()
        return render_page(Path(copy.name), page)


def assignment_picture(assignment: Assignment, page: int) -> bytes:
    return page_picture(assignment.task.document, page)


def item_picture(item: Item, page: int) -> bytes:
    return page_picture(item.document, page)
