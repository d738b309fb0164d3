"""Tables as people save them: CSV, TSV, xlsx, JSON and JSON Lines."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import OLD_OFFICE_START, ZIP_START
from evaluations.formats.tables.delimited import read_delimited
from evaluations.formats.tables.records import read_records
from evaluations.formats.tables.table import Row, Table, column_name
from evaluations.formats.tables.workbook import read_workbook
from evaluations.formats.text import TextFile, doubt_note

__all__ = ["SUFFIXES", "Row", "Table", "column_name", "read_table"]

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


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
        return read_workbook(path, name, names)
    text = TextFile.check(path, name, encoding)
    table = read_records(text) if "json" in suffix else read_delimited(text, names)
    return replace(table, notes=(doubt_note(name),)) if text.in_doubt else table
