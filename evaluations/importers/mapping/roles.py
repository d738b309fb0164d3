"""A mapping, which says what each column of a table is, and the layout that follows from it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field

from evaluations.errors import Invalid, Problem
from evaluations.formats.tables.nested import parents_of
from evaluations.importers.mapping.headers import order_sides
from evaluations.importers.mapping.sheets import Column, Profile
from evaluations.importers.sources import TABLES
from evaluations.schemes.validation import Strict, Text

TableName = Literal["cases", "outputs", "predictions", "passages", "labels", "probes"]
FixedName = Literal["question", "reviewer", "tool", "model", "wording"]
HeaderName = Literal["question", "reviewer", "tool", "model", "case", "wording", "quote"]

# In place of a question: one is made from the answers. With the second, a scale's lower end is the better one.
NEW, NEW_LOWER = NEW_QUESTIONS = ("new", "new:lower")
# What the header of a column in each of these roles names.
WIDE = {f"each_{name}": name for name in ("tool", "reviewer", "question", "model", "case")}
ANSWER_ROLES = ("label", "each_reviewer", "each_question", "each_model", "each_case")
CONTENT = ("text", "file", "prompt")

_SHARED = {name for name in TABLES["cases"].names if name in TABLES["outputs"].names} - {"case", "text"}
# The column of the cases table that each of these roles feeds, whatever a row is.
_OF_A_CASE = {"document": "text"} | {
    f"case_{name}" if name in _SHARED else name: name for name in TABLES["cases"].names if name not in ("case", "text")
}
_OF_AN_OUTPUT = [name for name in TABLES["outputs"].names if name not in ("case", "text", "tool", "run")]
_OF_AN_ANSWER = list(dict.fromkeys((*TABLES["labels"].names, *TABLES["predictions"].names)))
# The roles that several columns can have.
MANY_COLUMNS = ("tool", "output", "about_case", *WIDE)


class ColumnMapping(Strict):
    table: TableName = Field(description="What each row is. The columns that have no role are kept with it, hidden.")
    columns: dict[Text, Text] = Field({}, description="A role by column. A dot leads into a nested record.")
    fixed: dict[FixedName, Text] = Field({}, description="What is the same in every row.")
    headers: dict[Text, dict[HeaderName, Text]] = Field(
        {}, description='By column: what is the same in all of its cells. The question "new" is made from them.'
    )
    has_header: bool | None = Field(None, description="Whether a sheet's first row names its columns.")


def roles(table: str) -> tuple[str, ...]:
    """The roles that a column can have, where each row is one of this table's."""
    own = TABLES[table].names
    of_a_case = [role for role, name in _OF_A_CASE.items() if table != "cases" or name not in own]
    if table in ("passages", "probes"):
        return (*own, *of_a_case, "about_case", "row_status")
    others = (
        *of_a_case,
        "about_case",
        "output",
        "tool",
        *_OF_AN_OUTPUT,
        *_OF_AN_ANSWER,
        *WIDE,
        "system_message",
        "row_status",
    )
    return tuple(dict.fromkeys((*own, *others)))


class Side(NamedTuple):
    """One output that a row holds or speaks of. Its tool is named in the column `tool`, or else is `name`."""

    text: str
    tool: str
    name: str
    run: str


class Answers(NamedTuple):
    """A column of labels or predictions, with what is the same in all of its cells."""

    column: Column
    table: str
    fixed: dict[str, str]


@dataclass
class Layout:
    """A mapping, sorted by the tables that a row feeds. Each dict gives the file's column for a column of the table."""

    table: str
    key: str = ""
    status: str = ""
    # The system message of a row's conversations.
    system: str = ""
    case: dict[str, str] = field(default_factory=dict)
    about_case: list[str] = field(default_factory=list)
    sides: list[Side] = field(default_factory=list)
    output: dict[str, str] = field(default_factory=dict)
    answers: list[Answers] = field(default_factory=list)
    # What comes with an answer, or the whole of a passage or a probe.
    details: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    # Every column's role, by its normalised name.
    roles: dict[str, str] = field(default_factory=dict)

    @property
    def content(self) -> list[str]:
        """The columns that make a case, and do not only name one."""
        return [self.case[name] for name in (*CONTENT, *sorted(_SHARED)) if name in self.case]

    @property
    def is_own_form(self) -> bool:
        """Whether its columns are named as a study folder's are."""
        return self.key == "case" and all(column == role for column, role in self.roles.items())

    @property
    def has_outputs(self) -> bool:
        return any(side.text for side in self.sides) or not {"error", "messages", "images"}.isdisjoint(self.output)

    @property
    def has_labels(self) -> bool:
        return any(each.table == "labels" for each in self.answers)

    @property
    def needs_origin(self) -> bool:
        return self.has_labels and "origin" not in self.details

    @property
    def lists_documents(self) -> bool:
        """Whether it names documents: by a column of files, or by ids alone, which are then their names."""
        return "file" in self.case or (self.table == "cases" and bool(self.key) and not self.content)

    @property
    def shown(self) -> set[str]:
        """The columns whose cells reviewers see."""
        of_case = (self.case.get(name) for name in ("text", "prompt", "reference", *_SHARED))
        of_output = (self.output.get(name) for name in ("context", *_SHARED))
        return set(filter(None, (*of_case, *of_output, *(side.text for side in self.sides))))

    def hidden(self, profile: Profile) -> list[str]:
        """The headers of the columns that reviewers do not see. A record that is hidden whole is named once."""
        shown = self.shown
        opened = {"", *parents_of(shown)}
        return [each.header for each in profile.columns if each.parent in opened and each.name not in shown | opened]


