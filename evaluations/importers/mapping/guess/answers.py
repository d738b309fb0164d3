"""Guesses which columns hold labels or predictions, and what their headers say of them."""

import re
from collections.abc import Iterator, Sequence

from evaluations.importers.mapping import headers
from evaluations.importers.mapping.guess.evidence import ANSWERED, Evidence
from evaluations.importers.mapping.guess.state import CONTENT, OUTPUTS, Guess
from evaluations.importers.mapping.headers import Words, without, words_of
from evaluations.importers.mapping.roles import ANSWER_ROLES, NEW
from evaluations.importers.mapping.shapes import Shape
from evaluations.schemes.questions import Scheme, fold

SUCCESS_QUESTION = "Is this output correct?"
_ANSWERS = (Shape.NUMBER, Shape.TEXT, Shape.CODE, Shape.LIST)
_PARTS = re.compile(r"[\[\]()\"“”]|\s[-–—]\s|:\s")
_NOT_ANSWERS = frozenset(["comment", "comments", "why", "note", "notes", "click", "submit", "time"])
_WINNER = frozenset(
    [
        "winner",
        "preference",
        "preferred",
        "better",
        "best",
        "vote",
        "choice",
        "won",
        "gewinner",
        "gagnant",
        "ganador",
        "meilleur",
        "meilleure",
    ]
)


def guess_answers(guess: Guess) -> None:
    for each in guess.having(*ANSWER_ROLES):
        role = guess.roles[each.name]
        named = _find_question(guess, each, each.words)[0]
        fitting = _fitting(guess, each, loosely=True, least=0.3) if role != "each_question" else []
        _assign(
            guess,
            each,
            role,
            [named]
            if named
            else []
            if guess.having("question")
            else fitting or guess.holdings.questions[: 2 * (role != "each_question")],
        )
    # A survey numbers its responses, and such a number is no case's.
    keys = [each for each in guess.having("case") if guess.knows_cases or each.letters != "id" or "case" in guess.given]
    if not (keys or guess.having(*CONTENT)) and _find_cases_in_headers(guess):
        guess.roles = {name: role for name, role in guess.roles.items() if role != "case"}
        guess.take(None if guess.having("reviewer") else guess.best(guess.free(), "respondent"), "reviewer")
        return
    free = [
        each for each in guess.free(*_ANSWERS) if each.cells and not each.is_aside and not each.has(headers.DERIVED)
    ]
    free = [each for each in free if not each.has(headers.EXPECTED - {"correct"})]
    if guess.having("question"):
        guess.take(guess.best(guess.free(), "label") or next(filter(guess.fits_a_class, free), None), "label")
    else:
        for each in free:
            _read_header(guess, each)
        _find_reviewers(guess, [each for each in free if each.name not in guess.roles])
        # Beside several people's own columns, a plain "label" is what was made of their answers.
        if len(guess.having("each_reviewer")) < 2:
            _find_plain_label(guess, [each for each in free if each.name not in guess.roles])
        _find_unknown_questions(guess, [each for each in free if each.name not in guess.roles])
    _settle_authors(guess)


def _fitting(guess: Guess, column: Evidence, loosely: bool, least: float = 1, tool: str = "") -> list[Scheme]:
    """The questions that a column's cells answer best, among those that its row, or one `tool` in it, can be about."""
    sides = len(guess.having("tool") or guess.having("output", "each_tool"))
    names = {fold(cell) for each in guess.having("tool") for cell in each.distinct}
    names |= {fold(each.header) for each in guess.having("each_tool")}
    able = [each for each in guess.holdings.questions if not each.paired or (sides > 1 and not tool)]
    if sides > 1 and not column.side and any(each.paired and column.fit(each, names) >= least for each in able):
        able = [each for each in able if each.paired or (each.about == "case" and not column.has(_WINNER))]
    fits = [(column.fit(each, names, loosely), each) for each in able]
    best = max((fit for fit, _ in fits), default=0)
    return [each for fit, each in fits if fit == best >= least]


def _assign(guess: Guess, column: Evidence, role: str, questions: Sequence[Scheme], **said: str) -> None:
    guess.take(column, role)
    guess.said[column.name] = {name: value for name, value in said.items() if value}
    if len(questions) == 1:
        guess.said[column.name]["question"] = questions[0].key


