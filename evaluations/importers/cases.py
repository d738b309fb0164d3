"""The cases table, with the documents that it holds or names."""

import hashlib
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from evaluations.corpus.batches import store_original
from evaluations.corpus.bulk import among
from evaluations.corpus.documents import COLUMNS, document_values
from evaluations.errors import Invalid
from evaluations.formats.archives import resolve
from evaluations.formats.cells import composed
from evaluations.formats.documents import Extraction, extract
from evaluations.formats.sizes import batches_by_size
from evaluations.formats.spool import Place, Spool
from evaluations.formats.text import doubt_note
from evaluations.importers.conversations import ConversationReader
from evaluations.importers.load import Candidate, Load, Values
from evaluations.importers.rows import Row
from evaluations.importers.sources import TABLES, Source
from evaluations.models import Case, Document, ScannedPage

KINDS = ("ordinary", "edge", "incomplete", "out_of_scope")
EXERCISES = Case.Exercise.values
KNOWN = frozenset({*TABLES["cases"].names, "file_name"})
# A `file` cell that was not read is kept as metadata.
KNOWN_BUT_FILE = KNOWN - {"file"}
PLAIN = ("family", "split", "kind", "prompt", "parts", "policy", "reference", "exercise", "metadata")
ENCODING_NOTE = doubt_note("At least one document")
# An export names a document's file after its content.
_EXPORTED_FILE = re.compile(r"[0-9a-f]{64}(\.\w*)?")


class Content(NamedTuple):
    """A case's document. `original` is the name under which its file is kept, if it is."""

    read: Extraction
    original: str = ""
    path: Path | None = None

    @property
    def text(self) -> str:
        return self.read.text


def import_cases(load: Load, source: Source) -> None:
    splits = load.spellings(Case, "split")
    reader = ConversationReader(load, source, "prompt", "user")
    document_ids: dict[Path, int] = {}
    for contents in _with_contents(load, source):
        candidates, places = [], {}
        for row, content in contents.items():
            key, said = row.need("case"), reader.read(row)
            if row.sound and not (content or any(said.transcript) or said.instructions or row.has("file")):
                load.cases_without_input[key] = row.file, row.number
            family = composed(row.key("family") or key)
            places[row] = load.deal_order.read(row, family)
            values = (
                family,
                splits.check(row, row.key("split")),
                row.one_of("kind", KINDS),
                said.transcript.text,
                said.transcript.stored_parts(),
                "\n\n".join(said.instructions),
                row.text("reference"),
                row.one_of("exercise", EXERCISES),
                row.metadata((KNOWN if content and content.path else KNOWN_BUT_FILE) - said.unread),
                content.text if content else "",
                content.original if content else "",
            )
            if row.sound:
                candidates.append(Candidate(row, (key,), values))
            else:
                load.refused_cases.add(key)
        store_document = partial(_store_corrected, load, contents, document_ids)
        new = load.unknown("cases", candidates, (*PLAIN, "text", "file"), _stored(load, candidates), store_document)
        documents = _store_documents(load, [contents[each.row] for each in new], document_ids)
        stored = [
            (*key, pk, _file_name(row), places[row], *values[: len(PLAIN)])
            for (row, key, values), pk in zip(new, documents, strict=True)
        ]
        load.insert(Case, ("key", "document", "file_name", "deal_order", *PLAIN), stored)


def _store_corrected(
    load: Load, contents: dict[Row, Content | None], by_path: dict[Path, int], row: Row
) -> dict[str, Any]:
    [document] = _store_documents(load, [contents[row]], by_path)
    return {"document": document} | ({"file_name": name} if (name := _file_name(row)) else {})


def _file_name(row: Row) -> str:
    """The name that the row gives, as an export's does, or else that of its `file`."""
    name = row.text("file").strip().replace("\\", "/").rpartition("/")[2]
    return row.text("file_name").strip() or ("" if _EXPORTED_FILE.fullmatch(name) else name)


