"""Guesses the columns of a model's answers on documents, for a study that takes its questions from them."""

from evaluations.importers.mapping import headers
from evaluations.importers.mapping.guess.evidence import Evidence, count_different
from evaluations.importers.mapping.guess.names import find_files, find_key
from evaluations.importers.mapping.guess.state import Guess
from evaluations.importers.mapping.roles import NEW
from evaluations.importers.mapping.shapes import Shape, is_question, mostly
from evaluations.importers.mapping.values import usual_state

_SHORT = (Shape.TEXT, Shape.CODE, Shape.NUMBER)
_ASKING = {"question", "statement", "hypothesis", "criterion", "frage", "pregunta"}
_SUBJECTS = {"clause", "provision", "issue", "point", "topic", "check", "requirement", "field"}
_ANSWERING = {"answer", "label", "suggestion", "suggested", "prediction", "verdict", "result", "finding", "antwort"}
_QUOTING = {"quote", "quotes", "quotation", "evidence", "excerpt", "passage", "citation", "snippet", "extract", "zitat"}

_ON_AN_ANSWER = {"confidence", "text", "clause", "section"}
_TERMS = {"law", "jurisdiction", "term", "period", "notice", "cap", "liability", "renewal", "termination", "effective"}
_TERMS |= {"expiry", "expiration", "payment", "rent", "fee", "party", "parties"}


def find_suggestions(guess: Guess) -> bool:
    """Take the columns of a row for each answer, or of a column for each question. True if there are answers.

    Any text in such a sheet may be the model's, so one is shown only as the document that no file holds.
    """
    find_files(guess)
    if not guess.having("file"):
        find_key(guess)
    if not (guess.documents or guess.having("file")):
        texts = [each for each in guess.free(Shape.TEXT) if each.is_prose and not each.has(_QUOTING)]
        guess.take(guess.best([each for each in texts if each.follows(guess.having("case"))], "document"), "document")
        guess.unsure += [each.name for each in guess.having("document")]
    if not (documents := guess.having("file", "case", "document")):
        return False
    for each in guess.having("file") if guess.documents else ():
        # As a list of files, the sheet would leave out the documents on which the model said nothing.
        guess.roles[each.name] = "case"
    guess.take(guess.best(guess.free(*_SHORT), "reviewer"), "reviewer")
    guess.take(guess.best(guess.free(*_SHORT), "model"), "model")
    if question := _find_question(guess, documents):
        guess.take(question, "question")
        guess.take(_find_quotes(guess.free(Shape.TEXT, Shape.LIST, Shape.EMPTY)), "quote")
        guess.take(_find_label(guess), "label")
    else:
        _find_questions_in_headers(guess)
    return bool(guess.having("label", "each_question"))


def _find_question(guess: Guess, documents: list[Evidence]) -> Evidence | None:
    """The column that is named so, or else the one that tells a document's rows apart and comes again for the next."""
    free = guess.free(*_SHORT)
    named = [each for each in free if each.has(_ASKING) and len(each.words) < 3 and not _holds_states(each)]
    # Of a question's number and its wording, reviewers need the wording.
    if found := [*guess.ranked(free, "question"), *sorted(named, key=lambda each: not each.is_prose)]:
        return found[0]
    rows, keys = len(documents[0].column.samples), [*documents, *guess.having("model", "reviewer")]
    if count_different(keys) == rows:
        # With a row for each document, there is at most one question.
        return next((each for each in free if each.has(_SUBJECTS) and len(each.distinct) == 1), None)
    telling = [each for each in free if each.shape == Shape.TEXT and not (_holds_states(each) or each.has(_QUOTING))]
    telling = [each for each in telling if count_different([*keys, each]) == rows]
    return min(telling, key=lambda each: len(each.distinct), default=None)


def _find_label(guess: Guess) -> Evidence | None:
    free = [each for each in guess.free(*_SHORT, Shape.DATE) if not each.has(headers.EXPECTED | {"confidence"})]
    named = [*guess.ranked(free, "label"), *(each for each in free if each.has(_ANSWERING))]
    return next(iter([*filter(_holds_states, [*named, *free]), *named]), None)


def _find_quotes(columns: list[Evidence]) -> Evidence | None:
    named = [each for each in columns if each.has(_QUOTING)]
    named += [each for each in columns if each.words[-1:] in (("text",), ("clause",)) and " " in "".join(each.cells)]
    return next((each for each in named if not _holds_states(each)), None)


def _find_questions_in_headers(guess: Guess) -> None:
    """Take each column that asks something or holds yes and no, with the column of quotes that follows it."""
    free = guess.free()
    asking = [each for each in free if (is_question(each.header) or _holds_states(each)) and not each.column.parent]
    asking += [each for each in free if asking and each not in asking and _names_a_term(each)]
    for each in asking:
        guess.take(each, "each_question")
        guess.said[each.name] = {"question": NEW}
        following = [other for other in free[free.index(each) + 1 :][:1] if other not in asking]
        if quotes := _find_quotes(following):
            guess.said[each.name]["quote"] = quotes.name
    # A column of quotes is one question's, and not the whole row's.
    guess.given.add("quote")


def _names_a_term(column: Evidence) -> bool:
    """Whether its header is a point to look up in a document, such as "Governing law", and no word on an answer."""
    others = headers.DESCRIPTIVE - {"date"} | headers.REMARK | headers.EXPECTED | headers.DERIVED | headers.SCORER
    is_other = column.has(others | _QUOTING | _ANSWERING | _ON_AN_ANSWER) or column.is_remark or column.column.parent
    return len(column.words) > 1 and column.has(_TERMS) and bool(column.cells) and not is_other


def _holds_states(column: Evidence) -> bool:
    return mostly(usual_state, column.cells)
