"""Guesses which columns reviewers are to see: a case's prompt and document, and the outputs."""

from collections import defaultdict
from collections.abc import Sequence

from evaluations.formats.tables.nested import parents_of
from evaluations.importers.mapping import headers
from evaluations.importers.mapping.guess.evidence import Evidence, count_different
from evaluations.importers.mapping.guess.state import CONTENT, OUTPUTS, Guess
from evaluations.importers.mapping.roles import ANSWER_ROLES
from evaluations.importers.mapping.shapes import Shape, is_question, mostly

# More columns of text than this, of which no header says anything, are not taken for tools.
MOST_UNNAMED = 30
# Beside a tool's name, these hold its output even if that is a number or a word.
_SURE_OUTPUTS = ("output", "response", "completion", "generation", "modeloutput", "modelanswer", "reply")
# Beside other outputs, these are what was expected.
_DOUBTFUL_OUTPUTS = ("answer", "modelanswer", "summary", "translation")
_PLAIN_ANSWERS = _DOUBTFUL_OUTPUTS[:2]
_SURE_PROMPTS = ("prompt", "instruction", "question", "query")
_SURE_DOCUMENTS = ("text", "document", "body", "content", "documenttext")
_PICTURES = ("image", "images", "picture", "pictures", "photo", "screenshot")
# Within a record, these hold what the record's own header says.
_BODIES = ("text", "content", "sentence", "value")


def find_input(guess: Guess) -> None:
    """Find a case's prompt and document by their headers."""
    free = sorted((each for each in guess.free() if _may_be_input(guess, each)), key=lambda each: len(each.outer))
    texts = [each for each in free if each.name in ("text", "prompt") or not _is_a_category(guess, each)]
    named = [each for each in guess.ranked(free, "prompt") if each in texts or each.letters in _SURE_PROMPTS]
    ending = [each for each in texts if _ends_as_a_prompt(each)]
    talks = [each for each in free if each.column.awaits_reply]
    if guess.having("tool") and not any(each.has(headers.OUTPUT) for each in guess.free() if each not in talks):
        talks = []
    guess.take(next(iter([*named, *ending, *talks]), None), "prompt")
    _find_document(guess, [each for each in texts if each.name not in guess.roles and each.shape != Shape.CONVERSATION])


def _may_be_input(guess: Guess, column: Evidence) -> bool:
    is_text = column.shape in (Shape.TEXT, Shape.CONVERSATION) and not (column.is_remark or column.is_aside)
    if not (is_text or (column.name in ("prompt", "text") and column.shape != Shape.RECORD)):
        return False
    keys, tools = guess.having("case"), guess.having("tool")
    # What differs between the tools of one case is no input, but a tool's own prompt.
    varies = 2 * (count_different([*keys, column]) or 0) >= 3 * (count_different(keys) or 1)
    is_a_tools = keys and tools and varies and (guess.knows_cases or column.follows(keys + tools))
    return not is_a_tools and not guess.fits_a_class(column)


def _is_a_category(guess: Guess, column: Evidence) -> bool:
    """Whether short values repeat more often than an input does, which comes once for each tool and reviewer."""
    if keys := guess.having("case"):
        return column.repeats(keys)
    rows = count_different([column, *guess.having("tool", "reviewer", "question")]) or len(column.cells)
    return column.repeats() and 2 * rows <= len(column.cells) + 1


def _ends_as_a_prompt(column: Evidence) -> bool:
    """Whether its header is one such as "Customer question" or "prompt.text"."""
    last = column.outer[-1:] if column.letters in _BODIES else column.words[-2:]
    is_other = column.side or column.has({"system", "template", "id", "type"} | headers.OUTPUT)
    return column.is_prose and not is_other and not headers.PROMPT.isdisjoint(last)


