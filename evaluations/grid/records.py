"""A grid's row as one flat record, for a table in a notebook."""

from evaluations.grid.cells import Line
from evaluations.grid.rows import GridRow
from evaluations.grid.scope import Grid
from evaluations.grid.view import COLUMN, META

Record = dict[str, str | float | None]


def flatten_row(grid: Grid, row: GridRow) -> Record:
    """Give a row's case, changes and cells under keys that every row of its view has."""
    record: Record = {"case": row.key or str(row.id), "excerpt": row.excerpt, "excluded": row.exclusion or None}
    record |= {META + name: value for name, value in row.metadata.items()}
    if changes := grid.changes:
        record["change"] = row.change
        record |= {f"change.{name}": row.changes.get(name) for name in changes.versions}
    for cell in row.cells:
        key = COLUMN + cell.column if cell.column in record or f"{cell.column}.status" in record else cell.column
        record[key] = _join([(line, line.label) for line in cell.lines])
        record[f"{key}.status"] = _join([(line, _status(line)) for line in cell.lines])
    return record


def _status(line: Line) -> str | None:
    """Without a label, a line's words say why."""
    return line.status or (line.words.lower() if line.label is None else None)


def _join(said: list[tuple[Line, str | float | None]]) -> str | float | None:
    """One value as it is. Several are one text, in which each says what it is about."""
    if len(said) == 1:
        return said[0][1]
    return "; ".join(f"{line.of}: " * bool(line.of) + str(value) for line, value in said if value is not None) or None
