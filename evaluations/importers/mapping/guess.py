"""The first guess at a mapping. A column is hidden from reviewers unless both its header and its cells speak for it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evaluations.formats.tables.nested import parents_of
from evaluations.importers.mapping import headers
from evaluations.importers.mapping.columns import ANSWERED, GIVEN, Evidence, count_different
from evaluations.importers.mapping.guess_answers import guess_answers
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.progress import Guess
from evaluations.importers.mapping.records import COUNTS, DOES_NOT_COUNT
from evaluations.importers.mapping.roles import ANSWER_ROLES, WIDE, ColumnMapping, roles
from evaluations.importers.mapping.shapes import Shape, is_question, mostly
from evaluations.importers.mapping.sheets import Profile
from evaluations.importers.sorted_files import Documents
from evaluations.importers.sources import TABLES, missing_columns
from evaluations.schemes.questions import fold
from evaluations.schemes.validation import Strict

_CONTENT = ("document", "file", "prompt", "case_messages", "case_images")
_OUTPUTS = ("output", "each_tool")
# Beside a tool's name, these hold its output even if that is a number or a word.
_SURE_OUTPUTS = ("output", "response", "completion", "generation", "modeloutput", "modelanswer", "reply")
_NAMED = (Shape.TEXT, Shape.CODE, Shape.NUMBER, Shape.LIST)


class Proposal(Strict):
    mapping: ColumnMapping
    # The columns that it would show on weak evidence. Someone has to look at them first.
    unsure: tuple[str, ...] = ()
    # Whether it is the mapping of an earlier file with the same headers.
    is_reused: bool = False


def own_table(profile: Profile, table: str | None = None) -> str | None:
    """The table that a file is, if its columns are named as a study folder's are."""
    names, stem = [column.name for column in profile.columns], Path(profile.name).stem.lower()
    fitting = [kind for kind in TABLES if not missing_columns(kind, [*names, "origin"])]
    if table or stem in TABLES:
        return kind if (kind := table or stem) in fitting or not names else None
    # A row of answers that repeats its output is no table of outputs.
    if "outputs" in fitting and "probes" not in fitting and {"reviewer", "label"} & set(names):
        return None
    return next(
        (kind for kind in ("probes", "labels", "predictions", "passages", "outputs", "cases") if kind in fitting), None
    )


def own_mapping(profile: Profile, table: Any) -> ColumnMapping:
    """Each column that has the name of one of a table's, as that."""
    names = {column.name: column.name for column in profile.columns if column.name in TABLES[table].names}
    return ColumnMapping(table=table, columns=names, has_header=profile.has_header)


def propose(
    profile: Profile,
    holdings: Holdings,
    documents: Documents,
    table: str | None = None,
    given: Mapping[str, str] | None = None,
    wide: str | None = None,
) -> Proposal:
    """Guess what each column is, and unless `table` says so, what each row is.

    `given` holds roles by column that are settled, with "" for a hidden one. With `wide`, the columns that are left
    each stand for one tool, reviewer or so.
    """
    names, given = [column.name for column in profile.columns], dict(given or {})
    is_from_mturk = any(name.startswith(ANSWERED) for name in names) and (
        "workerid" in names or (profile.has_header is True and any(name.startswith(GIVEN) for name in names))
    )
    guess = Guess([Evidence(column, is_from_mturk) for column in profile.columns], holdings, table)
    guess.roles, guess.given = dict(given), set(given.values())
    if not wide and ((own := own_table(profile, table)) not in (None, "cases") or not names):
        return _in_own_form(guess, own_mapping(profile, own or "cases"), documents)
    _find_names(guess, documents)
    for each in guess.having("text"):
        is_output = table == "outputs" or (not table and guess.having("tool") and not guess.having("output"))
        guess.given.add(role := "text" if table == "probes" else "output" if is_output else "document")
        guess.roles[each.name] = role
    _find_input(guess, documents)
    if wide:
        _spread(guess, wide)
    _find_outputs(guess)
    _settle_key(guess)
    guess_answers(guess)
    _find_unnamed_texts(guess, documents)
    kind = table or _which_table(guess, Path(profile.name).stem.lower())
    _find_details(guess, kind)
    return _proposal(guess, kind, profile, given)


