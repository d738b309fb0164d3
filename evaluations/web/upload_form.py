"""The form of an upload's preview: its menus in everyday words, and the choices that it sends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, Field

from evaluations.formats.tables.nested import parents_of
from evaluations.importers.corrections import HINT
from evaluations.importers.mapping.answers import NEW_OPTIONS, UNNAMED
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.roles import MANY_COLUMNS, NEW_QUESTIONS, WIDE, Answers, ColumnMapping, Layout, roles
from evaluations.importers.mapping.sheets import Column, Profile
from evaluations.importers.mapping.values import STATE, Ask
from evaluations.importers.preview import FIELD
from evaluations.importers.sources import TABLES
from evaluations.models import Case, Upload
from evaluations.schemes.validation import validated
from evaluations.uploads import workflow
from evaluations.uploads.survey import Survey, SurveyedTable
from evaluations.uploads.upload_views import Preview, TableView, try_lay_out

ROWS = {
    "cases": "A case",
    "outputs": "A tool's output",
    "labels": "A reviewer's answers",
    "predictions": "A model's prediction",
    "passages": "A passage found by search",
    "probes": "A probe for a scorer",
}
COUNTED = {"labels": "answer", "cases": "case", "outputs": "output"}
SEEN = "Reviewers see it"
# Each role that a menu offers, in its group. A table's other roles are offered last, under their own names.
GROUPS = {
    SEEN: {
        "prompt": "Prompt",
        "document": "Document's text",
        "output": "Output",
        "each_tool": "Outputs of the tool in the header",
        "reference": "Reference answer",
        "context": "What the tool retrieved",
        "case_images": "Pictures of the case",
        "images": "Pictures in the output",
    },
    "Hidden: what the row is about": {
        "case": "Case id, or its document's name",
        "file": "Document's file name",
        "tool": "Tool's name",
        "run": "Run, if a tool ran several times",
        "question": "Which question is answered",
        "reviewer": "Reviewer's name",
        "model": "Name of the model that predicted",
    },
    "Hidden: answers that were given": {
        "label": "Answer, rating or winner",
        "each_reviewer": "Answers of the reviewer in the header",
        "each_question": "Answers to the question in the header",
        "each_case": "Answers on the case in the header",
        "each_model": "Verdicts of the model in the header",
        "quote": "Passage that the answer cites",
        "note": "Reviewer's note",
        "at": "When it was answered",
    },
    "Hidden: details": {
        "about_case": "Describes the case",
        "family": "Family (related cases)",
        "split": "Split (such as train or test)",
        "kind": "Kind (ordinary, edge…)",
        "exercise": "Practice or check case",
        "deal_order": "Family's place in the review order",
        "seconds": "Time in seconds",
        "cost": "Cost",
        "error": "Error, if the run failed",
        "system_message": "System message (seen if all tools share it)",
        "row_status": "Whether the row counts",
    },
}
ORIGINS = {"human": "People", "model": "A model", "rule": "A rule or a script"}
NAMES = {"tool": "Tool's name", "reviewer": "Reviewer's name", "model": "Model's name", "case": "Case id or file name"}
# Where a table has a name of its own for a role.
_OWN_NAMES = {"cases": {"document": "text", "case_images": "images", "images": ""}, "outputs": {"output": "text"}}
LEAVE_OUT = "\N{EM DASH}"


class Corrections(BaseModel):
    """The preview's form. The dicts are by a table's place, `said` by `Extra.name`, and `values` by `ask_name`."""

    action: str
    origin: str | None = None
    # Sent with the fields of a start.
    title: str | None = None
    tool: str | None = None
    finished: bool | None = None
    replace: bool = False
    kinds: dict[str, str] = Field(alias="table-*")
    headers: dict[str, str] = Field(alias="header-*")
    roles: dict[str, list[str]] = Field(alias="role-*")
    said: dict[str, str] = Field(alias="said-*")
    values: dict[str, str] = Field(alias="value-*")


@dataclass(frozen=True)
class Extra:
    """A field for what is the same in a whole column, or with no `column` in the whole table."""

    name: str
    column: str
    what: str
    label: str
    value: str
    options: Sequence[tuple[str, str]] = ()
    placeholder: str = ""


def ask_name(ask: Ask) -> str:
    return _digest((ask.topic, ask.value))


def draw_preview(upload: Upload, preview: Preview) -> dict[str, Any]:
    """What the preview's templates need besides the upload."""
    found, holdings = Survey.model_validate(upload.survey), _holdings(upload)
    choices, outlook = workflow.Choices.model_validate(upload.choices), preview.outlook
    # A version's name takes the place of a column's.
    given, unasked = choices.values, NAMES["tool"] if choices.tool else None
    layouts = [try_lay_out(table, view.arrangement) for table, view in zip(found.tables, preview.tables, strict=True)]
    tables = [
        _draw_table(view, [each for each in _extras(place, table, layout, holdings) if each.label != unasked])
        for place, (table, view, layout) in enumerate(zip(found.tables, preview.tables, layouts, strict=True))
    ]
    answers = [
        given.get(ask.topic, {}).get(ask.value, ask.answer) if ask.answer is not None or not ask.is_given else None
        for ask in outlook.asks
    ]
    asks = [
        (ask, ask_name(ask), LEAVE_OUT if answer == "" else answer or "")
        for ask, answer in zip(outlook.asks, answers, strict=True)
    ]
    brings = (
        preview.documents or preview.recognised or outlook.adds.get("cases") or any(each.content for each in layouts)
    )
    return {
        "tables": tables,
        "asks": [each for each in asks if not _is_usual(each[0])],
        "usual_asks": [each for each in asks if _is_usual(each[0])],
        "open_asks": sum(ask.answer is None for ask in outlook.asks),
        "leave_out": LEAVE_OUT,
        "hidden_headers": list(dict.fromkeys(header for each in preview.tables for header in each.hidden[:40])),
        "adds": [(count, COUNTED.get(table, table.removesuffix("s"))) for table, count in _in_order(outlook.adds)],
        "lacks_cases": not brings and not Case.objects.filter(study=upload.study).exists(),
        "lacks_outputs": set() < outlook.adds.keys() <= {"cases", "case details"}
        and any(each.about == "output" for each in holdings.questions),
        "can_name": bool(preview.recognised) or any(each.has_outputs for each in layouts),
        "can_replace": any(HINT in problem for problem in outlook.problems),
        "kinds": ROWS,
        "origins": ORIGINS,
        "fields_digest": _digest(
            [
                [(name, _is_usual(ask)) for ask, name, _ in asks],
                [each["extras"] for each in tables],
                [each.needs for each in preview.tables],
                [outlook.new_questions, list(outlook.tools)] if choices.start else [],
            ]
        ),
    }


