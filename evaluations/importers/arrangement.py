"""What each column of a user's own table stands for, and the study's tables that follow from that.

One sheet may hold several: its cases, and beside them a column for each tool, reviewer, question or model.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Literal

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.layout import apply_mapping, find_column, select, unpivot
from evaluations.formats.tables import Row, Table
from evaluations.importers.sorted_files import Documents
from evaluations.importers.sources import TABLES, Source, table_source
from evaluations.schemes.questions import Scheme, fold
from evaluations.schemes.validation import Strict, Text

TableName = Literal["cases", "outputs", "predictions", "passages", "labels", "probes"]

# A wide column's header names one of these. Its cells go to this table, in this column.
WIDE = {
    "each_tool": ("tool", "outputs", "text"),
    "each_reviewer": ("reviewer", "labels", "label"),
    "each_question": ("question", "labels", "label"),
    "each_model": ("model", "predictions", "label"),
}
# In a table of anything else, these roles describe the row's case, and are these columns of it.
OF_THE_CASE = {"document": "text", **{name: name for name in TABLES["cases"].names if name not in ("case", "text")}}
CONTENT = ("text", "file", "prompt")
_VALUES = {"cases": CONTENT, "outputs": ("text", "error"), "predictions": ("label", "error"), "labels": ("label",)}
_CARRIED = ("case", "question", "reviewer", "tool", "run", "field", "origin", "stage")


class Arrangement(Strict):
    table: TableName
    # A role by column. Any other column is hidden metadata.
    columns: dict[Text, Text] = {}
    # What no column says, because it is the same in every row.
    fixed: dict[Literal["question", "reviewer", "tool", "model"], Text] = {}

    @property
    def has_labels(self) -> bool:
        return self.table == "labels" or not {"each_reviewer", "each_question"}.isdisjoint(self.columns.values())

    @property
    def has_content(self) -> bool:
        """Whether its rows can make cases, and do not only name them."""
        used = {role if self.table == "cases" else OF_THE_CASE.get(role) for role in self.columns.values()}
        return not used.isdisjoint(CONTENT)

    @property
    def lists_documents(self) -> bool:
        """Whether it names documents: by a column of files, or by ids alone, which are then their names."""
        return "file" in self.columns.values() or (self.table == "cases" and not self.has_content)


def roles(table: str) -> tuple[str, ...]:
    own = TABLES[table].names
    return (*own, *(() if table == "cases" else (role for role in OF_THE_CASE if role not in own)), *WIDE)


@dataclass(frozen=True)
class ReadingContext:
    """What a table is read against. Reading adds to `notes`."""

    questions: Sequence[Scheme]
    documents: Documents
    origin: str | None
    encoding: str | None
    notes: list[str]


def arranged_sources(table: Table, arrangement: Arrangement, setting: ReadingContext) -> list[Source]:
    kind = arrangement.table
    single, wide = _split(table, arrangement)
    table = apply_mapping(table, dict.fromkeys(roles(kind), "") | single | _wide_names(wide))
    of_case = {name: name for name in TABLES[kind].names} if kind == "cases" else OF_THE_CASE
    case_columns = {column: role for role, column in of_case.items() if role in single and role != "case"}
    content = [case_columns[name] for name in CONTENT if name in case_columns]
    if "case" not in single:
        table = _with_ids(table, content, distinct=kind == "cases")
    elif arrangement.lists_documents and not content and setting.documents:
        table, content = _changed(table, ["file"], lambda row: {**row, "file": row.get("case")}), ["file"]
    if "file" in content:
        table = _changed(table, [], lambda row: {**row, "file": setting.documents.place(row.get("file"))})

    tables: list[tuple[str, Table]] = []
    own = [column for column in table.columns if column not in _wide_names(wide)]
    if kind != "cases" and content:
        cases = apply_mapping(select(table, ["case", *case_columns.values()]), case_columns)
        tables.append(("cases", _without_repeats(cases)))
        own = [column for column in own if column not in case_columns.values()]
    if not wide or not set(_VALUES.get(kind, own)).isdisjoint(own):
        tables.append((kind, select(table, own)))
    fixed = {str(name): value.strip() for name, value in arrangement.fixed.items() if value.strip()}
    if len(wide.get("each_tool", ())) == 1:
        fixed.setdefault("tool", table.columns[_wide_name(wide["each_tool"][0])])
    for role, columns in wide.items():
        name, target, value = WIDE[role]
        carried = [each for each in _CARRIED if each in TABLES[target].names]
        names = [_wide_name(column) for column in columns]
        long = unpivot(select(table, [*carried, *names]), names, name, value)
        tables.append((target, _with_outputs(long, setting.notes) if target == "outputs" else long))
    folder, encoding = setting.documents.folder, setting.encoding
    return [
        table_source(
            each,
            _completed(each, rows, fixed, setting.questions),
            origin=setting.origin,
            folder=folder,
            encoding=encoding,
        )
        for each, rows in tables
    ]


def _split(table: Table, arrangement: Arrangement) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The column of each role that takes one, and the columns of each that takes many."""
    single: dict[str, str] = {}
    wide: dict[str, list[str]] = {}
    for given, role in arrangement.columns.items():
        column = find_column(table, given)
        if role in WIDE:
            wide.setdefault(role, []).append(column)
        elif role in single:
            both = f'"{table.columns[single[role]]}" and "{table.columns[column]}"'
            raise Invalid(Problem(f"{both} cannot both be the column {role}; choose one", table.name))
        elif role in roles(arrangement.table):
            single[role] = column
        elif role:
            cause = f'a table of {arrangement.table} has no "{role}"; it has {", ".join(roles(arrangement.table))}'
            raise Invalid(Problem(cause, table.name))
    return single, wide