def _find_question(guess: Guess, column: Evidence, words: Words) -> tuple[Scheme | None, Words]:
    """The question that some of these words name, and the words that are left."""
    names = [(part, each) for each in guess.holdings.questions for part in (words_of(each.prompt), words_of(each.key))]
    for part, scheme in sorted(names, key=lambda pair: -len(pair[0])):
        if (left := without(words, part)) is not None:
            return scheme, left
    return guess.holdings.question(column.column.wording), words


def find_tool(guess: Guess, column: Evidence, words: Words) -> tuple[str, Words]:
    """The output that some of these words name, by its column or its tool, and the words that are left."""
    sides = guess.having("output", "each_tool") or guess.having("tool")
    named = [(each.words, each.name) for each in guess.having("each_tool")]
    named += [(tuple(word for word in own if word not in headers.OUTPUT), name) for own, name in named]
    named += [((each.side,), each.name) for each in sides if each.side and len(sides) > 1]
    named += [] if sides else [(words_of(name), name) for name in guess.holdings.tools]
    for part, name in sorted(named, key=lambda pair: -len(pair[0])) if len(sides) != 1 else ():
        # The 1 of "rater 1" is no side.
        is_person = len(words) > 1 and words[-1:] == part and words[-2] in headers.PERSON and part[0].isdigit()
        if not is_person and (left := without(words, part)) is not None:
            return name, left
    return "", words


def _read_header(guess: Guess, column: Evidence) -> None:
    """Take a column whose header names a question, an output, a scorer or a reviewer."""
    scheme, words = _find_question(guess, column, column.words)
    if scheme and scheme.paired and len(guess.having("tool") or guess.having(*OUTPUTS)) < 2:
        return
    tool, words = find_tool(guess, column, words)
    left = tuple(word for word in words if word not in headers.FILLER)
    is_scorer = column.has(headers.SCORER - {"model"}) or headers.names_a_model(" ".join(left))
    is_person = bool(left) and left[0] in headers.PERSON and (len(left) > 1 or len(left[0]) > 3) and len(left) < 4
    if not scheme and left and set(left) <= headers.SUCCESS:
        is_scorer = True
    if (
        scheme
        and not (scheme.free_text and not left)
        and not column.fit(scheme, loosely=True)
        and (left or column.is_prose)
    ):
        return
    questions = [scheme] if scheme else _fitting(guess, column, loosely=is_scorer or is_person, least=0.6, tool=tool)
    if is_scorer:
        _take_scorer(guess, column, questions, left, tool)
    elif questions and (is_person or (scheme and left and not column.is_prose and not set(left) & _NO_NAME)):
        if not guess.having("reviewer") and not set(left) & (headers.REMARK - headers.PERSON):
            name = " ".join(left) if scheme or tool else ""
            _assign(
                guess, column, "each_reviewer", questions, reviewer=as_written(column.header, left) or name, tool=tool
            )
    elif not left and (scheme or (tool and questions and column.words != words_of(tool))):
        _assign(guess, column, "each_question", questions, tool=tool)


_NO_NAME = headers.DESCRIPTIVE | headers.REMARK | {"confidence", "z", "zscore", "norm", "raw", "quote", "evidence"}


def as_written(header: str, words: Words) -> str:
    """These words as the header spells them, where they stand together in it."""
    found = re.search(r"(?<![^\W_])" + r"[\W_]*".join(map(re.escape, words)) + r"(?![^\W_])", header, re.IGNORECASE)
    return found[0] if found else ""


def _take_scorer(guess: Guess, column: Evidence, questions: Sequence[Scheme], left: Words, tool: str) -> None:
    """Take a scorer's column, unless its header says that it measures something else."""
    own = {word for word in left if not word.isdigit() and len(word) > 1 and not headers.names_a_model(word)}
    if not own <= headers.SCORER | headers.SUCCESS | _WINNER | {"mini", "turbo", "pro", "flash", "pair"}:
        return
    is_binary = {cell.casefold() for cell in column.distinct} <= {"0", "1", "true", "false"}
    if is_binary and column.has(headers.SUCCESS):
        questions = [each for each in questions if each.passing_labels]
    questions = [each for each in questions if each.primary] or questions
    if questions:
        _assign(
            guess, column, "each_model", questions, tool=tool, model=as_written(column.header, left) if tool else ""
        )
    elif is_binary and column.has(headers.SUCCESS) and not guess.holdings.questions:
        _assign(guess, column, "each_model", (), question=NEW, wording=SUCCESS_QUESTION)


