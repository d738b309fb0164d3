"""One cell of a grid, opened beside it: the case, the outputs that it is about, and what was said of them."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from evaluations.blinding.cases import CaseItem, CaseOutput, OpenedCase, open_case
from evaluations.errors import NotFound
from evaluations.grid.cells import OUTCOMES
from evaluations.grid.entries import Entry, read_entries
from evaluations.grid.rows import Cell, read_rows
from evaluations.grid.scope import Column, Grid
from evaluations.models import Case, Item
from evaluations.models.bulk import among
from evaluations.reports.statements import Statement, read_judgments, read_passages, read_predictions
from evaluations.schemes.label_words import spoken
from evaluations.schemes.questions import NON_ANSWERS
from evaluations.schemes.questions.preference import OPPOSITE
from evaluations.schemes.scorers import is_pass_fail

# A cell of many tools and runs has thousands of pairs.
MOST_ITEMS = 30
_KINDS = {
    "blind": "blind answer",
    "revised": "revised later",
    "reference": "imported label",
    "repeat": "given again beside a new version, not counted",
    "repeat_revised": "given again and revised, not counted",
}


@dataclass(frozen=True)
class Said:
    statement: Statement
    # Its label, and how it was given, as people read them.
    words: str
    how: str
    tone: str


@dataclass(frozen=True)
class OpenedItem:
    id: UUID
    title: str
    # The number of the output that its spans point into, and whether they point into its retrieved context.
    output: int | None
    retrieval: bool
    said: list[Said]
    can_rule: bool
    # Whether the Scorers tab has a transcript of it.
    audited: bool


@dataclass(frozen=True)
class OpenedCell:
    opened: OpenedCase
    name: str
    column: Column | None
    cell: Cell | None
    outputs: list[CaseOutput]
    # An unblinded reader gets `items`, and a blind lead `statuses`.
    items: list[OpenedItem]
    statuses: list[CaseItem]
    left_out: int = 0


def open_cell(grid: Grid, uid: UUID, column_id: str = "") -> OpenedCell:
    """`uid` is a case's, or an item's, which then names the column too. It costs no exposure and no sealed look."""
    case, column = _find(grid, uid, column_id)
    opened, [row] = open_case(grid.member, case), read_rows(grid, [case.pk])
    cells = list(zip(grid.columns, row.cells, strict=True))
    ranked = sorted(cells, key=lambda pair: (pair[0] != column, not pair[1].matched, not pair[1].lines))
    shown = OpenedCell(opened, row.title, None, None, opened.outputs, [], [])
    if not ranked:
        return shown
    # Beside the baseline, a case opens on the version.
    column, cell = cells[-1] if column is None and grid.pair and grid.compared else ranked[0]
    scheme = column.question.scheme
    outputs = [each for each in opened.outputs if (scheme.about == "output" or scheme.paired) and grid.shows(each.tool)]
    shown = replace(shown, column=column, cell=cell, outputs=outputs)
    if not grid.unblinded:
        return replace(shown, statuses=[item for item in opened.items if item.question == column.question.key])
    tools = [column.tool, *grid.pair] if column.tool else []
    own = [
        each for each in read_entries(grid, [case.pk], [column.question])[case.pk] if each.tool in tools or not tools
    ]
    own.sort(key=lambda each: each.tool != column.tool)
    # A pair is here once for each of its tools.
    entries = list({each.item: each for each in reversed(own)}.values())[::-1]
    if column.tool:
        beside = {*tools, *(each.rival for each in entries)}
        outputs = sorted((each for each in outputs if each.tool in beside), key=lambda each: each.tool != column.tool)
    numbers = {(each.tool, each.run): each.number for each in opened.outputs}
    items = _open_items(grid, case, entries[:MOST_ITEMS], numbers)
    return replace(shown, outputs=outputs, items=items, left_out=max(len(entries) - MOST_ITEMS, 0))


def _find(grid: Grid, uid: UUID, column_id: str) -> tuple[Case, Column | None]:
    cases = (Case.with_exercises if grid.counted else Case.objects).filter(study=grid.study)
    if case := cases.filter(uid=uid).first():
        return case, next((each for each in grid.columns if each.id == column_id), None)
    item = Item.objects.filter(study=grid.study, uid=uid).select_related("case", "question", "output").first()
    if item is None:
        raise NotFound("There is no such case.")
    tool = item.output.tool if item.output else ""
    holding = [each for each in grid.columns if each.holds(item.question, tool)]
    return item.case, next((each for each in grid.columns if each.id == column_id), holding[0] if holding else None)


def _open_items(grid: Grid, case: Case, entries: list[Entry], numbers: dict[Any, int]) -> list[OpenedItem]:
    found = Item.with_exercises.filter(pk__in=among([each.item for each in entries]))
    items = {item.pk: item for item in found.select_related("question", "output").defer("output__text")}
    since = grid.counted.snapshot.at if grid.counted else None
    runs = len({each.run for each in entries}) > 1
    opened = []
    for entry in entries:
        item, scheme = items[entry.item], entry.scheme
        said = []
        # The spans of an earlier version's item point into a text that is not the one on screen.
        if not entry.sealed and item.former_document_id is None:
            turned = bool(entry.rival) and item.output is not None and item.output.tool != entry.tool
            said += [_word(entry, each, "", turned) for each in read_judgments(item, since)]
            said += [_word(entry, each, "model", turned) for each in read_predictions(item)]
            said += [_word(entry, each, "faint", turned) for each in read_passages(item)]
        about = [entry.tool, f"run {entry.run}" * runs, entry.part, entry.rival and f"against {entry.rival}"]
        counts = not (item.retired or case.exclusion or case.exercise)
        opened.append(
            OpenedItem(
                id=item.uid,
                title=", ".join(filter(None, about)),
                output=None if entry.rival else numbers.get((entry.tool, entry.run)),
                retrieval=scheme.judges == "retrieval",
                said=said,
                can_rule=counts and scheme.adjudicated and grid.member.is_lead,
                audited=counts and is_pass_fail(scheme) and grid.member.is_admin,
            )
        )
    return opened


def _word(entry: Entry, statement: Statement, tone: str, turned: bool) -> Said:
    scheme, label = entry.scheme, statement.label
    if scheme.free_text and label not in NON_ANSWERS:
        words = label
    elif label in ("", *NON_ANSWERS) or tone:
        words = spoken(label)
    elif scheme.paired:
        words = OUTCOMES[OPPOSITE.get(label, label) if turned else label]
    else:
        words = spoken(entry.question.written.spell(scheme.typed(label)))
    stage, *rest = statement.kind.split(", ")
    how = "model" if statement.kind == "run 1" else ", ".join([_KINDS.get(stage, stage), *rest])
    return Said(statement, words, how, tone or ("text" if scheme.free_text else label if scheme.cites_evidence else ""))