def _in_own_form(guess: Guess, mapping: ColumnMapping, documents: Documents) -> Proposal:
    """A table in a study folder's form. It brings its cases too, if it has their content and they are new."""
    guess.roles = {name: role for name, role in mapping.columns.items() if role not in guess.given} | guess.roles
    keys = guess.having("case")
    if keys and not all(map(guess.holdings.case_named, keys[0].distinct)):
        _find_file(guess, documents)
        _find_input(guess, documents)
    columns = {name: role for name, role in guess.roles.items() if role}
    return Proposal(mapping=mapping.model_copy(update={"columns": columns}))


def _spread(guess: Guess, wide: str) -> None:
    """Let each column that is left stand for one tool, reviewer or so. Comments and expected answers stay hidden."""
    _find_details(guess, "cases")
    for each in guess.free():
        is_comment = each.rank("note") is not None or each.has(headers.EXPECTED - {"correct", "right"})
        if not (each.column.parent or is_comment or (wide == "tool" and each.is_remark)):
            guess.take(each, f"each_{wide}")


def _find_names(guess: Guess, documents: Documents) -> None:
    """Find the columns that name a row's document, case, reviewer, question and tools."""
    holdings = guess.holdings
    _find_file(guess, documents)
    _find_key(guess, documents)
    people = [each for each in guess.free(*_NAMED) if not each.is_prose and not guess.fits_a_class(each)]
    guess.take(
        guess.best([each for each in people if each.letters != "judge" or each.shape != Shape.NUMBER], "reviewer"),
        "reviewer",
    )
    for each in guess.ranked(guess.free(Shape.TEXT, Shape.CODE, Shape.NUMBER), "question")[:1]:
        has_label = guess.best(guess.free(), "label") and (guess.having("reviewer", "file") or guess.knows_cases)
        if any(map(holdings.question, each.distinct)) or (has_label and not each.is_prose):
            guess.take(each, "question")
    named = [each for each in guess.free(*_NAMED) if not (each.is_prose or each.is_aside or guess.fits_a_class(each))]
    by_base: dict[str, list[Evidence]] = defaultdict(list)
    for each in named:
        if each.side and each.rank("tool", by_base=True) is not None:
            by_base["".join(each.base)].append(each)
    # Under "Model A" and "Model B" there may as well be outputs. Names stand beside other columns for each side.
    pairs = [group for group in by_base.values() if len(group) > 1 and _are_names(group, guess)]
    known = [
        each for each in named if each.distinct and holdings.tools.issuperset(each.distinct) and not each.is_remark
    ]
    known = [each for each in known if each.rank("label") is None and each.shape != Shape.NUMBER]
    tools = pairs[0] if pairs else guess.ranked(named, "tool")[:1] or known[:2]
    # In a study of documents, a "provider" or a "method" is more likely to describe one.
    speaks_of_tools = (
        guess.asks_of_outputs or guess.table == "outputs" or any(each.has(headers.OUTPUT) for each in guess.free())
    )
    for each in tools:
        guess.take(each if speaks_of_tools or each.name == "tool" else None, "tool")


def _are_names(group: Sequence[Evidence], guess: Guess) -> bool:
    values = [set(each.distinct) for each in group]
    others = {each.side for each in guess.free(Shape.TEXT, Shape.CONVERSATION) if each not in group}
    is_known = guess.holdings.tools.issuperset(set.union(*values))
    return (
        is_known
        or all(each.side in others and not each.is_prose for each in group)
        or all(each.repeats() for each in group)
    )


def _find_file(guess: Guess, documents: Documents) -> None:
    def names_files(each: Evidence) -> bool:
        is_named = each.shape == Shape.FILE or each.rank("file") is not None or each.rank("document") is not None
        if not is_named and (each.shape == Shape.NUMBER or each.rank("case") is not None):
            return False
        holdings = guess.holdings
        # An id that is the same as its document's name is found as an id.
        stored = (lambda cell: holdings.case_of_file(cell)) if is_named else (lambda cell: False)
        return mostly(lambda cell: documents.find(cell) or stored(cell), each.distinct)

    free = guess.free(Shape.FILE, Shape.PICTURE, Shape.TEXT, Shape.CODE, Shape.NUMBER)
    files = [each for each in free if each.name == "file" or (not each.is_prose and names_files(each))]
    files = [
        each
        for each in files
        if each.shape != Shape.PICTURE or each.rank("file") is not None or each.rank("document") is not None
    ]
    # Beside a text, a file that did not come along only says where the text came from.
    has_text = any(each.rank("document") is not None and each.is_prose for each in free)
    files = files or [each for each in guess.free(Shape.FILE) if not has_text and not each.is_aside]
    guess.take(guess.best(files, "file") or next(iter(files), None), "file")
    for each in guess.free(Shape.PICTURE):
        is_here = mostly(lambda cell: cell.startswith("data:") or documents.find(cell), each.cells)
        is_named = (
            each.has({"image", "images", "picture", "pictures", "photo", "screenshot"}) and "://" not in each.cells[0]
        )
        if (is_here or is_named) and not (each.is_remark or each.is_aside):
            role = "images" if each.has(headers.OUTPUT) else "case_images"
            guess.take(None if guess.having(role) else each, role)