def _find_plain_label(guess: Guess, free: Sequence[Evidence]) -> None:
    """Take a column with a header such as "Rating" or "Winner"."""
    is_needed = guess.having("reviewer") or not guess.having("document", "file", "prompt", "output", "each_tool")
    sides = len(guess.having("tool") or guess.having("output", "each_tool"))
    ending = [each for each in free if len(each.words) < 4 and (each.has(_WINNER) or each.has({"rating", "verdict"}))]
    for each in dict.fromkeys([*guess.ranked(free, "label"), *ending]):
        is_vague = each.letters in ("score", "answer", "response", "value", "state", "prediction")
        questions = _fitting(
            guess, each, loosely=bool(is_needed), least=0.3, tool=find_tool(guess, each, each.words)[0]
        )
        is_winner = sides > 1 and each.has(_WINNER) and not each.is_prose
        if is_winner:
            questions = [question for question in guess.holdings.questions if question.paired]
        if (
            each.is_prose
            or each.has(headers.SCORER - {"prediction"} | {"tie"})
            or (is_vague and not is_needed and not guess.fits_a_class(each))
        ):
            continue
        if questions or is_winner or (is_needed and not is_vague and not guess.having(*ANSWER_ROLES)):
            _assign(guess, each, "label", questions)
            return


def _find_reviewers(guess: Guess, free: Sequence[Evidence]) -> None:
    """Take the columns of answers whose headers may be people's names."""
    if guess.having("reviewer", "label", "each_question"):
        return
    known = headers.DESCRIPTIVE - {"column"} | headers.CRITERION | headers.REMARK | headers.SCORER | headers.OUTPUT
    named = [
        each
        for each in free
        if not (each.has(known) or each.outer or each.is_named("label", "case")) and 0 < len(each.words) < 4
    ]
    found = [
        (each, questions)
        for each in named
        if not counts_rows(each) and (questions := _fitting(guess, each, False, 0.6))
    ]
    if len(found) < 2 and guess.best(free, "label"):
        return
    has_content = guess.having("document", "file", "prompt", "output", "each_tool")
    for each, questions in found:
        # Many things are numbers or yes and no. One such column beside a text says little.
        is_telling = each.shape != Shape.NUMBER and not {*map(fold, each.distinct)} <= {
            "yes",
            "no",
            "y",
            "n",
            "true",
            "false",
        }
        is_exact = any(each.fit(question) == 1 for question in questions)
        if is_telling or (is_exact and (len(found) > 1 or not has_content or guess.having("each_reviewer"))):
            _assign(guess, each, "each_reviewer", questions)


def _find_unknown_questions(guess: Guess, free: Sequence[Evidence]) -> None:
    """Where rows are a reviewer's and no answer was recognised, take what looks like answers, to be asked about."""
    if not guess.having("reviewer") or guess.having(*ANSWER_ROLES):
        return
    short = [each for each in free if not each.is_prose and len(each.distinct) <= 101 and not counts_rows(each)]
    said = [
        each
        for each in short
        if each.prefix == ANSWERED or each.has(headers.CRITERION) or each.rank("label") is not None
    ]
    said = [each for each in said if not each.has({"comment", "comments", "feedback", "note", "notes", "time"})]
    others = [
        each for each in short if not each.has(headers.DESCRIPTIVE | headers.REMARK) and _fitting(guess, each, True)
    ]
    # What differs between two reviewers of one thing is an answer, whatever its header.
    things = [*(guess.having("case") or guess.having(*CONTENT)), *guess.having("tool")]
    plain = [each for each in short if each.shape != Shape.CODE and not each.has(headers.DESCRIPTIVE | headers.REMARK)]
    differing = [each for each in plain if not each.follows(things) and len(each.distinct) <= 20]
    for each in (found := said or others or differing):
        questions = _fitting(guess, each, loosely=True) if len(found) == 1 and not each.has(headers.CRITERION) else []
        role = "label" if len(found) == 1 and each.is_named("label") else "each_question"
        _assign(guess, each, role, questions, tool=find_tool(guess, each, each.words)[0])