def lay_out(profile: Profile, mapping: ColumnMapping) -> Layout:
    """Sort a mapping's columns. Raises `Invalid` for a column that the file lacks, or a role that cannot be."""
    table = mapping.table
    layout = Layout(table, fixed={name: value.strip() for name, value in mapping.fixed.items() if value.strip()})
    layout.roles = {profile.require(given).name: role for given, role in mapping.columns.items() if role}
    said = {
        profile.require(given).name: {str(name): value.strip() for name, value in values.items() if value.strip()}
        for given, values in mapping.headers.items()
    }
    by_role = _by_role(profile, layout)
    one = {role: columns[0].name for role, columns in by_role.items()}
    layout.key, layout.status = one.pop("case", ""), one.pop("row_status", "")
    layout.system = one.pop("system_message", "")
    layout.about_case = [column.name for column in by_role["about_case"]]
    of_a_case = _OF_A_CASE | {name: name for name in TABLES[table].names if table == "cases"}
    layout.case = {name: one.pop(role) for role, name in of_a_case.items() if role in one}
    if table in ("passages", "probes"):
        layout.details = {role: column for role, column in one.items() if role in TABLES[table].names}
        return layout
    layout.sides = list(_sides(profile.name, by_role, one, said, layout.fixed))
    layout.answers = list(_answers(by_role, said, layout))
    holds_output = table == "outputs" or any(side.text for side in layout.sides) or "messages" in one
    for role, column in one.items():
        is_of_answer = role in _OF_AN_ANSWER and (
            (role in TABLES[table].names and table != "outputs") or not holds_output
        )
        if role in _OF_AN_OUTPUT and not is_of_answer:
            layout.output[role] = column
        elif role in _OF_AN_ANSWER and role not in ("label", "tool", "run", "other_tool", "other_run"):
            layout.details[role] = column
    if not layout.sides and (layout.has_outputs or "run" in one):
        name = profile.require(one["messages"]).own_header if "messages" in one else ""
        layout.sides = [Side("", "", name, one.get("run", ""))]
    return layout


def _by_role(profile: Profile, layout: Layout) -> dict[str, list[Column]]:
    by_role: dict[str, list[Column]] = defaultdict(list)
    allowed = {*roles(layout.table), *_OF_A_CASE}
    for column in profile.columns:
        if not (role := layout.roles.get(column.name)):
            continue
        if role not in allowed:
            cause = f'a table of {layout.table} has no "{role}"; it has {", ".join(roles(layout.table))}'
            raise Invalid(Problem(cause, profile.name))
        if role == "text" and layout.table in ("cases", "outputs"):
            role = "document" if layout.table == "cases" else "output"
        if by_role[role] and role not in MANY_COLUMNS:
            both = f'"{by_role[role][0].header}" and "{column.header}"'
            raise Invalid(Problem(f"{both} cannot both be the column {role}; choose one", profile.name))
        by_role[role].append(column)
    return by_role


def _sides(
    file: str,
    by_role: Mapping[str, list[Column]],
    one: Mapping[str, str],
    said: Mapping[str, Mapping[str, str]],
    fixed: Mapping[str, str],
) -> Iterator[Side]:
    tools = [*_in_order(by_role["tool"]), *by_role["other_tool"]]
    texts = _in_order([*by_role["output"], *([] if tools else by_role["each_tool"])])
    if tools and texts and len(tools) != len(texts):
        counts = f"the columns of outputs ({len(texts)}) and of tools' names ({len(tools)})"
        raise Invalid(Problem(f"{counts} go together in pairs, so there must be as many of each", file))
    run = one.get("run", "")
    for place, tool in enumerate(tools):
        yield Side(texts[place].name if texts else "", tool.name, "", one.get("other_run", "") if place else run)
    named = by_role["each_tool"] if tools else texts
    for text in named:
        for_all = fixed.get("tool") if len(named) == 1 else None
        yield Side(text.name, "", said.get(text.name, {}).get("tool") or for_all or text.own_header, run)
    if not (tools or named) and "tool" in fixed:
        yield Side("", "", fixed["tool"], run)


def _in_order(columns: list[Column]) -> list[Column]:
    return [columns[place] for place in order_sides([column.own_header for column in columns])]


def _answers(
    by_role: Mapping[str, list[Column]], said: Mapping[str, Mapping[str, str]], layout: Layout
) -> Iterator[Answers]:
    by_models = layout.table == "predictions" or (bool(by_role["model"]) and not by_role["reviewer"])
    for_all = {name: value for name, value in layout.fixed.items() if name != "tool" and not by_role[name]}
    for role in ANSWER_ROLES:
        for column in by_role[role]:
            own = {WIDE[role]: column.own_header} if role in WIDE else {}
            predicts = role == "each_model" or (by_models and role != "each_reviewer")
            yield Answers(
                column, "predictions" if predicts else "labels", for_all | own | dict(said.get(column.name, {}))
            )
    if layout.table == "predictions" and by_role["error"] and not any(by_role[role] for role in ANSWER_ROLES):
        yield Answers(Column(name="", header=""), "predictions", for_all)
