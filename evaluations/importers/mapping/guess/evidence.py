"""The evidence that a column's header and cells give, for the guesser to weigh."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from evaluations.formats import cells
from evaluations.formats.tables.nested import parse_nested
from evaluations.importers.mapping import headers
from evaluations.importers.mapping.shapes import Shape, is_sentence, mostly
from evaluations.importers.mapping.sheets import Column
from evaluations.importers.mapping.values import is_label, split_tags, usual_label, usual_side
from evaluations.schemes.questions import Scheme, fold

# MTurk puts these before what workers were shown, and before what they answered.
GIVEN, ANSWERED = "input.", "answer."
_JUDGING = re.compile(
    r"\b(?:(?:in)?correct|wrong|better|worse|prefer\w*|hallucinat\w+|(?:in)?accurate|verbose|fluent|ungrammatical|"
    r"the (?:first|second|response|answer|output|model|summary|translation)|too (?:long|short|vague))\b",
    re.IGNORECASE,
)


class Evidence:
    def __init__(self, column: Column, is_from_mturk: bool) -> None:
        self.column, self.name, self.shape = column, column.name, column.shape
        self.prefix = next((each for each in (GIVEN, ANSWERED) if is_from_mturk and column.name.startswith(each)), "")
        self.header = column.own_header if column.parent else column.header[len(self.prefix) :]
        self.words = headers.words_of(self.header)
        self.letters = "".join(self.words)
        self.base, self.side = headers.split_side(self.words)
        self.outer = headers.words_of(column.header)[: -len(self.words) or None] if column.parent else ()
        self.cells = [cell for cell in column.samples if cell and not cells.is_missing(cell)]
        self.distinct = list(dict.fromkeys(self.cells))
        # Whether it is about the platform or the run, and not about what was judged.
        self.is_aside = (is_from_mturk and not self.prefix) or not (headers.ASIDE - {"annotations"}).isdisjoint(
            self.outer
        )

    def rank(self, role: str, by_base: bool = False) -> int | None:
        """The place of its header among the usual ones for a role."""
        names, own = headers.NAMES.get(role, ()), "".join(self.base) if by_base else self.letters
        if self.name == role:
            return -1
        return names.index(own) if own in names else None

    def is_named(self, *roles: str) -> bool:
        return any(self.rank(role) is not None for role in roles)

    def has(self, words: Collection[str]) -> bool:
        return any(word in words for word in self.words)

    @cached_property
    def is_remark(self) -> bool:
        """Whether its header says that it is a judgment, a comment or an expected answer."""
        said = {*self.words, *self.outer, *headers.words_of(self.column.wording)}
        is_named = not said.isdisjoint(headers.REMARK | headers.EXPECTED | {"annotations"})
        return self.prefix == ANSWERED or is_named or headers.is_foreign_remark(self.column.header)

    @cached_property
    def is_prose(self) -> bool:
        return self.shape == Shape.TEXT and mostly(is_sentence, self.cells)

    @cached_property
    def reads_as_judging(self) -> bool:
        return 3 * sum(bool(_JUDGING.search(cell)) for cell in self.cells) >= len(self.cells) > 0

    @cached_property
    def lists_models(self) -> bool:
        return not self.is_prose and mostly(lambda cell: len(cell) < 60 and headers.names_a_model(cell), self.cells)

    def mentions(self, names: Sequence[str]) -> bool:
        """Whether its cells often have one of these names in them, as a remark on the tools would."""
        sought = [words for name in names if (words := headers.words_of(name)) and len(name) > 2]
        count = sum(
            any(headers.without(headers.words_of(cell), each) is not None for each in sought) for cell in self.cells
        )
        return 3 * count >= len(self.cells) > 0

    def repeats(self, things: Sequence["Evidence"] = ()) -> bool:
        """Whether it has a few short values again and again. Rows about the same of these things count once."""
        count = min(count_different([*things, self]) or len(self.cells), len(self.cells)) if things else len(self.cells)
        return not self.is_prose and len(self.distinct) <= 25 and 3 * len(self.distinct) <= 2 * count

    def can_be_shown(self, things: Sequence["Evidence"]) -> bool:
        """Whether its cells could be an output. Numbers, ids, dates, names and short repeating values are none."""
        is_text = self.shape == Shape.TEXT and not (self.repeats(things) or self.lists_models)
        return is_text or self.shape in (Shape.RECORD, Shape.CONVERSATION)

    def follows(self, others: Sequence["Evidence"]) -> bool:
        """Whether its cell is the same wherever theirs are. Columns of different lists do not line up, and pass."""
        if not others or any(other.column.scope != self.column.scope for other in others):
            return True
        seen: dict[tuple[str, ...], str] = {}
        rows = zip(self.column.samples, *(other.column.samples for other in others), strict=False)
        return all(seen.setdefault(tuple(key), cell) == cell for cell, *key in rows if cell and any(key))

    def fit(self, scheme: Scheme, tools: Collection[str] = (), loosely: bool = False) -> float:
        """The share of its different values that are answers to a question. `loosely` counts a 1 or 0 as yes or no."""
        values = [each for cell in self.distinct[:50] for each in _values(cell, scheme)]
        if not values or scheme.free_text:
            return 0

        def fits(value: str) -> bool:
            if scheme.paired:
                return bool(usual_side(value)) or fold(value) in tools or is_label(scheme, value) or value == "0"
            if scheme.tagged:
                return fold(value) in map(fold, scheme.vocabulary)
            if is_label(scheme, value):
                return True
            return (loosely or not value.replace(".", "").isdigit()) and bool(
                usual_label(scheme, value, self.has(headers.SUCCESS))
            )

        return sum(map(fits, values)) / len(values)


def _values(cell: str, scheme: Scheme) -> Iterable[str]:
    is_list = cell.startswith("[") and isinstance(parse_nested(cell), list)
    return split_tags(scheme, cell) if scheme.tagged or is_list else [cell]


def count_different(columns: Sequence[Evidence]) -> int | None:
    """How many different things these columns name together."""
    if not columns or len({each.column.scope for each in columns}) > 1:
        return None
    return len(set(zip(*(each.column.samples for each in columns), strict=False)))