def _settle_authors(guess: Guess) -> None:
    """Tell the name of the model that predicted from the name of the tool that is judged."""
    if not guess.having("label") or guess.having("reviewer"):
        # With no answers and a row for each thing, a reviewer's name only says who is to look at it.
        is_idle = not (guess.having(*ANSWER_ROLES) or guess.repeats_items() or "reviewer" in guess.given)
        for each in guess.having("reviewer") if is_idle and guess.having("document", "file", "prompt") else ():
            del guess.roles[each.name]
        return
    tools = guess.having("tool")
    is_judged = guess.having("output") or any(guess.holdings.tools & {*each.distinct} for each in tools)
    free = [*guess.free(Shape.TEXT, Shape.CODE), *([] if is_judged or len(tools) > 1 else tools)]
    if (model := guess.best(free, "model")) and not (
        is_judged and model.letters in ("model", "modelname") and not guess.having("question")
    ):
        guess.take(model, "model")


def _find_cases_in_headers(guess: Guess) -> bool:
    """Take the columns of a survey, in which each row is a rater and each column a case. True if there are any."""
    free = [each for each in guess.free(*_ANSWERS, Shape.EMPTY) if not each.is_aside or each.prefix]
    for each in free:
        case, words = _case_in(guess, each)
        scheme, words = _find_question(guess, each, words)
        questions = [scheme] if scheme else _fitting(guess, each, loosely=True, least=0.5)
        if case and each.cells and not (each.is_prose and not questions) and (scheme or not set(words) & _NOT_ANSWERS):
            _assign(
                guess,
                each,
                "each_case",
                questions,
                case="" if case == each.column.own_header else case,
                tool=find_tool(guess, each, words)[0],
            )
    is_dated = any(each.column.wording or each.shape == Shape.DATE for each in guess.columns)
    if is_dated and (guess.holdings.keys or guess.holdings.coming) and not guess.having("each_case"):
        # No header names a case, so each is asked about.
        for each in (each for each in free if each.cells and not each.has(_NOT_ANSWERS)):
            scheme = _find_question(guess, each, words_of(f"{each.header} {each.column.wording}"))[0]
            is_other = (
                each.has(headers.DESCRIPTIVE - {"column"}) or each.has(("lastpage",)) or each.is_named("reviewer")
            )
            if questions := [scheme] if scheme else [] if is_other else _fitting(guess, each, loosely=False):
                _assign(guess, each, "each_case", questions)
    return bool(guess.having("each_case"))


def _case_in(guess: Guess, column: Evidence) -> tuple[str | None, Words]:
    """The case that a header or its wording names or quotes, and their other words."""
    holdings = guess.holdings
    if not (holdings.keys or holdings.coming):
        return None, ()
    texts = [column.header, column.column.wording]
    words = words_of(" ".join(texts))
    for part in (part for text in texts if text for part in _parts(text)):
        if case := holdings.case_named(part) or (len(part) > 15 and holdings.case_with_texts([part])):
            return case, without(words, words_of(part)) or ()
    return None, ()


def _parts(header: str) -> Iterator[str]:
    """What may be a case's name in a header. A number counts only if it stands apart."""
    yield header
    yield from filter(None, map(str.strip, _PARTS.split(header)))
    for word in header.split():
        pieces = word.strip(".,:;?!()[]").split("_")[:8]
        runs = ("_".join(pieces[start:end]) for end in range(len(pieces), 0, -1) for start in range(end))
        yield from (run for run in runs if len(run) > 1 and not run.isdigit())


def counts_rows(column: Evidence) -> bool:
    """Whether a column only numbers the rows. A few rows of 1, 2, 3 could as well be ratings."""
    runs = column.cells == [str(number) for number in range(1, len(column.cells) + 1)]
    return runs and (len(column.cells) > 5 or not column.header[:1].isalpha() or column.name == "column_1")