def read_choices(upload: Upload, form: Corrections) -> tuple[workflow.Choices, dict[str, dict[str, Any]]]:
    """The choices that the form gives, and by name the files whose columns must be proposed again."""
    asked = form.model_dump(include={"origin", "finished", "replace"}, exclude_none=True)
    asked |= form.model_dump(include={"tool"}, exclude_unset=True)
    if not (found := Survey.load(upload.survey)):
        return validated(workflow.Choices, asked), {}
    holdings, tables = _holdings(upload), []
    afresh: dict[str, dict[str, Any]] = {}
    for place, (table, mapping) in enumerate(zip(found.tables, workflow.current_mappings(upload, found), strict=True)):
        kind, has_header = form.kinds.get(str(place), mapping.table), table.profile.has_header
        if form.headers.get(str(place), str(has_header)) != str(has_header) and has_header is not None:
            afresh[table.profile.name] = {"has_header": not has_header}
        elif kind != mapping.table and kind in TABLES:
            afresh[table.profile.name] = {"table": kind, "has_header": has_header}
        tables.append(_read_mapping(place, table, mapping, form, holdings))
    values: dict[str, dict[str, str]] = {}
    for ask in found.outlook.asks:
        if (typed := form.values.get(ask_name(ask), "").strip()) and (ask.is_given or typed != ask.answer):
            values.setdefault(ask.topic, {})[ask.value] = "" if typed == LEAVE_OUT else typed
    return validated(workflow.Choices, {"tables": tables, "values": values, **asked}), afresh