def _find_key(guess: Guess, documents: Documents) -> None:
    free = [each for each in guess.free() if not each.is_prose and each.shape not in (Shape.RECORD, Shape.LIST)]
    free = [each for each in free if not each.is_aside]
    named = [each for each in guess.ranked(free, "case") if not (each.letters == "no" and guess.fits_a_class(each))]
    # A rating may equal a case's number, so a number needs its header too.
    may_match = [*named, *(each for each in free if each.words[-1:] == ("id",) or each.shape != Shape.NUMBER)]
    may_match = [each for each in may_match if each.rank("reviewer") is None and each.rank("respondent") is None]
    matching = [each for each in may_match if mostly(guess.holdings.case_named, each.distinct)]
    if named and named[0].name == "case":
        matching = [each for each in matching if each.name == "case"]
    # In a nested file, the id of the entry that has the question is the case's.
    named.sort(
        key=lambda each: (
            each.name != "case"
            and not any(o.column.parent == each.column.parent and o.rank("prompt") is not None for o in guess.columns)
        )
    )
    guess.knows_cases = any(
        mostly(guess.holdings.case_named, each.distinct) for each in guess.having("case") or matching
    )
    guess.take(next(iter(matching + named), None), "case")


def _find_input(guess: Guess, documents: Documents) -> None:
    """Find a case's prompt and document by their headers."""
    keys, tools = guess.having("case"), guess.having("tool")
    is_keyed = bool(keys) and (guess.knows_cases or keys[0].name == "case")

    def may_be_input(each: Evidence) -> bool:
        is_text = each.shape in (Shape.TEXT, Shape.CONVERSATION) and not (each.is_remark or each.is_aside)
        if each.name in ("prompt", "text") and each.shape != Shape.RECORD:
            is_text = True
        # What differs between the rows of one case is no input, but a tool's own prompt.
        return is_text and not guess.fits_a_class(each) and not (is_keyed and tools and not each.follows(keys))

    free = sorted(filter(may_be_input, guess.free()), key=lambda each: len(each.outer))
    texts = [
        each
        for each in free
        if each.is_prose or each.name in ("text", "prompt") or not each.repeats(count_different(keys + tools))
    ]
    ending = [each for each in texts if each.is_prose and not each.side and set(each.words[-2:]) & headers.PROMPT]
    ending = [each for each in ending if not each.has({"system", "template", "id", "type"} | headers.OUTPUT)]
    talks = [each for each in free if each.column.awaits_reply]
    within = [
        each
        for each in texts
        if each.letters in ("text", "content") and each.outer[-1:] and each.outer[-1] in headers.PROMPT
    ]
    named = [each for each in guess.ranked(free, "prompt") if each in texts or each.rank("prompt") in (0, 1, 2, 3)]
    has_outputs = any(
        each not in talks and (each.has(headers.OUTPUT) or headers.names_a_tool(each.header)) for each in guess.free()
    )
    guess.take(next(iter([*named, *ending, *within, *(talks if has_outputs or not tools else ())]), None), "prompt")
    texts = [each for each in texts if each.name not in guess.roles and each.shape != Shape.CONVERSATION]
    texts = [each for each in texts if not set(each.outer) & {*headers.OUTPUT, "answers"}]
    if tools and not any(each.has(headers.OUTPUT) and each.can_be_shown(0) for each in guess.free()):
        # Beside a tool's name and no other output, "text" is the output.
        texts = [each for each in texts if each.letters not in ("text", "content")]
    found = [
        each
        for each in guess.ranked(texts, "document")
        if each.is_prose or each.letters in ("text", "document", "body", "content", "documenttext")
    ]
    found = [each for each in found if each.letters != "context" or not tools or each.follows(guess.having("prompt"))]
    found += [each for each in texts if each.letters == "input"]
    has_files = guess.having("file") or (keys and mostly(documents.find, keys[0].distinct))
    if (
        found
        and (not has_files or found[0].name == "text")
        and not (found[0].name == "context" and guess.table == "outputs")
    ):
        guess.take(found[0], "document")