def _find_document(guess: Guess, texts: Sequence[Evidence]) -> None:
    tools, keys = guess.having("tool"), guess.having("case")
    texts = [each for each in texts if {*headers.OUTPUT, "answers"}.isdisjoint(each.outer)]
    if tools and not any(each.has(headers.OUTPUT) and not each.is_remark for each in guess.free()):
        # Beside a tool's name and no other output, "text" is the output.
        texts = [each for each in texts if each.letters not in _BODIES]
    found = [each for each in guess.ranked(texts, "document") if each.is_prose or each.letters in _SURE_DOCUMENTS]
    # A context that differs by tool is what that tool retrieved.
    is_retrieved = guess.table == "outputs" or (tools and guess.having("prompt"))
    found = [each for each in found if each.letters != "context" or not is_retrieved]
    found += [each for each in texts if each.letters == "input" or (each.is_prose and each.has(headers.SOURCE))]
    has_files = guess.having("file") or (keys and mostly(guess.documents.find, keys[0].distinct))
    if found and (not has_files or found[0].name == "text"):
        guess.take(found[0], "document")


def find_outputs(guess: Guess) -> None:
    """Find the outputs whose headers say that they are, or name their tools."""
    tools = guess.having("tool")
    if not (tools or guess.asks_of_outputs or guess.table == "outputs"):
        return
    found: list[Evidence] = []
    for each in guess.free():
        if not any(each.name.startswith(f"{other.name}.") for other in found) and _is_output(guess, each):
            found.append(each)
    if tools:
        found = _beside_tools(found, tools)
    elif len(found) > 1:
        # Beside a "response", a column that is named after a model may hold that model's opinion of it.
        has_plain = any(each.letters in _SURE_OUTPUTS for each in found)
        found = [each for each in found if each.has(headers.OUTPUT) or not (has_plain and each.reads_as_judging)]
        found = [each for each in found if each.letters not in _DOUBTFUL_OUTPUTS] or found
        found = [each for each in found if not _stands_apart(guess, each, found)] or found
    if not tools and len(found) == 1:
        guess.take(_find_unnamed_tool(guess, found[0]), "tool")
    if not (tools := guess.having("tool")):
        others = [each for each in guess.free(Shape.TEXT) if each.is_prose and not each.reads_as_judging]
        # Beside several texts that may be tools', "the answer" is the right one.
        if sum(_says_nothing(guess, each) for each in others if each not in found) > 1:
            guess.roles |= {each.name: "" for each in found if each.letters in _PLAIN_ANSWERS}
            found = [each for each in found if each.name not in guess.roles]
        guess.unsure += [
            each.name for each in found if each.letters in _PLAIN_ANSWERS or _stands_apart(guess, each, found)
        ]
    for each in found:
        guess.take(each, "output" if tools else "each_tool")


def _stands_apart(guess: Guess, column: Evidence, outputs: Sequence[Evidence]) -> bool:
    """Whether a header with an unknown word is unlike the outputs', as "QA summary" is beside "Alder reply"."""
    own = headers.OUTPUT.intersection(column.words)
    alike = [each for each in outputs if each is not column and each.has(own)]
    # Beside the output itself, one with a further word is as likely what that should have been.
    return _is_qualified(guess, column) and (not alike or any(each.letters in own for each in alike))


def _is_qualified(guess: Guess, column: Evidence) -> bool:
    """Whether a header has a word for an output, and another that is not known to name a tool."""
    known = (
        headers.OUTPUT | headers.BY_A_TOOL | {word for tool in guess.holdings.tools for word in headers.words_of(tool)}
    )
    is_unknown = any(word not in known for word in column.base) and not headers.names_a_tool(column.header)
    return column.shape == Shape.TEXT and column.has(headers.OUTPUT) and is_unknown


def _find_unnamed_tool(guess: Guess, output: Evidence) -> Evidence | None:
    """Where a case has several outputs in one column, the column of names that tells them apart."""
    cases = guess.having(*CONTENT)
    if output.follows(cases) or guess.best(guess.free(), "run"):
        return None
    names = [each for each in guess.free(Shape.TEXT, Shape.CODE) if each.repeats() and _says_nothing(guess, each)]
    found = [each for each in names if each.column.scope == output.column.scope and output.follows([*cases, each])]
    return found[0] if len(found) == 1 else None