class _Files:
    """Reads each document once. Its text is held for one batch, and waits on disk in case a later row names it."""

    def __init__(self, load: Load, encoding: str | None) -> None:
        self._load, self._encoding = load, encoding
        self._held: dict[Path, Content] = {}
        self._uncounted = 0
        self._spool = Spool()
        self._places: dict[Path, Place] = {}

    def read(self, path: Path) -> Content:
        if path in self._held:
            return self._held[path]
        if path in self._places:
            content: Content = self._spool.get(self._places[path])
        else:
            self._load.report("Reading documents")
            content = read_document(path, self._encoding)
            # Plain text is as quickly read again.
            if content.original or path.suffix.lower() == ".docx":
                self._places[path] = self._spool.add(content)
        self._held[path], self._uncounted = content, len(content.text)
        return content

    def size(self, content: Content | None) -> int:
        """What the latest row adds to its batch: its text, or a longer one that was read for it."""
        read, self._uncounted = self._uncounted, 0
        return max(read, len(content.text) if content else 0)

    def end_batch(self) -> None:
        self._held.clear()


def _with_contents(load: Load, source: Source) -> Iterator[dict[Row, Content | None]]:
    """Each row's document, in batches that are bounded by the size of the texts in the files too."""
    files = _Files(load, source.encoding)
    for rows in load.chunks(source):
        read = ((row, _content(load, source, row, files)) for row in rows)
        for batch in batches_by_size(read, len(rows), lambda pair: files.size(pair[1])):
            yield dict(batch)
            files.end_batch()


def _stored(load: Load, candidates: list[Candidate]) -> dict[Values, Values]:
    cases = Case.everything.filter(study=load.study, key__in=among([each.key[0] for each in candidates], "text"))
    return {
        (key,): (*plain, text or "", PurePosixPath(original or "").name)
        for key, text, original, *plain in cases.values_list("key", "document__text", "document__original", *PLAIN)
    }


def _content(load: Load, source: Source, row: Row, files: _Files) -> Content | None:
    text = row.text("text")
    inline = Content(Extraction(text)) if text else None
    if not row.has("file"):
        return inline
    try:
        if source.folder is None:
            raise Invalid("no documents came with this table")
        path = resolve(source.folder, row.text("file"))
    except Invalid as error:
        # Beside a text, a file that is not there only says where the text came from.
        if not text:
            row.refuse("file", str(error))
        return inline
    content = files.read(path)
    if text and text != content.text:
        # Spans point into the text as given, which the file's page starts do not fit.
        return inline
    if content.read.failure and path not in load.files_read:
        load.notes.append(f"{row.text('file').strip()} could not be read. {content.read.failure}")
    if content.read.encoding_in_doubt and ENCODING_NOTE not in load.notes:
        load.notes.append(ENCODING_NOTE)
    load.files_read.add(path)
    return content


def read_document(path: Path, encoding: str | None) -> Content:
    read, original = extract(path, encoding=encoding), ""
    if read.pages or read.failure:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        original = digest + (".pdf" if read.pages else path.suffix.lower()[:16])
    return Content(read, original, path)


def _store_documents(load: Load, contents: list[Content | None], by_path: dict[Path, int]) -> list[int | None]:
    """Each content's document. Cases that name one file share it."""
    new = {each.path or each.text: each for each in contents if each and each.path not in by_path}
    rows = [
        (*document_values(read).values(), store_original(load.batch, path, original) if path and original else "")
        for read, original, path in new.values()
    ]
    load.insert(Document, (*COLUMNS, "original"), rows)
    ids = dict(zip(new, load.newest_ids(Document, len(new)), strict=True))
    scanned = [(ids[key], *page) for key, each in new.items() for page in each.read.scanned]
    load.insert(ScannedPage, ("document", "number", "words"), scanned)
    by_path |= {path: pk for path, pk in ids.items() if isinstance(path, Path)}
    return [None if each is None else by_path[each.path] if each.path else ids[each.text] for each in contents]
