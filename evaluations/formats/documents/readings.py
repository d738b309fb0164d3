"""What was read of a document besides its text, as a file that an export holds, so that nothing is read again."""

import hashlib
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.documents.extraction import Extraction, Word
from evaluations.formats.documents.structure import read_structure
from evaluations.formats.text import UNSTORABLE

# The column of the cases table that names the file.
COLUMN = "document_reading"


class _Reading(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    text_sha256: str
    failure: str
    page_starts: tuple[int, ...]
    unreadable_pages: tuple[int, ...]
    omissions: tuple[str, ...]
    structure: tuple[Any, ...]
    scanned: tuple[tuple[int, tuple[Word, ...]], ...]


_SHARED = [name for name in _Reading.model_fields if name != "text_sha256"]


def write_reading(read: Extraction) -> tuple[str, bytes]:
    """The path of a reading's file, and its content."""
    data = _Reading(text_sha256=_digest(read.text), **{name: getattr(read, name) for name in _SHARED}).model_dump_json()
    return f"readings/{_digest(data)}.json", data.encode()


def load_reading(path: Path, text: str) -> Extraction | None:
    """The reading of this text, or None if the file is that of another text."""
    limits.check_size(path, "", limits.DOCUMENT_BYTES)
    try:
        given = _Reading.model_validate_json(path.read_bytes())
        if given.text_sha256 != _digest(text):
            return None
        values: dict[str, Any] = {name: getattr(given, name) for name in _SHARED}
        values["structure"] = read_structure(given.structure, len(text))
        read = Extraction(text, **values)
        if _is_sound(read):
            return read
    except (ValidationError, ValueError):
        pass
    raise Invalid("this is not a reading that an export wrote")


def _is_sound(read: Extraction) -> bool:
    edges = [*read.page_starts, len(read.text)]
    return (
        bool(read.text) != bool(read.failure)
        and all(0 <= start <= end for start, end in pairwise(edges))
        and all(1 <= page <= read.pages for page in (*read.unreadable_pages, *read.machine_read_pages))
        and len(set(read.machine_read_pages)) == len(read.scanned)
        and all(0 <= w.start <= w.end <= edges[page] - edges[page - 1] for page, words in read.scanned for w in words)
        and not any(UNSTORABLE.search(words) for words in (read.failure, *read.omissions))
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