def _is_output(guess: Guess, column: Evidence) -> bool:
    tools, cases = guess.having("tool"), guess.having("case") or guess.having(*CONTENT)
    if column.is_aside or guess.fits_a_class(column):
        return False
    if tools and column.letters in _SURE_OUTPUTS and not column.is_remark and column.shape != Shape.EMPTY:
        return not _is_wrapper(guess, column)
    # A "target" is what was expected, unless each tool has its own.
    is_own_target = bool(tools) and column.letters == "target" and not column.follows(cases or tools)
    if not column.can_be_shown(cases + tools) or (column.is_remark and not is_own_target) or _is_wrapper(guess, column):
        return False
    if column.shape == Shape.CONVERSATION:
        return True
    if column.has(headers.DESCRIPTIVE - {"system", "version", "turn"} | headers.PROMPT):
        return False
    # A form's question or instruction may have the word "answer" in it.
    is_asking = is_question(column.header) or len(column.header.split()) > 5
    if is_asking or (column.has(headers.BY_A_PERSON) and column.has(headers.OUTPUT) and not tools):
        return False
    in_outputs = not headers.OUTPUT.isdisjoint(column.outer[-2:]) and (
        column.letters in _BODIES or not column.column.scope
    )
    names_tool = headers.names_a_tool(column.header) or column.words in map(headers.words_of, guess.holdings.tools)
    is_a_side = not column.base and not column.side.isdigit() and sum(not each.base for each in guess.columns) > 1
    beside_tool = bool(tools) and ("".join(column.base) in _BODIES or is_own_target)
    return column.has(headers.OUTPUT) or in_outputs or names_tool or (is_a_side and bool(column.side)) or beside_tool


def _is_wrapper(guess: Guess, column: Evidence) -> bool:
    """Whether a record holds an output, or one for each tool. Any other is an output itself, as an extraction is."""
    if column.shape != Shape.RECORD:
        return False
    inside = [each for each in guess.columns if each.column.parent == column.name]
    is_plural = column.letters.endswith("s") and column.letters[:-1] in headers.OUTPUT
    holds_text = any(each.letters in _BODIES[:3] or each.has(headers.OUTPUT) for each in inside)
    return is_plural or holds_text or column.name in parents_of(guess.roles)


def _beside_tools(found: Sequence[Evidence], tools: Sequence[Evidence]) -> list[Evidence]:
    """One output for each column of tools' names, or none."""
    if len(tools) == 1:
        near = [each for each in found if each.column.scope.startswith(tools[0].column.scope)]
        return sorted(near, key=lambda each: (each.letters not in _SURE_OUTPUTS, each.letters == "answer"))[:1]
    by_base: dict[headers.Words, list[Evidence]] = defaultdict(list)
    for each in found:
        by_base[each.base].append(each)
    return next((group for group in by_base.values() if len(group) == len(tools)), [])


def find_pictures(guess: Guess) -> None:
    """Find the columns of pictures. They are the outputs where a row has no other, and else the case's."""
    found = [each for each in guess.free(Shape.PICTURE) if _has_pictures(guess, each)]
    tools, made = guess.having("tool"), [each for each in found if not each.has(headers.SOURCE | headers.PROMPT)]
    named = [each for each in made if each.has(headers.OUTPUT) or headers.names_a_tool(each.header)]
    if guess.having(*OUTPUTS):
        guess.take(next(iter(named), None), "images")
    elif tools and len(named or made) == len(tools):
        for each in named or made:
            guess.take(each, "output")
    elif guess.asks_of_outputs and not tools and (named or (len(made) > 1 and guess.having("prompt"))):
        for each in named or made:
            guess.take(each, "each_tool")
            guess.unsure += [] if named else [each.name]
    guess.take(next((each for each in found if each.name not in guess.roles), None), "case_images")


def _has_pictures(guess: Guess, column: Evidence) -> bool:
    is_here = mostly(lambda cell: cell.startswith("data:") or guess.documents.find(cell.strip('[]"')), column.cells)
    is_named = column.has(_PICTURES) and "://" not in column.cells[0]
    return (is_here or is_named) and not (column.is_remark or column.is_aside)