def _find_outputs(guess: Guess) -> None:
    """Find the outputs whose headers say that they are, or name their tools."""
    tools, holdings = guess.having("tool"), guess.holdings
    if not (tools or guess.asks_of_outputs or guess.table == "outputs"):
        return
    things = [*(guess.having("case") or guess.having(*_CONTENT)), *tools]
    among = count_different(things)
    known = {headers.words_of(name) for name in holdings.tools}
    found = []
    for each in guess.free():
        if any(each.name.startswith(f"{other.name}.") for other in found):
            continue
        is_sure = (
            bool(tools) and each.letters in _SURE_OUTPUTS and each.shape != Shape.EMPTY and not guess.fits_a_class(each)
        )
        is_target = bool(tools) and each.letters == "target" and not each.follows(things[: -len(tools)] or tools)
        if not (is_sure or each.can_be_shown(among)) or (each.is_remark and not is_target) or each.is_aside:
            continue
        names_tool = each.words in known or headers.names_a_tool(each.header)
        last = each.words[-1:] if each.letters not in ("text", "content") else each.outer[-1:]
        says_output = each.has(headers.OUTPUT) or (bool(each.outer) and set(last) & headers.OUTPUT)
        in_outputs = set(each.outer[-1:]) & headers.OUTPUT and not each.column.scope
        if each.shape == Shape.RECORD:
            # A record of values is an extraction. One that holds a text, or a text for each tool, is looked into.
            inside = [other for other in guess.columns if other.column.parent == each.name]
            if any(o.letters in ("text", "content") or o.name in guess.roles or o.has(headers.OUTPUT) for o in inside):
                continue
            if each.letters.endswith("s") and each.letters[:-1] in headers.OUTPUT:
                continue
        beside_tool = bool(tools) and (each.letters in ("text", "content") or is_target)
        is_described = each.has(headers.DESCRIPTIVE - {"system", "version", "turn"}) or each.has(headers.PROMPT)
        if each.shape == Shape.CONVERSATION or (
            (says_output or names_tool or in_outputs or beside_tool) and not is_described
        ):
            found.append(each)
    if tools:
        found = _beside_tools(found, tools)
    elif len(found) > 1:
        # Beside other outputs, a plain "answer" is the expected one.
        found = [each for each in found if each.letters not in ("answer", "summary", "translation")] or found
    for each in found:
        guess.take(each, "output" if tools else "each_tool")
    if (
        len(found) == 1
        and not tools
        and found[0].letters in ("answer", "summary")
        and not guess.best(guess.free(), "model")
    ):
        guess.unsure.append(found[0].name)


def _beside_tools(found: Sequence[Evidence], tools: Sequence[Evidence]) -> list[Evidence]:
    """One output for each column of tools' names, or none."""
    if len(tools) == 1:
        near = [each for each in found if each.column.scope.startswith(tools[0].column.scope)]
        return sorted(near, key=lambda each: (each.letters not in _SURE_OUTPUTS, each.letters == "answer"))[:1]
    by_base: dict[headers.Words, list[Evidence]] = defaultdict(list)
    for each in found:
        by_base[each.base].append(each)
    return next((group for group in by_base.values() if len(group) == len(tools)), [])


