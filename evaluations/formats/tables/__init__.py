"""Tables as people save them: CSV, TSV, xlsx, JSON, JSON Lines and Parquet."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import OLD_OFFICE_START, ZIP_START
from evaluations.formats.long_cells import find_continued
from evaluations.formats.tables.delimited import read_delimited
from evaluations.formats.tables.parquet import read_parquet
from evaluations.formats.tables.records import read_records
from evaluations.formats.tables.table import Row, Table, column_name
from evaluations.formats.tables.workbook import read_workbook
from evaluations.formats.text import TextFile, encoding_name, encoding_notes

__all__ = ["SUFFIXES", "Row", "Table", "column_name", "read_table"]

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")


def read_table(path: Path, known: Iterable[str] = (), *, name: str = "", encoding: str | None = None) -> Table:
    """Open a table. `known` column names help to find the header; `name` is the file's name as its user knows it."""
    name = name or path.name
    suffix = Path(name).suffix.lower() or path.suffix.lower()
    limits.check_size(path, name, limits.FILE_BYTES)
    with path.open("rb") as file:
        start = file.read(4)
    if start == OLD_OFFICE_START:
        raise Invalid(Problem("this workbook has a password or is in the old .xls format; save it as plain xlsx", name))
    if suffix not in (*SUFFIXES, ".txt", ".ndjson"):
        raise Invalid(Problem(f"a table must be one of {', '.join(SUFFIXES)}", name))
    names = frozenset(map(column_name, known))
    if suffix == ".xlsx" or start == ZIP_START:
        return _join_continued(read_workbook(path, name, names))
    if suffix == ".parquet":
        return read_parquet(path, name)
    text = TextFile.check(path, name, encoding)
    table = read_records(text) if "json" in suffix else _join_continued(read_delimited(text, names))
    notes = () if encoding else encoding_notes(name, text.encoding)
    return replace(table, notes=(*table.notes, *notes), encoding=encoding_name(text.encoding))


def _join_continued(table: Table) -> Table:
    """Make one column again of a long text that a workbook spread over several."""
    if not (continued := find_continued(table.columns)):
        return table

    def rows() -> Iterator[Row]:
        for row in table.rows():
            for column, first in continued.items():
                row.cells[first] += row.cells.pop(column)
            yield row

    return replace(
        table, columns={name: each for name, each in table.columns.items() if name not in continued}, rows=rows
    )
