"""The documents that the rows of a cases table hold or name: which text each gets, and storing it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from evaluations.corpus.batches import store_original
from evaluations.corpus.documents import COLUMNS, column_values
from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import resolve
from evaluations.formats.documents import Extraction, extract, extract_formerly, find_quote, readings
from evaluations.formats.spool import Place, Spool
from evaluations.formats.text import encoding_notes
from evaluations.importers.cited_cases import Cited
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.importers.sources import Source
from evaluations.models import Case, Document, ScannedPage
from evaluations.models.bulk import among

# An export names a document's file after its content.
EXPORTED_FILE = re.compile(r"[0-9a-f]{64}(\.\w*)?")

_FORMER = "form values, stamps and whatever else release 0.1.0 did not read"
_FORMER_NOTE = (
    "Read as release 0.1.0 read them, because this import's offsets or quotes point into that text: {}. "
    "For the better text, import the documents first."
)
_PLAIN_TEXT = (".txt", ".text", ".md", ".markdown")
_MOST_NAMED = 5


class Content(NamedTuple):
    """A case's document. `original` is the name under which its file is kept, if it is.

    Cases with the same `identity` share one document.
    """

    read: Extraction
    original: str = ""
    path: Path | None = None
    identity: tuple[Path, str] | None = None

    @property
    def text(self) -> str:
        return self.read.text


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def original_name(read: Extraction, path: Path, digest: str) -> str:
    """The name under which a file is kept: one with pages to look at, or one that could not be read."""
    return digest + path.suffix.lower()[:16] if read.pages or read.failure else ""


class DocumentReader:
    """Reads each file once. What it gave is held for one batch, and waits on disk in case a later row names it."""

    def __init__(self, load: Load, source: Source) -> None:
        self._load, self._source = load, source
        self._held: dict[tuple[str, str], Extraction | None] = {}
        self._places: dict[tuple[str, str], Place] = {}
        self._spool = Spool()
        self._uncounted = 0
        self._digests: dict[Path, str] = {}
        self._stored: dict[str, tuple[int, str]] = {}
        self._ids: dict[object, int] = {}
        # The names of the files that each note is about.
        self._notes: dict[str, dict[str, None]] = defaultdict(dict)

    def begin_chunk(self, rows: Sequence[Row]) -> None:
        keys = [row.key("case") for row in rows if row.has("file")]
        cases = Case.everything.filter(study=self._load.study, key__in=among(keys, "text"), document__isnull=False)
        found = cases.values_list("key", "document", "document__original") if keys else ()
        self._stored = {key: (document, PurePosixPath(original).name) for key, document, original in found}

    def size(self, content: Content | None) -> int:
        """What the latest row adds to its batch: its text, or a longer one that was read for it."""
        read, self._uncounted = self._uncounted, 0
        return max(read, len(content.read.text) if content else 0)

    def end_batch(self) -> None:
        self._held.clear()

    def finish(self) -> None:
        for note, files in self._notes.items():
            names = list(files)
            more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
            self._load.notes.append(note.replace("{}", ", ".join(names[:_MOST_NAMED]) + more))

    def read(self, row: Row) -> Content | None:
        text = row.text("text")
        if "file" not in row.cells and readings.COLUMN not in row.cells:
            return Content(Extraction(text)) if text else None
        path = self._path(row, "file")
        if exported := self._read_exported(row, text, path):
            return exported
        inline = Content(Extraction(text)) if text else None
        if path is None:
            return inline
        # Spans point into a text as given, which the pages of a file that reads otherwise do not fit.
        content = self._read_again(row, path) or (self._read_as(text, path) if text else self._read_new(row, path))
        if content is None or (text and text != content.text):
            return inline
        notes = encoding_notes("At least one document", content.read.detected_encoding)
        self._load.notes += [note for note in notes if note not in self._load.notes]
        return self._noted(row, content)

    def store(self, contents: list[Content | None]) -> list[int | None]:
        """Each content's document."""
        load = self._load
        keys = [each and (each.identity or each.read.text) for each in contents]
        new = {key: each for key, each in zip(keys, contents, strict=True) if each and key not in self._ids}
        rows = [
            (*column_values(read), store_original(load.batch, path, original) if path and original else "")
            for read, original, path, _ in new.values()
        ]
        load.insert(Document, (*COLUMNS, "original"), rows)
        ids = dict(zip(new, load.newest_ids(Document, len(new)), strict=True))
        scanned = [(ids[key], *page) for key, each in new.items() for page in each.read.scanned]
        load.insert(ScannedPage, ("document", "number", "words"), scanned)
        self._ids |= {identity: pk for identity, pk in ids.items() if isinstance(identity, tuple)}
        return [None if key is None else ids.get(key) or self._ids[key] for key in keys]

    def _path(self, row: Row, column: str) -> Path | None:
        if not row.has(column):
            return None
        try:
            if self._source.folder is None:
                raise Invalid("no documents came with this table")
            return resolve(self._source.folder, row.text(column))
        except Invalid as error:
            # Beside a text, a file that is not there only says where the text came from.
            if column == "file" and not row.has("text"):
                row.refuse(column, str(error))
            return None

    def _read_exported(self, row: Row, text: str, path: Path | None) -> Content | None:
        """What an export says was read of the document."""
        if not (file := self._path(row, readings.COLUMN)):
            return None
        self._load.files_read.add(file)
        try:
            read = readings.load_reading(file, text)
        except Invalid as error:
            row.refuse(readings.COLUMN, str(error))
            return None
        if read is None or (path is None and (read.pages or read.failure)):
            return None
        return self._noted(row, self._content(read, path, file.name)) if path else Content(read, identity=(file, ""))

    def _read_again(self, row: Row, path: Path) -> Content | None:
        """The stored document, if the row's case was imported from this very file, however that was read then."""
        if (stored := self._stored.get(row.key("case"))) is None or path.suffix.lower() in _PLAIN_TEXT:
            return None
        document, original = stored
        if original and not original.startswith(self._digest(path)):
            return None
        text = Document.everything.values_list("text", flat=True).get(pk=document)
        if not original and not self._read_as(text, path):
            return None
        self._ids[path, str(document)] = document
        return Content(Extraction(text), original, path, (path, str(document)))

    def _read_as(self, text: str, path: Path) -> Content | None:
        """The file's reading that has this text."""
        for way in ("quickly", "formerly"):
            if (read := self._extract(path, way)) and read.text == text:
                return self._content(read, path, way)
        return None

    def _read_new(self, row: Row, path: Path) -> Content:
        is_plain = path.suffix.lower() in _PLAIN_TEXT
        # Release 0.1.0 exported a scan with no text, and with answers that were given to it so.
        is_exported = not is_plain and self._source.exported
        if is_exported and not row.has(readings.COLUMN) and (former := self._extract(path, "formerly")):
            return self._content(former, path, "formerly")
        read = self._extract(path, "quickly")
        assert read
        cited = None if is_plain else self._load.cited_cases.of(row.key("case"))
        if cited and (former := self._extract(path, "formerly")) and _fits_better(cited, former.text, read.text):
            self._notes[_FORMER_NOTE][row.text("file").strip()] = None
            return self._content(former._replace(omissions=(_FORMER,)), path, "formerly")
        if read.waiting_pages and self._load.dry_run:
            self._notes["Scanned pages will be machine-read, which takes some seconds for each: {}."][path.name] = None
            return self._content(_on_trust(read, cited), path, row.key("case"))
        way = "wholly" if read.waiting_pages else "quickly"
        return self._content(self._extract(path, way) or read, path, way)

    def _content(self, read: Extraction, path: Path, way: str) -> Content:
        original = original_name(read, path, self._digest(path)) if read.pages or read.failure else ""
        return Content(read, original, path, (path, way))

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            self._digests[path] = file_digest(path)
        return self._digests[path]

    def _extract(self, path: Path, way: str) -> Extraction | None:
        """Read a file "wholly", "quickly" (without OCR) or "formerly". Plain text is as quickly read again as kept."""
        is_kept = path.suffix.lower() not in _PLAIN_TEXT and path.stat().st_size <= limits.DOCUMENT_BYTES
        key = self._digest(path) + path.suffix if is_kept else str(path), way
        if key in self._held:
            return self._held[key]
        read: Extraction | None
        if key in self._places:
            read = self._spool.get(self._places[key])
        else:
            self._load.report("Reading documents")
            options = {"encoding": self._source.encoding, "ocr": way == "wholly", "on_scan": self._report_scan}
            read = extract_formerly(path) if way == "formerly" else extract(path, **options)  # type: ignore[arg-type]
            if is_kept:
                self._places[key] = self._spool.add(read)
        self._held[key] = read
        self._uncounted += len(read.text) if read else 0
        return read

    def _report_scan(self, done: int, total: int) -> None:
        self._load.report(f"Reading a scan: document {len(self._digests):,}, page {done + 1:,} of {total:,}")

    def _noted(self, row: Row, content: Content) -> Content:
        """Tell the importer what a file's text lacks."""
        assert content.path
        read, name = content.read, row.text("file_name").strip() or row.text("file").strip()
        if read.failure and content.path not in self._load.files_read:
            self._load.notes.append(f"{name} could not be read. {read.failure}")
        elif read.unreadable_pages and not read.failure:
            self._notes["Some pages could not be read: {}."][name] = None
        if read.scanned:
            self._notes["Machine-read, so the text may have mistakes: {}."][name] = None
        for omission in read.omissions:
            if omission != _FORMER:
                kind = re.sub(r"^[\d,]+ | \((pages?|on) .*\)$", "", omission)
                self._notes[f"Not in the text of {{}}: {kind}."][name] = None
        self._load.files_read.add(content.path)
        return content


def _fits_better(cited: Cited, former: str, present: str) -> bool:
    """Whether citations were made in the text that release 0.1.0 read, and would mean something else in today's."""
    if not former or any(end > len(former) for _, end in cited.spans):
        return False
    if any(former[start:end] != present[start:end] for start, end in cited.spans):
        return _whole_words(cited, former) >= _whole_words(cited, present)
    lost = [quote for quote in cited.quotes if not find_quote(present, quote)]
    return bool(lost) and all(find_quote(former, quote) for quote in lost)


def _whole_words(cited: Cited, text: str) -> int:
    """How many of the spans start and end where words of this text do."""
    padded = f" {text} "
    return sum(
        not (padded[start : start + 2].isalnum() or padded[end : end + 2].isalnum())
        and text[start:end] == text[start:end].strip()
        for start, end in cited.spans
        if end <= len(text)
    )


def _on_trust(read: Extraction, cited: Cited | None) -> Extraction:
    """For a dry run, which runs no OCR: a text in which whatever is cited of a scan can be found."""
    if cited is None:
        return read
    length = min(max((end for _, end in cited.spans), default=0), limits.TEXT_LENGTH)
    return read._replace(text="\n".join([read.text, *sorted(cited.quotes)]).ljust(length, "."))