def find_judged_texts(guess: Guess) -> None:
    """Find the outputs that short columns name, as "Alder score" or the cells of a "Winner" name "Alder"."""
    texts = [each for each in guess.free(Shape.TEXT) if _says_nothing(guess, each) and each.can_be_shown(())]
    if guess.having("tool", *OUTPUTS) or not guess.asks_of_outputs or len(texts) > MOST_UNNAMED:
        return
    short = [each for each in guess.free(Shape.TEXT, Shape.NUMBER, Shape.CODE) if not (each.is_prose or each in texts)]
    names = [headers.words_of(name) for each in short for name in (each.header, *each.distinct[:MOST_UNNAMED])]
    named = [each for each in texts if any(headers.without(name, each.words) is not None for name in names)]
    for each in named if len(named) > 1 else ():
        guess.take(each, "each_tool")
        guess.unsure.append(each.name)


def find_unnamed_texts(guess: Guess) -> None:
    """Give a role to texts whose headers say nothing, where the sheet cannot do without one."""
    keys, tools, outputs = guess.having("case"), guess.having("tool"), guess.having(*OUTPUTS)
    if guess.having("each_case"):
        return
    texts = [each for each in guess.free(Shape.TEXT, Shape.RECORD) if _says_nothing(guess, each)]
    is_known = guess.knows_cases or (keys and mostly(guess.documents.find, keys[0].distinct))
    if not (is_known or guess.having(*CONTENT) or any(each.shape == Shape.CONVERSATION for each in outputs)):
        _find_unnamed_input(guess, [each for each in texts if each.shape == Shape.TEXT and _may_be_input(guess, each)])
    cases = keys or guess.having(*CONTENT)
    # Beside answers, a text of no known kind may be what their author wrote.
    may_be_comments = guess.having(*ANSWER_ROLES) and (guess.knows_cases or not tools)
    if outputs or may_be_comments or not cases or not (tools or guess.asks_of_outputs):
        return
    texts = [each for each in texts if each.name not in guess.roles and each.can_be_shown(cases + tools)]
    texts = [each for each in texts if each.follows(cases + tools) and not each.reads_as_judging]
    if len(texts) > MOST_UNNAMED:
        return
    texts = [each for each in texts if not each.mentions([other.header for other in texts if other is not each])]
    if any(each.is_prose for each in texts):
        texts = [
            each
            for each in texts
            if each.shape == Shape.RECORD
            or any(" " in cell or each.is_prose or cell[-1] in ".!" for cell in each.cells)
        ]
    for each in texts if (len(texts) == len(tools) if tools else len(texts) > 1) else ():
        guess.take(each, "output" if tools else "each_tool")
        guess.unsure.append(each.name)


def _says_nothing(guess: Guess, column: Evidence) -> bool:
    """Whether a header could be a tool's name, or a word for a text in a language that is not known here."""
    is_other = column.is_remark or column.is_aside or column.outer or column.name in parents_of(guess.roles)
    is_described = column.has(headers.DESCRIPTIVE - {"column"} | headers.ASIDE | headers.CRITERION | {"context"})
    is_asking = len(column.words) > 5 or is_question(column.header)
    is_other = is_other or (column.has(headers.BY_A_PERSON) and column.has(headers.OUTPUT))
    return not (is_other or is_described or is_asking or guess.fits_a_class(column))


def _find_unnamed_input(guess: Guess, texts: Sequence[Evidence]) -> None:
    tools, role = guess.having("tool"), "prompt" if guess.asks_of_outputs else "document"
    worded = [each for each in texts if each.is_prose or mostly(lambda cell: " " in cell, each.cells)]
    needs_outputs = (guess.asks_of_outputs or tools) and not guess.having(*OUTPUTS)
    # Beside a tool's name, the input is what several tools have in common.
    shared = [each for each in texts if tools and not tools[0].follows([each]) and each.follows(guess.having("case"))]
    shared.sort(key=lambda each: len(each.distinct))
    # Tools ask questions too, so cells that ask count only in the first column of words.
    if worded and mostly(is_question, worded[0].cells) and (guess.asks_of_outputs or tools):
        guess.take(worded[0], "prompt")
    elif len(guess.columns) == 1 or (len(worded) == 1 and not (needs_outputs and (tools or len(texts) > 1))):
        guess.take(next(iter(worded or texts), None), role)
    elif shared and (len(shared) == 1 or len(shared[0].distinct) < len(shared[1].distinct)):
        guess.take(shared[0], role)
        guess.unsure.append(shared[0].name)