def _wide_name(column: str) -> str:
    """Name a wide column for internal use.

    No normalised name has a space, so this meets no other column, even if a tool is called `text`.
    """
    return f"each {column}"


def _wide_names(wide: dict[str, list[str]]) -> dict[str, str]:
    return {_wide_name(column): column for columns in wide.values() for column in columns}


def _changed(table: Table, added: Sequence[str], change: Callable[[dict[str, Any]], dict[str, Any]]) -> Table:
    columns = {name: name for name in added} | table.columns
    return replace(table, columns=columns, rows=lambda: (Row(number, change(row)) for number, row in table.rows()))


def _with_ids(table: Table, content: Sequence[str], distinct: bool) -> Table:
    """Add an id to each row.

    An id made from a case's content stays the same when rows are sorted, added or imported again.
    """
    if not content:
        cause = "say which column holds the case's id, or else its text, prompt or file"
        raise Invalid(Problem(f"{cause}; there are {', '.join([*table.columns.values()][:20])}", table.name))

    def rows() -> Iterator[Row]:
        seen: Counter[str] = Counter()
        for number, row in table.rows():
            said = [" ".join((cells.key(row.get(column)) or "").split()) for column in content]
            key = sha256(ascii(said).encode()).hexdigest()[:12]
            seen[key] += 1
            yield Row(number, {**row, "case": f"{key}-{seen[key]}" if distinct and seen[key] > 1 else key})

    return replace(table, columns={"case": "case", **table.columns}, rows=rows)


def _without_repeats(table: Table) -> Table:
    def rows() -> Iterator[Row]:
        seen = set()
        for row in table.rows():
            if (digest := sha256(ascii(row.cells).encode()).digest()) not in seen:
                seen.add(digest)
                yield row

    return replace(table, rows=rows)


def _with_outputs(table: Table, notes: list[str]) -> Table:
    """Leave out the rows whose output is empty.

    An empty cell does not say that the tool failed, so it is no output, and the summary counts it.
    """

    def rows() -> Iterator[Row]:
        empty = 0
        for row in table.rows():
            if cells.text(row.cells["text"]) is None:
                empty += 1
            else:
                yield row
        if empty:
            notes.append(f"{table.name}: empty cells under a tool, which gave no output and no failure: {empty:,}.")

    return replace(table, rows=rows)


def _completed(kind: str, table: Table, fixed: dict[str, str], questions: Sequence[Scheme]) -> Table:
    """Add what is the same in every row, and let a question be named by its wording."""
    same = {name: value for name, value in fixed.items() if name in TABLES[kind].names and name not in table.columns}
    if "question" not in TABLES[kind].names:
        return _changed(table, list(same), lambda row: {**same, **row})
    named = questions_by_name(questions)

    def complete(row: dict[str, Any]) -> dict[str, Any]:
        row = {**same, **row}
        if scheme := named.get(fold(cells.key(row.get("question")))):
            row["question"] = scheme.key
            if scheme.about == "case":
                row.pop("tool", None)
        return row

    return _changed(table, list(same), complete)


def questions_by_name(questions: Sequence[Scheme]) -> dict[str, Scheme]:
    return {fold(each.prompt): each for each in questions} | {fold(each.key): each for each in questions}