def _holdings(upload: Upload) -> Holdings:
    start = workflow.current_start(upload)
    return Holdings(None, workflow.study_schemes(upload), start.kind if start else None)


def _read_mapping(
    place: int, table: SurveyedTable, mapping: ColumnMapping, form: Corrections, holdings: Holdings
) -> dict[str, Any]:
    profile, layout = table.profile, try_lay_out(table, mapping)
    typed, before = form.roles.get(str(place), ()), layout.roles
    columns = (
        dict(zip((each.name for each in profile.columns), typed, strict=False))
        if len(typed) == len(profile.columns)
        else dict(before)
    )
    changed = {name: role for name, role in columns.items() if role != before.get(name, "")}
    # A role that only one column can have moves to the column that was just given it.
    moved = set(changed.values()) - set(MANY_COLUMNS)
    columns = {name: role for name, role in columns.items() if role and (name in changed or role not in moved)}
    fixed: dict[str, str] = {str(name): value for name, value in mapping.fixed.items()}
    said = {
        column.name: {str(k): v for k, v in its.items()}
        for name, its in mapping.headers.items()
        if (column := profile.find(name))
    }
    extras = list(_extras(place, table, layout, holdings))
    for extra in extras:
        if (value := form.said.get(extra.name, extra.value).strip()) == extra.value:
            continue
        # Columns of one kind that had the same question keep the same.
        is_shared = extra.what in ("question", "wording") and before.get(extra.column) in ("each_reviewer", "each_case")
        alike = [
            each
            for each in extras
            if is_shared
            and (each.what, each.value, before.get(each.column)) == (extra.what, extra.value, before[extra.column])
        ]
        for each in alike or [extra]:
            (said.setdefault(each.column, {}) if each.column else fixed)[each.what] = value
    headers = {name: its for name, its in said.items() if name in columns and name not in changed}
    return {
        "table": mapping.table,
        "columns": columns,
        "fixed": fixed,
        "headers": headers,
        "has_header": profile.has_header,
    }


def _draw_table(view: TableView, extras: Sequence[Extra]) -> dict[str, Any]:
    groups = _role_groups(view.arrangement.table, {column.role for column in view.columns})
    # The parts of a record of which nothing is used are folded away.
    opened = {"", *parents_of(column.name for column in view.columns if column.role)}
    by_column: dict[str, list[Extra]] = defaultdict(list)
    for extra in extras:
        by_column[extra.column].append(extra)
    columns = [(column, by_column[column.name], column.parent not in opened) for column in view.columns]
    folded = sum(is_folded for _, _, is_folded in columns)
    return {"view": view, "groups": groups, "columns": columns, "extras": by_column[""], "folded": folded}


def _role_groups(table: str, in_use: set[str]) -> list[tuple[str, list[tuple[str, str]]]]:
    """The options of a column's menu, in their groups."""
    allowed, own, groups = roles(table), _OWN_NAMES.get(table, {}), []
    for title, group in GROUPS.items():
        named = (
            (role if role in in_use and own.get(role) != "" else own.get(role, role), words)
            for role, words in group.items()
        )
        groups.append((title, [(role, words) for role, words in named if role in allowed]))
    offered = {role for _, group in groups for role, _ in group} | {""}
    rest = dict.fromkeys(role for role in (*TABLES[table].names, *sorted(in_use)) if role not in offered)
    words = {"text": "Document's text" if table == "cases" else "Output", "messages": "Conversation, which is seen"}
    groups.append(("Other", [(role, words.get(role, role.replace("_", " ").capitalize())) for role in rest]))
    return [(title, group) for title, group in groups if group]


