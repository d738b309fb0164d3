"""What an import would do, before it does: what it would add, what it must ask, and what a reviewer would get."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field

from evaluations.blinding.masking import Masker, names_for
from evaluations.corpus.batches import is_importing
from evaluations.errors import Conflict, Invalid
from evaluations.formats import cells, limits
from evaluations.formats.archives import resolve
from evaluations.formats.documents import extract
from evaluations.formats.message_cells import conversation_text
from evaluations.importers.files import Files, Reading
from evaluations.importers.load import CHUNK_ROWS, Progress
from evaluations.importers.mapping.new_questions import describe_question
from evaluations.importers.mapping.values import Ask
from evaluations.importers.run import import_rows
from evaluations.importers.sources import TABLES, Source
from evaluations.models import Case, Document, User
from evaluations.schemes.validation import Strict

# An upload that is larger is counted, and its rows are checked only by the import itself.
MOST_REHEARSED_ROWS = 5_000
MOST_REHEARSED_BYTES = 20 * limits.MEGABYTE
SHOWN_LENGTH = 700
MOST_OUTPUTS = 6
MOST_NAMED = 20
# The topic of what another tool's files leave open.
FIELD = "field"


class Part(Strict):
    title: str
    text: str


class Outlook(Strict):
    adds: dict[str, int] = Field({}, description="Rows by table.")
    is_exact: bool = Field(False, description="If not, `adds` also counts rows that the study may have already.")
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    asks: tuple[Ask, ...] = ()
    unnamed_documents: tuple[str, ...] = Field((), description="The first of the documents that no row names.")
    unnamed_count: int = 0
    first_case: tuple[Part, ...] = Field((), description="The start of each text that a reviewer would get.")
    new_questions: tuple[dict[str, Any], ...] = Field((), description="Those that are made from the sheets' answers.")
    tools: dict[str, str] = Field({}, description="For a start from the home page: the file that brings each tool.")


def look_ahead(files: Files, by: User | None, progress: Progress) -> Outlook:
    """Go through the files, and rehearse their import if that is quick."""
    try:
        walk = Walk(files, files.read(), progress)
    except Invalid as error:
        return Outlook(problems=tuple(map(str, error.problems)), asks=tuple(_foreign_asks(files)))
    unnamed, reading = walk.unnamed_documents(), walk.reading
    # A preview shows these as the mappings and the asks.
    shown = {*reading.descriptions, *reading.setting.meanings.notes()}
    shown.update(map(describe_question, files.holdings.new if files.holdings.start else ()))
    found = Outlook(
        adds={table: walk.counts[table] for table in TABLES if walk.counts[table]},
        notes=tuple(each for each in (*reading.contents.notes, *reading.setting.notes()) if each not in shown),
        problems=tuple(str(each) for each in walk.problems if each.field != "values"),
        asks=(*_foreign_asks(files), *reading.setting.meanings.list_asks()),
        unnamed_documents=tuple(unnamed[:MOST_NAMED]),
        unnamed_count=len(unnamed),
        first_case=tuple(walk.first_case()),
        new_questions=tuple(each.definition() for each in files.holdings.new),
        tools=dict(islice(walk.tools.items(), MOST_NAMED)) if files.holdings.start else {},
    )
    by_kind = files.by_kind
    paths = [*by_kind.tables, *by_kind.foreign, *(by_kind.documents.folder / name for name in by_kind.documents.paths)]
    is_small = (
        walk.counts.total() <= MOST_REHEARSED_ROWS
        and sum(path.stat().st_size for path in paths) <= MOST_REHEARSED_BYTES
    )
    if walk.problems or not is_small or (files.study and is_importing(files.study)):
        return found
    try:
        summary = import_rows(files.target, replace(files.read().contents, dry_run=True), by=by, progress=progress)
    except (Invalid, Conflict) as error:
        return found.model_copy(update={"problems": tuple(str(error).splitlines())})
    notes = tuple(each for each in summary.lines()[1:] if each not in shown and not each.startswith("Not read:"))
    adds = {table: count for table, count in summary.added.items() if count}
    return found.model_copy(update={"adds": adds, "is_exact": True, "notes": notes})


def _foreign_asks(files: Files) -> Iterator[Ask]:
    for each in files.conversion.asks if files.conversion else ():
        options = [option for option in each.options.items() if option[0]]
        is_given = each.name in files.instructions.flags.columns
        yield Ask(
            FIELD, each.name, each.question, options, each.chosen, leaving=each.options.get(""), is_given=is_given
        )


class Walk:
    """A pass over the rows that stores nothing. It counts them, and keeps those of the first case."""

    def __init__(self, files: Files, reading: Reading, progress: Progress) -> None:
        self._files, self.reading = files, reading
        self.counts: Counter[str] = Counter()
        self.problems = list(dict.fromkeys(self._go(progress)))

    def _go(self, progress: Progress) -> Iterator[Any]:
        self._key: str | None = None
        self._case: tuple[Source, Mapping[str, Any]] | None = None
        self._outputs: list[Mapping[str, Any]] = []
        self._named: set[str] = set()
        # The file in which each tool first comes.
        self.tools: dict[str, str] = {}
        contents = self.reading.contents
        sources = sorted([*contents.sources, *contents.waiting], key=lambda source: list(TABLES).index(source.table))
        for source in sources:
            try:
                for count, (file, _, row) in enumerate(source.rows, 1):
                    self._take(source, file, row)
                    if not count % CHUNK_ROWS:
                        progress(self.counts.total(), f"Reading {source.table}")
            except Invalid as error:
                yield from error.problems

    def _take(self, source: Source, file: str, row: Mapping[str, Any]) -> None:
        table = source.table
        self.counts[table] += table not in ("labels", "predictions") or any(
            cells.key(row.get(each)) for each in ("label", "error")
        )
        if table not in ("cases", "outputs"):
            return
        key = cells.key(row.get("case"))
        self._key = self._key or key
        if table == "cases":
            self._case = self._case or (source, row)
            self._named.update([name] if (name := cells.key(row.get("file"))) else ())
        else:
            self.tools.setdefault(cells.key(row.get("tool")) or "", file)
            if key == self._key and len(self._outputs) < MOST_OUTPUTS:
                self._outputs.append(row)
        if isinstance(pictures := row.get("images"), list):
            self._named.update(each for each in pictures if isinstance(each, str))

    def unnamed_documents(self) -> list[str]:
        documents, conversion = self._files.by_kind.documents, self._files.conversion
        taken = conversion.files_read if conversion else ()
        return [name for name in documents.names if name not in self._named and documents.folder / name not in taken]

    def first_case(self) -> Iterator[Part]:
        """The first case's texts. Its outputs are masked, and in an order that says nothing of their tools."""
        if self._key is None:
            return
        case, pictures = self._unsaved_case()
        shown = {
            "Prompt": case.prompt,
            "Document": case.document and case.document.text,
            "Reference answer": case.reference,
        }
        yield from (
            Part(title=title, text=_start(text)) for title, text in (shown | {"Pictures": pictures}).items() if text
        )
        files, contents = self._files, self.reading.contents
        has_rivals = files.holdings.tools - self.tools.keys() or any(each.paired for each in files.holdings.questions)
        if self._outputs and (contents.naming or (len(self.tools) == 1 and has_rivals)):
            yield Part(title="Output", text="(Not shown here, or you could tell it from the others when you review.)")
            return
        hide = Masker(names_for(files.target.protocol, {*self.tools, *files.holdings.tools} - {""}, ()), case)
        texts = {_said(row, "text") or _count_pictures(row) for row in self._outputs} - {""}
        for place, text in enumerate(sorted(texts, key=lambda text: sha256(text.encode()).digest())):
            yield Part(title=f"Output {chr(ord('A') + place)}", text=_start(hide(text[: 4 * SHOWN_LENGTH]).text))

    def _unsaved_case(self) -> tuple[Case, str]:
        if self._case is None:
            stored = Case.with_exercises.filter(study=self._files.study, key=self._key).first()
            return stored or Case(), ""
        source, row = self._case
        text = cells.text(row.get("text")) or _read_document(source.folder, cells.key(row.get("file")), source.encoding)
        reference = cells.text(row.get("reference")) or ""
        return Case(prompt=_said(row, "prompt"), reference=reference, document=Document(text=text)), _count_pictures(
            row
        )


def _said(row: Mapping[str, Any], column: str) -> str:
    with suppress(Invalid):
        return cells.text(row.get(column)) or (conversation_text(row["messages"]) if row.get("messages") else "")
    return ""


def _count_pictures(row: Mapping[str, Any]) -> str:
    return "(Shown as pictures.)" if row.get("images") else ""


def _read_document(folder: Path | None, name: str | None, encoding: str | None) -> str:
    with suppress(Invalid):
        if folder and name:
            read = extract(resolve(folder, name), encoding=encoding, ocr=False)
            return read.text.strip() or f"({read.failure})"
    return ""


def _start(text: str) -> str:
    return text if len(text) <= SHOWN_LENGTH else f"{text[:SHOWN_LENGTH]}…"
