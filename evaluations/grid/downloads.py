"""A grid as a file: all the rows of its view, in its order, with each cell's quotes and pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any

from django.utils import timezone

from evaluations.blinding.exposures import require_full_sight
from evaluations.corpus.chunks import chunks
from evaluations.errors import Conflict, NotFound
from evaluations.formats.writers import Format, Sheet, write_csv, write_xlsx
from evaluations.grid.cells import Line
from evaluations.grid.filter_words import SOURCES, describe_filters
from evaluations.grid.matching import find_cases
from evaluations.grid.rows import GridRow, read_rows
from evaluations.grid.scope import Column, Grid
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import consistent_view

KINDS = (Format.XLSX, Format.CSV)


@dataclass(frozen=True)
class Download:
    name: str
    file: IO[bytes]


def download_grid(grid: Grid, kind: str) -> Download:
    """Write the file, and log that. Its caller closes it."""
    require_full_sight(grid.member)
    if kind not in KINDS:
        raise NotFound("The results download as an Excel workbook or as CSV.")
    if grid.awaits_changes:
        raise Conflict("What changed against the baseline is still being worked out. Try again in a moment.")
    file = TemporaryFile()  # noqa: SIM115
    headings = _headings(grid)
    with consistent_view():
        rows = (row for chunk in chunks(find_cases(grid), 200) for row in read_rows(grid, chunk))
        sheet = Sheet("Results", headings, (_values(grid, row) for row in rows), for_reading=True)
        if kind == Format.CSV:
            write_csv(file, sheet.columns, sheet.rows)
        else:
            about = Sheet("About", ["About these results", "What it holds"], _about(grid), for_reading=True)
            write_xlsx(file, [sheet, about])
    emit(grid.study, grid.member, EventKey.RESULTS_DOWNLOADED, format=kind)
    file.seek(0)
    return Download(f"{grid.study.slug}-results.{kind}", file)


def _headings(grid: Grid) -> list[str]:
    named = [f"{_title(column)}{part}" for column in grid.columns for part in _parts(grid, column)]
    return ["Case", "File", "Opening words", *grid.shown_metadata, *_change_heading(grid), *named, "Excluded because"]


def _change_heading(grid: Grid) -> list[str]:
    """A column for the changes, if a report has them. It names a report that is out of date."""
    if not (changes := grid.changes) or not changes.reported:
        return []
    since = f", as of report {changes.reported.snapshot.number}" if changes.job else ""
    return [f"Change ({changes.version} against {changes.baseline}{since})"]


def _title(column: Column) -> str:
    return f"{column.question.written.prompt} ({column.tool})" if column.tool else column.title


def _parts(grid: Grid, column: Column) -> list[str]:
    scheme = column.question.scheme
    quoted = [": quote", ": page"] if scheme.about == "case" else [": quote"]
    is_predicted = scheme.adjudicated or scheme.free_text
    models = [": models"] if is_predicted and (grid.view.compares_models or grid.counted) else []
    return ["", ": status", *([] if scheme.paired or scheme.free_text else quoted), *models]


def _values(grid: Grid, row: GridRow) -> list[Any]:
    values: list[Any] = [
        row.key,
        row.name,
        row.excerpt,
        *row.metadata.values(),
        *[row.change or ""] * len(_change_heading(grid)),
    ]
    for column, cell in zip(grid.columns, row.cells, strict=True):
        said = _spread(cell.lines)
        values += [said[part] for part in _parts(grid, column)]
    return [*values, row.exclusion]


def _spread(lines: list[Line]) -> dict[str, Any]:
    """A cell's parts. Where it holds several things, each has a line of its own that says what it is about."""

    def listed(said: Iterator[tuple[Line, str]]) -> str:
        return "\n".join(f"{line.of}: {text}" if line.of else text for line, text in said if text)

    quotes = [(line, quote) for line in lines for quote in line.quotes]
    pages = [quote["page"] for _, quote in quotes if quote["page"]]
    is_score = len(lines) == 1 and isinstance(lines[0].label, int | float)
    # Without a label, a line's words are its status. They must not be taken for one.
    labelled = [line for line in lines if line.label is not None or line.tone == "good"]
    return {
        "": lines[0].label if is_score else listed((line, line.words) for line in labelled),
        ": status": listed((line, line.standing if line in labelled else _unsettled(line)) for line in lines),
        ": quote": listed((line, quote["text"].strip() or "(a region of the page)") for line, quote in quotes),
        ": page": pages[0] if len(pages) == 1 else "\n".join(map(str, pages)),
        ": models": listed((line, f"{guess.model}: {guess.label}") for line in lines for guess in line.guesses),
    }


def _unsettled(line: Line) -> str:
    return f"{line.words} ({line.standing})" if line.standing else line.words


def _about(grid: Grid) -> Iterator[list[str]]:
    yield ["Study", grid.study.title]
    yield ["Downloaded", f"{timezone.now():%Y-%m-%d %H:%M} UTC"]
    yield ["Labels", SOURCES.get(grid.source, f"Reference set {grid.source}")]
    for each in describe_filters(grid):
        yield ["Filter", each.words]
    if grid.protocol.sealed:
        yield ["Sealed cases", "Their labels are left out."]
