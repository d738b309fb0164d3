"""A look at uploaded files before they are imported: what they are, and what must still be asked."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evaluations.formats import foreign
from evaluations.importers.proposal import Profile, open_table
from evaluations.importers.sorted_files import sort_files
from evaluations.schemes.validation import Strict


class Recognised(Strict):
    """Another tool's files."""

    source: str
    questions: tuple[dict[str, Any], ...]
    rows: dict[str, int]
    needs_origin: bool


class Survey(Strict):
    tables: tuple[Profile, ...]
    documents: int
    recognised: Recognised | None
    unread: tuple[str, ...]


def survey(paths: Sequence[Path], encoding: str | None) -> Survey:
    with sort_files(paths) as by_kind:
        return Survey(
            tables=tuple(Profile.of(open_table(path, encoding)) for path in by_kind.tables),
            documents=len(by_kind.documents),
            recognised=_recognised(foreign.convert(by_kind.foreign)) if by_kind.foreign else None,
            unread=tuple(path.name for path in by_kind.unread[:20]),
        )


def _recognised(conversion: foreign.Conversion) -> Recognised:
    return Recognised(
        source=conversion.source,
        questions=tuple(conversion.questions),
        rows={table: len(rows) for table, rows in conversion.tables.items()},
        needs_origin=conversion.needs_origin,
    )
