"""Guesses which columns name a row's document, case, reviewer, question and tools."""

from collections import defaultdict
from collections.abc import Sequence

from evaluations.importers.mapping import headers
from evaluations.importers.mapping.guess.evidence import Evidence
from evaluations.importers.mapping.guess.state import CONTENT, Guess
from evaluations.importers.mapping.shapes import Shape, mostly

_SHORT = (Shape.TEXT, Shape.CODE, Shape.NUMBER)
_VERSIONS = ("version", "build", "release", "agent", "commit", "branch")
_VAGUE_FILES = ("path", "pdf", "attachment")


def find_names(guess: Guess) -> None:
    find_files(guess)
    find_key(guess)
    people = [each for each in _names(guess) if each.letters != "judge" or each.shape != Shape.NUMBER]
    guess.take(guess.best(people, "reviewer"), "reviewer")
    _find_question(guess)
    _find_tools(guess)


def find_files(guess: Guess) -> None:
    """Find the column of documents' names."""
    free = guess.free(Shape.FILE, Shape.PICTURE, *_SHORT)
    files = [each for each in free if each.name == "file" or _names_files(guess, each)]
    # Beside a text, a file that did not come along only says where the text came from.
    if not files and not any(each.is_named("document") and each.is_prose for each in free):
        # Names without a suffix need their header to tell, and a sheet that has nothing else to show.
        is_bare = not any(each.is_named("prompt") and each.is_prose for each in free)
        named = [each for each in guess.ranked(_names(guess), "file") if is_bare and each.letters not in _VAGUE_FILES]
        files = [each for each in guess.free(Shape.FILE) or named if not each.is_aside]
    guess.take(guess.best(files, "file") or next(iter(files), None), "file")


def _names_files(guess: Guess, column: Evidence) -> bool:
    is_named = column.shape == Shape.FILE or column.is_named("file", "document")
    if is_named:
        return mostly(lambda cell: guess.documents.find(cell) or guess.holdings.case_of_file(cell), column.distinct)
    # An id that is the same as its document's name is found as an id.
    is_other = column.shape in (Shape.NUMBER, Shape.PICTURE) or column.is_named("case", "reviewer", "tool")
    return not is_other and mostly(guess.documents.find, column.distinct)


def _names(guess: Guess) -> list[Evidence]:
    return [each for each in guess.free(*_SHORT, Shape.LIST) if not (each.is_prose or guess.fits_a_class(each))]


def find_key(guess: Guess) -> None:
    free = [each for each in guess.free(*_SHORT, Shape.FILE, Shape.DATE, Shape.EMPTY) if not each.is_aside]
    named = [each for each in guess.ranked(free, "case") if each.name == "case" or not each.is_prose]
    named = [each for each in named if not (each.letters == "no" and guess.fits_a_class(each))]
    # A rating may equal a case's number, so a number needs its header too.
    others = [each for each in free if each.letters.endswith("id") or each.shape != Shape.NUMBER]
    others = [each for each in others if not each.is_named("reviewer", "respondent", "family", "label")]
    own = [each for each in named if each.name == "case"]
    matching = [each for each in own or [*named, *others] if mostly(guess.holdings.case_named, each.distinct)]
    # In a nested file, the id of the entry that has the question is the case's.
    with_prompts = {each.column.parent for each in guess.columns if each.is_named("prompt")}
    named.sort(key=lambda each: each.column.parent not in with_prompts)
    guess.take(next(iter(own + matching + named), None), "case")
    guess.knows_cases = any(mostly(guess.holdings.case_named, each.distinct) for each in guess.having("case"))


def _find_question(guess: Guess) -> None:
    """Take "Question" for the name of one of the study's, and not for a prompt, if its cells or the rest say so."""
    if not (column := guess.best(guess.free(*_SHORT), "question")):
        return
    names_case = guess.having("file") or guess.knows_cases
    is_short = not column.is_prose and (names_case or not mostly(lambda cell: " " in cell, column.cells))
    has_label = any(each.letters != "answer" or names_case for each in guess.ranked(guess.free(), "label"))
    if any(map(guess.holdings.question, column.distinct)) or (
        has_label and (is_short or (guess.having("file") and column.repeats()))
    ):
        guess.take(column, "question")