def _settle_key(guess: Guess) -> None:
    """Tell a case's id from a row's, and find one under an unusual header."""
    content, keys = guess.having(*_CONTENT), guess.having("case")
    is_long = bool(guess.having("tool", "reviewer", "question")) or bool(guess.best(guess.free(), "run"))

    def is_one_to_one(key: Evidence) -> bool:
        return key.follows(content) and all(each.follows([key]) for each in content)

    if (
        keys
        and content
        and keys[0].name != "case"
        and "case" not in guess.given
        and not guess.knows_cases
        and not is_one_to_one(key := keys[0])
    ):
        names_rows = is_long and len(key.distinct) == len(key.cells)
        names_families = key.letters not in ("id", "caseid", "key") and not all(each.follows(keys) for each in content)
        if names_rows or names_families:
            del guess.roles[key.name]
            guess.take(key if names_families and not guess.best(guess.free(), "family") else None, "family")
    if not guess.having("case"):
        ids = [
            each for each in guess.free(Shape.NUMBER, Shape.CODE) if each.letters.endswith("id") and not each.is_aside
        ]
        ids = [
            each for each in ids if all(each.rank(role) is None for role in ("reviewer", "respondent", "family", "run"))
        ]
        if not guess.columns[0].column.parent and guess.columns[0].name == "column_1":
            ids += [each for each in guess.free(Shape.CODE)[:1] if each.name == "column_1"]
        ids.sort(key=lambda each: each.rank("case") is None)
        guess.take(next((each for each in ids if (is_one_to_one(each) if content else is_long)), None), "case")


def _find_unnamed_texts(guess: Guess, documents: Documents) -> None:
    """Give a role to texts whose headers say nothing, where the sheet cannot do without one."""
    keys, tools = guess.having("case"), guess.having("tool")
    if guess.having("each_case") or (guess.knows_cases and guess.having(*ANSWER_ROLES) and not guess.asks_of_outputs):
        return
    texts = [
        each for each in guess.free(Shape.TEXT, Shape.RECORD) if not (each.is_remark or each.is_aside or each.outer)
    ]
    texts = [each for each in texts if not each.has(headers.DESCRIPTIVE - {"column"}) and not guess.fits_a_class(each)]
    # A record is a text of its own, such as an extraction, only if none of its parts has a role.
    texts = [each for each in texts if not (each.has(headers.ASIDE) or each.name in parents_of(guess.roles))]
    has_input = guess.having(*_CONTENT) or guess.knows_cases or (keys and mostly(documents.find, keys[0].distinct))
    if not has_input and not any(each.shape == Shape.CONVERSATION for each in guess.having(*_OUTPUTS)):
        _find_unnamed_input(guess, [each for each in texts if each.shape == Shape.TEXT])
    if guess.having(*_OUTPUTS) or not (tools or guess.asks_of_outputs):
        return
    things = [*(keys or guess.having(*_CONTENT)), *tools]
    texts = [each for each in texts if each.name not in guess.roles and each.can_be_shown(count_different(things))]
    texts = [each for each in texts if not each.reads_as_judging and each.follows(things) and not each.has({"context"})]
    if guess.having(*ANSWER_ROLES) and (guess.knows_cases or not tools):
        # Beside answers, a text of no known kind may be what their author wrote.
        return
    if len(texts) == len(tools) if tools else len(texts) > 1:
        for each in texts:
            guess.take(each, "output" if tools else "each_tool")
            guess.unsure.append(each.name)


def _find_unnamed_input(guess: Guess, texts: Sequence[Evidence]) -> None:
    tools, role = guess.having("tool"), "prompt" if guess.asks_of_outputs else "document"
    worded = [each for each in texts if each.is_prose or mostly(lambda cell: " " in cell, each.cells)]
    # Tools ask questions too, so cells that ask count only in the first column of words.
    asking = [each for each in worded[:1] if mostly(is_question, each.cells)]
    shared = [each for each in texts if tools and len(each.distinct) < len(each.cells) and not each.follows(tools)]
    is_alone = len(worded) == 1 and (guess.having(*_OUTPUTS) or not (guess.asks_of_outputs or tools) or len(texts) == 1)
    if asking and (guess.asks_of_outputs or tools):
        guess.take(asking[0], "prompt")
    elif is_alone or len(guess.columns) == 1:
        guess.take(next(iter(worded or texts), None), role)
    elif len(shared) == 1:
        guess.take(shared[0], role)
        guess.unsure.append(shared[0].name)


def _which_table(guess: Guess, stem: str) -> str:
    roles_of = set(guess.roles.values())
    if {"retriever", "start"} <= {each.name for each in guess.columns}:
        return "passages"
    if {"reviewer", "each_case"} & roles_of or ("question" in roles_of and "model" not in roles_of):
        return "labels"
    if "model" in roles_of:
        return "predictions"
    if len(guess.having("tool")) > 1 or ("tool" in roles_of and "output" not in roles_of):
        return "labels" if roles_of & {*ANSWER_ROLES} else "outputs"
    is_long = "tool" in roles_of or (len(guess.having("each_tool")) == 1 and guess.best(guess.free(), "run"))
    if "label" in roles_of and guess.repeats_items():
        return "labels"
    return "outputs" if is_long else stem if stem in TABLES else "cases"


