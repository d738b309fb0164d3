"""Finds the item that a prediction or a label is about, and reads the label and spans that it gives."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models.functions import Coalesce, Length

from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.documents import find_quote
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.models import Case, Item, Output
from evaluations.models.bulk import among
from evaluations.schemes.answers import read_spans
from evaluations.schemes.questions import NON_ANSWERS, OPPOSITE, Scheme, fold

_QUOTE_LIST = re.compile(r'\s*\[\s*["{\]]')


class Target(NamedTuple):
    """What a row is about.

    `item` is None if the row is at fault. `flipped`: the row names a pair in the other order than its item.
    """

    scheme: Scheme | None
    item: int | None = None
    case: int | None = None
    # The output whose text spans point into, if not the case's.
    cited: int | None = None
    flipped: bool = False
    # Which of that output's texts they point into.
    column: str = "text"

    def facing(self, label: str) -> str:
        """The row's label as its item holds it."""
        return OPPOSITE.get(label, label) if self.flipped else label


class Targets:
    """The items and texts behind one chunk of rows, each kind fetched once."""

    def __init__(self, load: Load, rows: Sequence[Row]) -> None:
        self._load = load
        self._cases = dict(zip(rows, load.case_ids(rows), strict=True))
        self._questions = {row: load.question(row) for row in rows}
        self._case_ids = {pk for pk in self._cases.values() if pk}
        self._add_named_pairs(rows)

    def _add_named_pairs(self, rows: Sequence[Row]) -> None:
        """Create the items for pairs that the rows name.

        A row may compare any two tools' outputs, whether or not they are shown together here.
        """
        pairs: dict[tuple[Any, ...], None] = {}
        for row in rows:
            case, question = self._cases[row], self._questions[row]
            if not (case and question and question.scheme.paired):
                continue
            sides = [(case, cells.composed(row.key(f"{side}tool")), row.run(f"{side}run")) for side in ("", "other_")]
            found = sorted(pk for pk, error in (self._outputs.get(side, (0, "none")) for side in sides) if not error)
            if len(found) == 2 and sides[0][1] != sides[1][1] and (case, question.pk, *found, "") not in self._items:
                pairs[case, question.pk, *found] = None
        if pairs:
            self._load.insert(Item, ("case", "question", "output", "other"), list(pairs))
            del self._items

    def find(self, row: Row) -> Target:
        case, question = self._cases[row], self._questions[row]
        if question is None or case is None:
            return Target(question.scheme if question else None)
        scheme, pair = question.scheme, question.scheme.paired
        output = other = None
        if pair or scheme.about == "output":
            output = self._output(row, case, "tool", "run")
            other = self._output(row, case, "other_tool", "other_run") if pair else None
            if output is None or (pair and other is None):
                row.sound = False
                return Target(scheme)
        elif row.key("tool"):
            row.refuse("tool", f'"{question.key}" is asked about the case, not about an output; leave this empty')
            return Target(scheme)
        flipped = output is not None and other is not None and other < output
        first, second = (other, output) if flipped else (output, other)
        item = self._items.get((case, question.pk, first, second, row.key("field")))
        if item is None and pair:
            row.refuse("other_tool", "a preference is between the outputs of two different tools")
        elif item is None and scheme.judges == "retrieval" and not row.key("field"):
            row.refuse("tool", f'"{question.key}" judges retrieval, and this output has no context')
        elif item is None and scheme.fields:
            row.refuse("field", f'"{question.key}" is asked about each of these fields: {", ".join(scheme.fields)}')
        elif item is None:
            row.refuse("field", f'"{question.key}" is not asked about a field "{row.key("field")}" here')
        column = "context" if scheme.judges == "retrieval" else "text"
        return Target(scheme, item, case, None if pair else output, flipped, column)

    def case_of(self, row: Row) -> Target:
        """The target of a row that points into the case's text, whatever its question is about."""
        question = self._questions[row]
        return Target(question.scheme if question else None, case=self._cases[row])

    def cannot_be_read(self, target: Target) -> bool:
        """Whether a row is about a document from which no text could be extracted."""
        return target.cited is None and target.case in self._unreadable_cases

    @cached_property
    def _unreadable_cases(self) -> set[int]:
        failed = Case.everything.filter(pk__in=among(self._case_ids), document__failure__gt="")
        return set(failed.values_list("pk", flat=True))

    def question_id(self, row: Row) -> int | None:
        question = self._questions[row]
        return question.pk if question else None

    def spans(self, row: Row, target: Target) -> list[list[int]]:
        """The spans of a person's label. A quote may stand in for them, and must be in the text."""
        if (spans := self.offsets(row, target)) or target.case is None:
            return spans
        found = set()
        for quote in row.read("quote", read_quotes) or ():
            if span := find_quote(self.text(target), quote):
                found.add(span)
            else:
                row.refuse("quote", f'"{quote}" is not in the text')
        return [list(span) for span in sorted(found)]

    def offsets(self, row: Row, target: Target) -> list[list[int]]:
        """The spans that a row gives as numbers."""
        spans = row.read("spans", span_pairs)
        return self.within_text(row, "spans", spans, target) if spans and target.case is not None else []

    def length(self, target: Target) -> int:
        """The length of the text that a target's spans point into."""
        if target.cited:
            return self._output_lengths[target.cited][target.column]
        return self._case_lengths.get(target.case, 0)

    def within_text(self, row: Row, column: str, spans: Sequence[Sequence[int]], target: Target) -> list[list[int]]:
        try:
            return [list(span) for span in read_spans(spans, self.length(target))]
        except ValueError as error:
            row.refuse(column, str(error))
            return []

    def _output(self, row: Row, case: int, tool_column: str, run_column: str) -> int | None:
        tool, run, load = cells.composed(row.key(tool_column)), row.run(run_column), self._load
        pk, error = self._outputs.get((case, tool, run), (None, ""))
        if not tool:
            row.refuse(tool_column, "this question is about outputs, so the row must name the tool")
        elif error:
            row.refuse(tool_column, f'run {run} of "{tool}" failed on this case, so there is no output to judge')
        elif pk is None and not ("outputs" in load.unread_tables or row.key("case") in load.cases_with_refused_outputs):
            row.refuse(tool_column, f'case "{row.key("case")}" has no output from "{tool}" in run {run}')
        return None if error else pk

    def text(self, target: Target) -> str:
        """The text that a target's spans point into."""
        if target.cited:
            return Output.everything.values_list(target.column, flat=True).get(pk=target.cited)
        return str(Case.everything.values_list(CITABLE, flat=True).get(pk=target.case or 0))

    @cached_property
    def _items(self) -> dict[tuple[Any, ...], int]:
        items = Item.everything.filter(case__in=among(self._case_ids), retired=False)
        return {
            found[1:]: found[0] for found in items.values_list("pk", "case", "question", "output", "other", "field")
        }

    @cached_property
    def _outputs(self) -> dict[tuple[int, str, str], tuple[int, str]]:
        outputs = Output.everything.filter(case__in=among(self._case_ids)).values_list(
            "case", "tool", "run", "pk", "error"
        )
        return {(case, cells.composed(tool), run): (pk, error) for case, tool, run, pk, error in outputs}

    @cached_property
    def _case_lengths(self) -> dict[int | None, int]:
        return dict(Case.everything.filter(pk__in=among(self._case_ids)).values_list("pk", Length(CITABLE)))

    @cached_property
    def _output_lengths(self) -> dict[int, dict[str, int]]:
        outputs = Output.everything.filter(case__in=among(self._case_ids))
        lengths = outputs.values_list("pk", Length("text"), Length("context"))
        return {pk: {"text": text, "context": context} for pk, text, context in lengths}