def _find_tools(guess: Guess) -> None:
    named = [each for each in _names(guess) if not each.is_aside]
    by_base: dict[headers.Words, list[Evidence]] = defaultdict(list)
    for each in named:
        if each.side and each.rank("tool", by_base=True) is not None:
            by_base[each.base].append(each)
    pairs = [group for group in by_base.values() if len(group) > 1 and _are_names(guess, group)]
    unnamed = [
        each for each in named if not (each.is_remark or each.is_named("label", "model") or each.shape == Shape.NUMBER)
    ]
    known = [each for each in unnamed if each.distinct and guess.holdings.tools.issuperset(each.distinct)]
    like_models = [each for each in unnamed if each.lists_models]
    # In a study of documents, a "provider" or a "method" is more likely to describe one.
    has_outputs = guess.asks_of_outputs or guess.table == "outputs" or any(c.has(headers.OUTPUT) for c in guess.free())
    versions = [each for each in named if guess.holdings.start == "versions" and _names_versions(each)]
    found = versions[:1] or guess.ranked(named, "tool")[:1] or known[:2] or like_models[: len(like_models) == 1]
    for each in pairs[0] if pairs else found:
        guess.take(each if has_outputs or each.name == "tool" else None, "tool")


def _names_versions(column: Evidence) -> bool:
    return column.has(_VERSIONS) and len(column.distinct) > 1 and column.repeats()


def _are_names(guess: Guess, group: Sequence[Evidence]) -> bool:
    """Whether columns such as "Model A" and "Model B" hold names. They could as well hold the outputs."""
    others = {
        each.side for each in guess.free(Shape.TEXT, Shape.CONVERSATION) if each not in group and not each.is_remark
    }
    is_known = all(guess.holdings.tools.issuperset(each.distinct) or each.lists_models for each in group)
    return is_known or all(each.side in others for each in group) or all(each.repeats() for each in group)


def settle_key(guess: Guess) -> None:
    """Tell a case's id from a row's or a document's, and find one under an unusual header."""
    content, keys = guess.having(*CONTENT), guess.having("case")
    if (
        guess.having("each_case")
        or "case" in guess.given
        or guess.knows_cases
        or any(each.name == "case" for each in keys)
    ):
        return
    is_long = bool(guess.having("tool", "reviewer", "question") or guess.best(guess.free(), "run"))

    def is_one_to_one(key: Evidence) -> bool:
        return key.follows(content) and all(each.follows([key]) for each in content)

    ids = [each for each in guess.free(Shape.NUMBER, Shape.CODE) if _may_be_id(guess, each)]
    fitting = [each for each in ids if (is_one_to_one(each) if content else is_long)]
    for key in keys if content else ():
        names_rows = is_long and len(key.distinct) == len(key.cells) and not is_one_to_one(key)
        names_families = key.letters not in ("id", "caseid", "key") and not all(each.follows(keys) for each in content)
        if names_rows or names_families or (key.letters in ("docid", "documentid") and fitting):
            del guess.roles[key.name]
            guess.take(key if names_families and not guess.best(guess.free(), "family") else None, "family")
    if not guess.having("case"):
        guess.take(guess.best(fitting, "case") or next(iter(fitting), None), "case")


def _may_be_id(guess: Guess, column: Evidence) -> bool:
    if column.name == "column_1":
        # Under a header that leaves it unnamed, a number only counts the rows.
        return column.shape == Shape.CODE or all(each.name.startswith("column_") for each in guess.columns)
    is_other = column.is_aside or column.is_named("reviewer", "respondent", "family", "run", "tool")
    return (column.letters.endswith("id") or column.is_named("case")) and not is_other
