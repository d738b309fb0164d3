"""Which column is which, and the wide layout turned into the long one."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from evaluations.errors import Invalid, Problem
from evaluations.formats.tables import Row, Table, column_name


def propose(columns: Collection[str], targets: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Map each target to a column: by its own name first, then by its synonyms in order. No column is used twice."""
    mapping = {target: target for target in targets if target in columns}
    for target, synonyms in targets.items():
        free = {_letters(column): column for column in columns if column not in mapping.values()}
        matches = [free[name] for name in map(_letters, [target, *synonyms]) if name in free]
        if matches:
            mapping.setdefault(target, matches[0])
    return {target: mapping[target] for target in targets if target in mapping}


def apply_mapping(table: Table, mapping: Mapping[str, str]) -> Table:
    """Rename columns, given `{target: column}`; an empty column means that the file lacks that target.

    Other columns stay. One that bears the name of a target which it does not feed becomes `original_NAME`.
    """
    sources = {target: find_column(table, column) for target, column in mapping.items() if column}
    for column in table.columns:
        if column not in sources.values():
            name = column
            while name in mapping or name in sources or (name != column and name in table.columns):
                name = f"original_{name}"
            sources[name] = column
    if all(target == column for target, column in sources.items()):
        return table

    def rows() -> Iterator[Row]:
        for number, cells in table.rows():
            yield Row(number, {target: cells[column] for target, column in sources.items() if column in cells})

    return replace(table, columns={target: table.columns[column] for target, column in sources.items()}, rows=rows)


def select(table: Table, columns: Collection[str]) -> Table:
    """Leave out every other column."""
    kept = {column: spelling for column, spelling in table.columns.items() if column in columns}

    def rows() -> Iterator[Row]:
        for number, cells in table.rows():
            yield Row(number, {column: cells[column] for column in kept if column in cells})

    return table if kept == table.columns else replace(table, columns=kept, rows=rows)


def unpivot(table: Table, columns: Sequence[str], name_to: str, value_to: str) -> Table:
    """Make one row for each of `columns`, with its header as spelled in `name_to` and its cell in `value_to`.

    Empty cells give rows too, so that the caller can count them. Rows keep their numbers.
    """
    wide = {column: table.columns[column] for column in (find_column(table, column) for column in columns)}
    kept = {column: spelling for column, spelling in table.columns.items() if column not in wide}
    if not wide:
        raise Invalid(Problem(f"choose the columns that each stand for one {name_to}", table.name))
    for column in (name_to, value_to):
        if column in kept:
            cause = f"there is a column for each {name_to}, so there cannot also be a column {kept[column]!r}"
            raise Invalid(Problem(cause, table.name))

    def rows() -> Iterator[Row]:
        for number, cells in table.rows():
            shared = {column: cell for column, cell in cells.items() if column in kept}
            for column, spelling in wide.items():
                yield Row(number, {**shared, name_to: spelling, value_to: cells.get(column)})

    return replace(table, columns={**kept, name_to: name_to, value_to: value_to}, rows=rows)


def find_column(table: Table, given: str) -> str:
    for column in (given, column_name(given)):
        if column in table.columns:
            return column
    raise Invalid(Problem(f"there is no column {given!r}; there are {', '.join(table.columns.values())}", table.name))


def _letters(name: str) -> str:
    """Reduce a name to its letters and digits, so that `caseId`, `Case ID` and `case_id` are one spelling."""
    return "".join(filter(str.isalnum, column_name(name)))
