"""The rows of a sheet that came before its documents. They wait, and are imported together with those."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from evaluations.corpus.paged_reads import read_pages
from evaluations.formats import cells
from evaluations.importers.load import Load
from evaluations.importers.sources import TABLES, Source, SourceRow
from evaluations.models import Case, Study, WaitingRow
from evaluations.models.bulk import among

MOST_NAMED = 10
_COLUMNS = ("table", "case", "file", "number", "cells")


class Awaited(NamedTuple):
    """A case whose document has not come: its key, its sheet's name, and its document's name as that spells it."""

    key: str
    sheet: str
    document: str


def store_waiting_rows(load: Load, sources: Sequence[Source]) -> None:
    if not sources:
        return
    stored = WaitingRow.objects.filter(study=load.study)
    known = {_digest(*row[1:]) for page in read_pages(stored, "table", "file", "cells") for row in page}
    documents: dict[str, None] = {}
    for source in sources:
        for rows in load.chunks(source):
            found = [
                (source.table, row.need("case"), row.file, row.number, to_jsonable_python(row.cells)) for row in rows
            ]
            # A sheet is kept whole if any of it is new, since only its latest version is imported.
            load.added["waiting rows"] += sum(
                _digest(table, file, row) not in known for table, _, file, _, row in found
            )
            load.insert(WaitingRow, _COLUMNS, found)
            documents |= {row.need("file"): None for row in rows if source.table == "cases"}
    names = ", ".join(list(documents)[:MOST_NAMED]) + ", …" * (len(documents) > MOST_NAMED)
    what = f"its documents ({len(documents):,}): {names}" if documents else "their documents"
    load.notes.append(f"The sheet's rows wait for {what}. They are imported when those are.")


def awaited_cases(study: Study | None) -> list[Awaited]:
    rows = WaitingRow.objects.filter(study=study, table="cases").order_by("pk")
    rows = rows.exclude(case__in=Case.with_exercises.filter(study=study).values("key"))
    found = rows.values_list("case", "file", "cells__file") if study else ()
    return list({key: Awaited(key, sheet, cells.key(name) or "") for key, sheet, name in found}.values())


def waiting_sources(study: Study, folder: Path, placed: dict[str, str], encoding: str | None) -> list[Source]:
    """The rows of these cases, each given with its document. Of a sheet that came twice, the later counts."""
    rows = WaitingRow.objects.filter(study=study, case__in=among(placed, "text"))
    latest = dict(rows.order_by("batch").values_list("file", "batch").distinct())
    tables = set(rows.values_list("table", flat=True).distinct())

    def read(table: str) -> Iterator[SourceRow]:
        sheets: dict[str, set[str]] = defaultdict(set)
        for page in read_pages(rows.filter(table=table, batch__in=latest.values()), "batch", *_COLUMNS[1:]):
            for _, batch, key, file, number, row in page:
                sheets[key].add(file)
                # A second sheet that names a case does not make it again.
                if batch == latest[file] and (table != "cases" or len(sheets[key]) == 1):
                    yield file, number, row | ({"file": placed[key]} if table == "cases" else {})

    return [Source(table, read(table), None, folder, encoding) for table in TABLES if table in tables]


def _digest(table: str, file: str, row: dict[str, Any]) -> bytes:
    return blake2b(ascii((table, file, sorted(row.items()))).encode(), digest_size=16).digest()