CITABLE = Coalesce("document__text", "prompt")


def read_label(scheme: Scheme, cell: Any) -> str:
    """The stored form of a label that is not empty. Raises ValueError or `Invalid` with the cause."""
    if scheme.free_text:
        return scheme.read(cells.text(cell))
    given = cells.key(cell)
    if given in scheme.vocabulary and not scheme.tagged:
        return given
    if scheme.numeric and fold(given) not in NON_ANSWERS:
        return scheme.read(f"{cells.number(cell):.12g}")
    return scheme.read(given)


def span_pairs(cell: Any) -> list[list[int]]:
    try:
        spans = cells.json_value(cell)
    except Invalid:
        spans = False
    if spans is None or (isinstance(spans, list | tuple) and all(map(_is_pair, spans))):
        return [[int(start), int(end)] for start, end in spans or ()]
    raise ValueError("spans are JSON, with a start and an end for each: [[3, 8], [20, 41]]")


def _is_pair(span: Any) -> bool:
    return (
        isinstance(span, list | tuple) and len(span) == 2 and all(type(n) in (int, float) and n % 1 == 0 for n in span)
    )


def read_quotes(cell: Any) -> list[str]:
    """One quote, or a list of them, which a sheet holds as JSON."""
    if isinstance(cell, str) and _QUOTE_LIST.match(cell):
        with suppress(Invalid):
            cell = cells.json_value(cell)
    given = cell if isinstance(cell, list) else [cell]
    return [quote for each in given if (quote := cells.key(each.get("text", each) if isinstance(each, dict) else each))]
