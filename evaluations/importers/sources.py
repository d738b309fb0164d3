"""The tables, and the one form in which their rows reach an import, wherever they come from."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats.tables import Table, read_table

# The file's name, the row's number in it, and the cells by normalised column name.
SourceRow = tuple[str, int, Mapping[str, Any]]


@dataclass(frozen=True)
class Columns:
    """The columns of one table.

    A table needs one column of each group in `needs`. Any that it does not name is hidden metadata.
    """

    needs: tuple[tuple[str, ...], ...]
    optional: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (*(name for group in self.needs for name in group), *self.optional)


_ABOUT = ("tool", "run", "other_tool", "other_run", "field")

# In the order in which they are imported.
TABLES = {
    "cases": Columns(
        (("case",), ("text", "file", "prompt", "messages", "images")),
        ("family", "split", "kind", "exercise", "reference", "deal_order"),
    ),
    "outputs": Columns(
        (("case",), ("tool",), ("text", "messages", "images", "error")),
        ("run", "context", "abstained", "seconds", "cost", "added_later"),
    ),
    "predictions": Columns(
        (("case",), ("question",), ("model",), ("label", "error")),
        (*_ABOUT, "model_run", "confidence", "spans", "quote", "rationale"),
    ),
    "passages": Columns((("case",), ("question",), ("retriever",), ("start",), ("end",)), ("rank",)),
    "labels": Columns(
        (("case",), ("question",), ("reviewer",), ("label",), ("origin",)),
        (
            *_ABOUT,
            "stage",
            "spans",
            "quote",
            "note",
            "seconds",
            "at",
            "suggestion",
            "picked",
            "marks",
            "page_quotes",
            "imported",
        ),
    ),
    "probes": Columns(
        (("case",), ("tool",), ("probe",), ("text",)), ("run", "question", "model", "label", "error", "rationale")
    ),
}
COLUMN_NAMES = frozenset(name for columns in TABLES.values() for name in columns.names)


@dataclass(frozen=True)
class Source:
    """Rows for one table. Going through `rows` may raise `Invalid`, whose problems join the others."""

    table: str
    rows: Iterable[SourceRow]
    # For labels that do not say: human, model or rule.
    origin: str | None = None
    # Where `file` cells lead, and how those files are encoded if that cannot be told.
    folder: Path | None = None
    encoding: str | None = None
    # What its reader has to say, such as which sheet it took. Going through `rows` adds to it.
    notes: list[str] = field(default_factory=list)
    # Whether Blindreview wrote these rows.
    exported: bool = False
    # Columns that were metadata when the rows were written, and have a meaning now.
    hidden: frozenset[str] = frozenset()


def file_source(
    kind: str, path: Path, *, origin: str | None = None, encoding: str | None = None, has_tool: bool = False
) -> Source:
    """Make a source of a file. It is opened only when it is read, so that one is in memory at a time."""
    notes: list[str] = []
    given = ["origin"] * bool(origin) + ["tool"] * (has_tool and kind == "outputs")
    rows = _rows(kind, lambda: read_table(path, TABLES[kind].names, encoding=encoding), given, notes)
    return Source(kind, rows, origin, path.parent, encoding, notes)


def missing_columns(kind: str, columns: Collection[str]) -> list[tuple[str, ...]]:
    return [group for group in TABLES[kind].needs if not any(name in columns for name in group)]


def _rows(kind: str, open_table: Callable[[], Table], given: list[str], notes: list[str]) -> Iterator[SourceRow]:
    table = open_table()
    notes += table.notes
    missing = missing_columns(kind, [*table.columns, *given])
    # An empty JSON list has no columns to lack.
    if missing and table.columns:
        raise Invalid(Problem(_lack(kind, group, table), table.name) for group in missing)
    for number, cells in table.rows():
        yield table.name, number, cells


def _lack(kind: str, group: tuple[str, ...], table: Table) -> str:
    if group == ("origin",):
        return 'say who made these labels (human, model or rule), in an "origin" column or with --origin'
    wanted = " or ".join(f'"{name}"' for name in group)
    return f"a table of {kind} needs a column {wanted}; this one has {', '.join([*table.columns.values()][:20])}"
