"""Guesses the columns of earlier ratings, for a study that has no question yet and takes its own from them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from evaluations.importers.mapping import headers
from evaluations.importers.mapping.guess.answers import as_written, counts_rows, find_tool
from evaluations.importers.mapping.guess.evidence import Evidence
from evaluations.importers.mapping.guess.state import CONTENT, OUTPUTS, Guess
from evaluations.importers.mapping.headers import Words
from evaluations.importers.mapping.roles import ANSWER_ROLES, NEW
from evaluations.importers.mapping.shapes import Shape, mostly
from evaluations.importers.mapping.start import UNWORDED
from evaluations.importers.mapping.values import rating_number
from evaluations.schemes.questions import fold

_PERSON = headers.PERSON | {"judge", "bewerter", "évaluateur", "evaluador"}
_NO_RATING = headers.DERIVED | headers.EXPECTED - {"correct"} | {"comment", "comments", "note", "notes", "confidence"}
_NO_RATING |= {"time", "seconds", "date", "name", "id", "sd", "sum", "diff", "difference"}


class _Heading(NamedTuple):
    """What a header says of its column: who rated, what they were asked, and about which output."""

    reviewer: str
    wording: str
    tool: str


def find_ratings(guess: Guess) -> None:
    """Take the columns that name a rater, as "Rater 1" does. Where ratings were promised, also any that hold some."""
    free = [each for each in guess.free(Shape.NUMBER, Shape.TEXT, Shape.CODE) if _may_be_rating(each)]
    by_raters = [] if guess.having("reviewer", "question") else [each for each in free if _split_rater(each.words)[0]]
    # Beside columns of numbers, "Rater 1" holds a name.
    numbered = [each for each in _numbered(free) if _holds_numbers(each) and not guess.having("reviewer")]
    if by_raters and (any(map(_holds_numbers, by_raters)) or not numbered):
        for each in by_raters:
            tool, words = find_tool(guess, each, each.words)
            rater, left = _split_rater(words)
            _take(guess, each, _Heading(as_written(each.header, rater), _wording(each, left), tool))
    elif guess.holdings.start == "ratings" and not guess.having("question"):
        for each in numbered:
            _take(guess, each, _Heading(f"Rater {each.side.upper()}", _wording(each, each.base), ""))
        _find_unnumbered(guess, [] if numbered else free)
    for each in guess.having(*ANSWER_ROLES) if guess.holdings.start == "ratings" else ():
        if not (guess.having("question") or "question" in guess.said.setdefault(each.name, {})):
            guess.said[each.name] |= {"question": NEW, "wording": _wording(each, each.words) or UNWORDED}


def find_rated_text(guess: Guess) -> None:
    """Where nothing else makes a case, take the one output for it, or else the longest text."""
    outputs = guess.having(*OUTPUTS)
    if guess.having(*CONTENT) or guess.documents or guess.holdings.coming or len(outputs) > 1:
        return
    if outputs and outputs[0].shape == Shape.CONVERSATION:
        return
    texts = outputs or [each for each in guess.free(Shape.TEXT) if each.is_prose]
    if text := max(texts, key=lambda each: sum(map(len, each.cells)), default=None):
        guess.roles = {name: role for name, role in guess.roles.items() if role != "tool"}
        guess.take(text, "document")
        guess.unsure += [] if outputs else [text.name]


def _find_unnumbered(guess: Guess, free: Sequence[Evidence]) -> None:
    """Take columns under people's names, under criteria, or under both."""
    free = [each for each in free if not (each.has(headers.DESCRIPTIVE - {"column"}) or counts_rows(each))]
    values = Counter(value for each in free for value in {*map(fold, each.distinct)})
    found = [
        each
        for each in free
        if _holds_numbers(each)
        or each.has(headers.CRITERION)
        or each.is_named("label")
        or mostly(lambda cell: values[fold(cell)] > 1, each.cells)
    ]
    are_criteria = guess.having("reviewer") or len(found) == 1 or any({*e.words} <= headers.CRITERION for e in found)
    for each in found:
        tool, words = find_tool(guess, each, each.words)
        name = () if are_criteria else tuple(word for word in words if word not in headers.CRITERION | headers.FILLER)
        asked = tuple(word for word in words if word not in name)
        _take(guess, each, _Heading(as_written(each.header, name) if name else "", _wording(each, asked), tool))


def _take(guess: Guess, column: Evidence, heading: _Heading) -> None:
    guess.take(column, "each_reviewer" if heading.reviewer else "each_question")
    said = heading._asdict() | {"question": NEW, "wording": heading.wording or UNWORDED}
    guess.said[column.name] = {name: value for name, value in said.items() if value}


def _wording(column: Evidence, words: Words) -> str:
    """These words of a header as a question, unless they say no more than "rating"."""
    if headers.FILLER.issuperset(words):
        return ""
    if words == column.words:
        return column.column.wording or column.header
    own = [word for word in words if word not in headers.FILLER]
    return " ".join(own).capitalize()


def _split_rater(words: Words) -> tuple[Words, Words]:
    """The words that name a rater, such as "coder 2" or "rater Anna", and the others."""
    for place, (word, mark) in enumerate(pairwise(words)):
        is_name = len(word) > 3 and mark not in headers.FILLER | headers.CRITERION | headers.REMARK
        if word in _PERSON and (mark.isdigit() or is_name):
            return (word, mark), words[:place] + words[place + 2 :]
    return (), words


def _numbered(columns: Sequence[Evidence]) -> list[Evidence]:
    """The columns such as "Score 1" and "Score 2". "Q1" and "Q2" are questions."""
    marked = [each for each in columns if re.fullmatch(r"\d", each.side) and each.base]
    bases = Counter(each.base for each in marked)
    return [each for each in marked if bases[each.base] > 1 and {*each.base} <= headers.FILLER | headers.CRITERION]


def _may_be_rating(column: Evidence) -> bool:
    is_other = column.is_aside or column.has(_NO_RATING) or headers.names_a_model(column.header)
    is_short = _holds_numbers(column) or (len(column.distinct) <= 20 and not column.is_prose)
    return bool(column.cells) and is_short and not is_other


def _holds_numbers(column: Evidence) -> bool:
    return mostly(lambda cell: (number := rating_number(cell)) is not None and abs(number) <= 100, column.cells)
