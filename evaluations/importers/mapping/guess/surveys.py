"""Guesses the columns of a survey's responses: a row for each rater, and in each header a question and its case."""

import re

from evaluations.importers.mapping.guess.evidence import Evidence
from evaluations.importers.mapping.guess.state import Guess
from evaluations.importers.mapping.headers import CRITERION, words_of
from evaluations.importers.mapping.roles import NEW
from evaluations.importers.mapping.shapes import Shape, is_question, is_sentence
from evaluations.importers.mapping.start import UNWORDED

_GRID = re.compile(r"([^\[]*)\[(.+)\]", re.DOTALL)
_AFTER_A_QUESTION = re.compile(r"(.+?[?:])\s+(?:- )?(.+)", re.DOTALL)


def find_survey(guess: Guess) -> bool:
    """Take the columns whose headers quote a text or name a case. True if the sheet is such a survey."""
    free = guess.free()
    rater = guess.best(free, "reviewer") or guess.best(free, "respondent")
    has_texts = any(each.is_named("document", "prompt", "file") for each in free)
    if has_texts or guess.roles or not (rater or any(each.shape == Shape.DATE for each in free)):
        return False
    rated = [each for each in free if each.cells and not each.is_prose and len(each.distinct) <= 101]
    parts = {each: _split_header(guess, each) for each in rated}
    cases = {each: case for each, (_, case) in parts.items() if _is_case(guess, case)}
    if len(set(cases.values())) < 2:
        return False
    # A short text is a case too, under the same question as the others.
    wordings = {parts[each][0] for each in cases}
    for each, (wording, case) in parts.items():
        if each in cases or (wording and wording in wordings):
            guess.take(each, "each_case")
            guess.said[each.name] = {"case": case, "question": NEW, "wording": wording or UNWORDED}
    guess.take(rater, "reviewer")
    return True


def _split_header(guess: Guess, column: Evidence) -> tuple[str, str]:
    """A header's question, if it has one, and what may be its case."""
    header = (column.column.wording or column.header).strip()
    if found := _GRID.fullmatch(header):
        title, row = found[1].strip(), found[2].strip()
        # A grid's rows are cases under one question, or criteria under one text.
        asks = is_question(row) or not CRITERION.isdisjoint(words_of(row))
        return (row, title) if asks and _is_case(guess, title) and not _is_case(guess, row) else (title, row)
    found = _AFTER_A_QUESTION.fullmatch(header)
    # Only words that come again are a question, and not the start of the text.
    if found and sum((each.column.wording or each.header).startswith(found[1]) for each in guess.columns) > 1:
        return found[1].removesuffix(":"), found[2]
    return "", header


def _is_case(guess: Guess, text: str) -> bool:
    if guess.documents or guess.holdings.coming:
        holdings = guess.holdings
        return bool(guess.documents.find(text) or holdings.case_named(text) or holdings.case_with_texts([text]))
    return is_sentence(text) and not is_question(text)