def _extras(place: int, table: SurveyedTable, layout: Layout, holdings: Holdings) -> Iterator[Extra]:
    profile = table.profile
    numbers = {column.name: number for number, column in enumerate(profile.columns)}
    questions = [(each.key, each.prompt) for each in holdings.questions]

    def extra(column: Column | None, what: str, label: str, value: str, **more: Any) -> Extra:
        name = f"{place}-{numbers[column.name] if column else 'all'}-{what}"
        return Extra(name, column.name if column else "", what, label, value, **more)

    for side in layout.sides:
        if side.text and not side.tool:
            yield extra(profile.require(side.text), "tool", NAMES["tool"], side.name)
    for answers in (each for each in layout.answers if each.column.name):
        for what, label, value, options in _about_answers(answers, layout, profile, holdings, questions):
            yield extra(answers.column, what, label, value, options=options)
    needs = {name for _, name in table.gaps} | layout.fixed.keys()
    if "question" in needs and not layout.answers:
        yield extra(None, "question", "Question", layout.fixed.get("question", ""), options=questions)
    if "tool" in needs and not any(side.text or side.tool for side in layout.sides):
        yield extra(None, "tool", NAMES["tool"], layout.fixed.get("tool", ""))
    for author, kind in (("reviewer", "labels"), ("model", "predictions")):
        unnamed = [
            each
            for each in layout.answers
            if each.table == kind and layout.roles.get(each.column.name) != f"each_{author}"
        ]
        if unnamed and author not in layout.details and not any("case" in each.fixed for each in unnamed):
            usual = UNNAMED if kind == "labels" else unnamed[0].column.own_header
            yield extra(None, author, NAMES[author], layout.fixed.get(author, ""), placeholder=usual)


def _about_answers(
    answers: Answers, layout: Layout, profile: Profile, holdings: Holdings, questions: Sequence[tuple[str, str]]
) -> Iterator[tuple[str, str, str, Sequence[tuple[str, str]]]]:
    """The fields under a column of answers: what each says, its label, its value and its options."""
    role, name = layout.roles[answers.column.name], answers.fixed.get("question", "")
    scheme = holdings.question(name)
    # A header that is no question's name is asked about with the values.
    if "question" not in layout.details and (scheme or name in ("", *NEW_QUESTIONS)):
        yield "question", "Question", scheme.key if scheme else name, [*questions, *NEW_OPTIONS]
    if name in NEW_QUESTIONS and not scheme:
        yield (
            "wording",
            "Its name in exports" if holdings.start else "Its wording",
            answers.fixed.get("wording", ""),
            (),
        )
    if holdings.start == "documents" and role == "each_question":
        unused = [(each.name, each.header) for each in profile.columns if each.name not in layout.roles]
        yield from [("quote", "Its quotes are under", answers.fixed.get("quote", ""), unused)] if unused else ()
    if (what := WIDE.get(role)) in NAMES:
        yield what, NAMES[what], answers.fixed[what], ()
    if len(layout.sides) > 1 and not (layout.is_own_form or (scheme and (scheme.paired or scheme.about == "case"))):
        sides = [profile.require(side.text or side.tool) for side in layout.sides]
        yield "tool", "About which output", answers.fixed.get("tool", ""), [(each.name, each.header) for each in sides]


def _is_usual(ask: Ask) -> bool:
    """Whether a value was given its usual meaning, which needs no more than a glance."""
    return ask.answer is not None and not ask.is_given and ask.topic not in (FIELD, STATE)


def _in_order(adds: Mapping[str, int]) -> list[tuple[str, int]]:
    order = list(TABLES)
    return sorted(adds.items(), key=lambda pair: order.index(pair[0]) if pair[0] in order else len(order))


def _digest(value: Any) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]