def _find_details(guess: Guess, table: str) -> None:
    """Find the columns that are never shown, or only under their own name."""
    outputs, answers, content = guess.having(*_OUTPUTS), guess.having(*ANSWER_ROLES), guess.having(*_CONTENT)
    wanted = {"family", "split", "kind", "exercise", "deal_order"} if content or table == "cases" else set()
    wanted |= {"run"} if outputs or guess.having("tool") else set()
    wanted |= (
        {"error", "abstained", "seconds", "cost", "context"} if len(outputs) == 1 and table == "outputs" else set()
    )
    if table in ("labels", "predictions", "passages", "probes") or guess.having("label"):
        own = table if table not in ("cases", "outputs") else "labels"
        wanted |= {*TABLES[own].names} - {"case", "label", "tool", "text", "reviewer", *([] if answers else ["run"])}
        wanted -= {"seconds"} if own != table else set()
        wanted -= {"question", "model"} if own in ("labels", "predictions") else set()
    if table in ("passages", "probes"):
        wanted |= {"tool", "text"}
    shapes = {
        "at": (Shape.DATE,),
        "seconds": (Shape.NUMBER,),
        "cost": (Shape.NUMBER,),
        "run": (Shape.NUMBER, Shape.CODE),
    }
    for role in sorted(wanted - set(guess.roles.values())):
        free = [each for each in guess.free() if each.name == role or each.shape in shapes.get(role, Shape)]
        found = guess.best([each for each in free if each.name == role or each.rank(role) is not None], role)
        is_listed = (
            role not in ("kind", "exercise", "stage", "origin") or found is None or guess.has_own_values(found, role)
        )
        if found and is_listed and (role != "family" or found.follows(guess.having("case") or content)):
            guess.take(found, role)
    for each in guess.free(Shape.TEXT, Shape.NUMBER, Shape.CODE):
        is_named = each.rank("reference") is not None and (content or table == "cases")
        is_own = (each.name == "reference" and guess.columns[0].name == "case") or (
            guess.asks_of_outputs and each.shape == Shape.TEXT
        )
        if is_named and is_own and not guess.fits_a_class(each) and not guess.having("reference"):
            guess.take(each, "reference")
        elif (
            each.letters.endswith("status")
            and {*map(fold, each.distinct)} <= COUNTS | DOES_NOT_COUNT
            and table == "labels"
        ):
            guess.take(None if guess.having("row_status") else each, "row_status")
        elif (
            table != "cases"
            and content
            and not guess.knows_cases
            and each.has(headers.OF_A_CASE)
            and _is_of_case(each, guess)
        ):
            guess.take(each, "about_case")


def _is_of_case(each: Evidence, guess: Guess) -> bool:
    return not each.is_aside and each.follows(guess.having("case") or guess.having(*_CONTENT))


def _proposal(guess: Guess, table: Any, profile: Profile, given: Mapping[str, str]) -> Proposal:
    own = {"cases": {"document": "text", "case_images": "images"}, "outputs": {"output": "text"}}.get(table, {})
    if len(guess.having("output")) > 1:
        own.pop("output", None)
    allowed = {*roles(table), *own}
    columns = {name: own.get(role, role) for name, role in guess.roles.items() if role in allowed}
    columns |= {name: role for name, role in given.items() if role and name not in columns}
    said = {name: values for name, values in guess.said.items() if name in columns and values}
    questions = {said.get(name, {}).get("question") for name in _asking(columns)}
    fixed = {}
    if len(questions) == 1 and (question := questions.pop()) and not any("wording" in each for each in said.values()):
        fixed = {"question": question}
        for name in _asking(columns):
            del said[name]["question"]
    values = {"columns": columns, "fixed": fixed, "headers": {name: each for name, each in said.items() if each}}
    mapping = ColumnMapping.model_validate({"table": table, "has_header": profile.has_header, **values})
    return Proposal(mapping=mapping, unsure=tuple(name for name in guess.unsure if name in columns))


def _asking(columns: dict[str, str]) -> Iterable[str]:
    """The columns of answers whose headers do not name their question."""
    return [name for name, role in columns.items() if role in ANSWER_ROLES and WIDE.get(role) != "question"]
