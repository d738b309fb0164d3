"""The cases table, with the documents that it holds or names."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from evaluations.formats.cells import composed
from evaluations.formats.documents import readings
from evaluations.formats.sizes import batches_by_size
from evaluations.importers.conversations import ConversationReader
from evaluations.importers.documents import EXPORTED_FILE, Content, DocumentReader
from evaluations.importers.load import Candidate, Load, Values
from evaluations.importers.rows import Row
from evaluations.importers.sources import TABLES, Source
from evaluations.models import Case
from evaluations.models.bulk import among

KINDS = ("ordinary", "edge", "incomplete", "out_of_scope")
EXERCISES = Case.Exercise.values
KNOWN = frozenset({*TABLES["cases"].names, "file_name", readings.COLUMN})
# A `file` cell that was not read is kept as metadata.
KNOWN_BUT_FILE = KNOWN - {"file"}
PLAIN = ("family", "split", "kind", "prompt", "parts", "policy", "reference", "exercise", "metadata")


def import_cases(load: Load, source: Source) -> None:
    splits = load.spellings(Case, "split")
    reader = ConversationReader(load, source, "prompt", "user")
    files = DocumentReader(load, source)
    for contents in _with_contents(load, source, files):
        candidates, places = [], {}
        for row, content in contents.items():
            key, said = row.need("case"), reader.read(row)
            if not content and row.sound and not (any(said.transcript) or said.instructions or row.has("file")):
                load.cases_without_input[key] = row.file, row.number
            family = composed(row.key("family") or key)
            places[row] = load.deal_order.read(row, family)
            known = KNOWN if content and content.path else KNOWN_BUT_FILE
            values = (
                family,
                splits.check(row, row.key("split")),
                row.one_of("kind", KINDS),
                said.transcript.text,
                said.transcript.stored_parts(),
                "\n\n".join(said.instructions),
                row.text("reference"),
                row.one_of("exercise", EXERCISES),
                row.metadata(known - said.unread if said.unread else known),
                content.text if content else "",
                content.original if content else "",
            )
            if row.sound:
                candidates.append(Candidate(row, (key,), values))
            else:
                load.refused_cases.add(key)
        store_document = partial(_store_corrected, files, contents)
        new = load.unknown("cases", candidates, (*PLAIN, "text", "file"), _stored(load, candidates), store_document)
        documents = files.store([contents[each.row] for each in new])
        stored = [
            (*key, pk, _file_name(row), places[row], *values[: len(PLAIN)])
            for (row, key, values), pk in zip(new, documents, strict=True)
        ]
        load.insert(Case, ("key", "document", "file_name", "deal_order", *PLAIN), stored)
    files.finish()


def _store_corrected(files: DocumentReader, contents: dict[Row, Content | None], row: Row) -> dict[str, Any]:
    [document] = files.store([contents[row]])
    return {"document": document} | ({"file_name": name} if (name := _file_name(row)) else {})


def _file_name(row: Row) -> str:
    """The name that the row gives, as an export's does, or else that of its `file`."""
    if "file" not in row.cells and "file_name" not in row.cells:
        return ""
    name = row.text("file").strip().replace("\\", "/").rpartition("/")[2]
    return row.text("file_name").strip() or ("" if EXPORTED_FILE.fullmatch(name) else name)


def _with_contents(load: Load, source: Source, files: DocumentReader) -> Iterator[dict[Row, Content | None]]:
    """Each row's document, in batches that are bounded by the size of the texts in the files too."""
    for rows in load.chunks(source):
        files.begin_chunk(rows)
        read = ((row, files.read(row)) for row in rows)
        for batch in batches_by_size(read, len(rows), lambda pair: files.size(pair[1])):
            yield dict(batch)
            files.end_batch()


def _stored(load: Load, candidates: list[Candidate]) -> dict[Values, Values]:
    cases = Case.everything.filter(study=load.study, key__in=among([each.key[0] for each in candidates], "text"))
    return {
        (key,): (*plain, text or "", PurePosixPath(original or "").name)
        for key, text, original, *plain in cases.values_list("key", "document__text", "document__original", *PLAIN)
    }
