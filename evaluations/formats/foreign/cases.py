"""The cases of evaluation logs: the input that every tool was given."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from evaluations.conversations.parts import Transcript
from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.foreign.attempts import Attempt, Message, Part
from evaluations.formats.foreign.conversion import Known, KnownCase, SourceRow, digest, filled_cells
from evaluations.formats.foreign.held_inputs import HeldInputs
from evaluations.formats.foreign.prompts import media_in, plain_words

# Templates letter the same options in their own ways.
_OPTION_MARK = re.compile(r"^\(?\w{1,2}[.)] ", re.MULTILINE)


def read_cases(attempts: Sequence[Attempt], known: Known, left_out: Counter[str]) -> list[SourceRow]:
    """A row for each case that the study lacks. One that it has keeps its input, which these attempts must share.

    Another reference answer makes a row too, which corrects its case.
    """
    groups = defaultdict(list)
    for attempt in attempts:
        groups[attempt.case].append(attempt)
    rows, problems = [], []
    # Repeats of one input are not independent.
    families = {digest(held.prompt): held.family for held in known.cases.values()}
    inputs = HeldInputs(attempts)
    for case, group in groups.items():
        first, held = group[0], known.cases.get(case)
        if problem := _find_mismatch(group) or (held and _find_stored_mismatch(first, held, inputs)):
            problems.append(problem)
            continue
        if held:
            if first.reference and not held.reference:
                left_out["reference answers of cases that the study has without one"] += 1
            elif first.reference and bare_words(first.reference) != bare_words(held.reference):
                corrected = {"case": case, "prompt": held.prompt, "family": held.family, "reference": first.reference}
                rows.append(SourceRow(first.file, first.row, filled_cells(corrected)))
            continue
        fullest = max(group, key=lambda each: len(input_pictures(each)))
        parts = [part for part in fullest.parts if all(_has_part(other, part) for other in group)]
        differs = any(len(each.parts) > len(parts) for each in group)
        left_out["input that not every tool was given, in this many cases"] += differs
        if not any(part.text.strip() or part.messages for part in parts):
            problems.append(Problem(f"{case} has no input that every tool shared", first.file, first.row))
        cells = input_cells(parts)
        family = families.setdefault(digest(cells.get("prompt") or repr(cells)), case)
        cells = {"case": case, **cells, "reference": first.reference, "family": family}
        rows.append(SourceRow(first.file, first.row, filled_cells(cells)))
    if problems:
        raise Invalid(problems[: limits.PROBLEMS])
    return rows


def input_cells(parts: Sequence[Part]) -> dict[str, Any]:
    last = [part for part in parts if not part.role]
    has_names = sum(not part.messages for part in last) > 1
    texts = [_with_name(part) if has_names else part.text for part in last]
    if not any(part.role or part.messages for part in parts):
        return {"prompt": "\n\n".join(texts)}
    messages: list[Message] = []
    for part in parts:
        if part.role:
            messages += part.messages or [{"role": part.role, "content": part.text}]
    for part, text in zip(last, texts, strict=True):
        messages += part.messages or [{"role": "user", "content": text}]
    return {"messages": messages}


def _with_name(part: Part) -> str:
    gap = "\n" if _OPTION_MARK.match(part.text) else " "
    return f"{part.name}:{gap}{part.text}" if part.name else part.text


def _has_part(attempt: Attempt, part: Part) -> bool:
    if part in attempt.parts:
        return True
    return not part.optional and any(not each.optional and each.name == part.name for each in attempt.parts)


def bare_words(text: str) -> str:
    return plain_words(_OPTION_MARK.sub("", text))


def input_pictures(attempt: Attempt) -> list[Any]:
    """The pictures in an attempt's input. A log may have been written without them."""
    messages = (message for part in attempt.parts if not part.optional for message in part.messages)
    return [block["image"] for message in messages for block in media_in(message) if "image" in block]


def _find_mismatch(group: Sequence[Attempt]) -> Problem | None:
    first = group[0]
    expected, pictures = {part.name: part.text for part in first.parts if not part.optional}, input_pictures(first)
    for other in group[1:]:
        given = [(expected.get(part.name, part.text), part.text) for part in other.parts if not part.optional]
        own = input_pictures(other)
        if any(a != b and bare_words(a) != bare_words(b) for a, b in given) or (pictures and own and pictures != own):
            return _mismatch(other, first.file)
    return None


def _find_stored_mismatch(attempt: Attempt, held: KnownCase, inputs: HeldInputs) -> Problem | None:
    prompt = held.prompt
    # A named version's samples have been matched by their input.
    if not attempt.filed_under and _shows_another(attempt, Transcript.load(prompt, held.parts), inputs):
        return _mismatch(attempt, "the study")
    bare, plain = f" {bare_words(prompt)} ", f" {plain_words(prompt)} "
    given = [part for part in attempt.parts if part.text.strip() and not (part.optional or part.messages)]
    lacking = [
        part
        for part in given
        if f" {bare_words(part.text)} " not in bare and f" {plain_words(part.text)} " not in plain
    ]
    # The study may show fewer fields: those that its first tools shared, or that 0.1.0 found.
    if lacking and (lacking == given or any(f"{part.name}:" in prompt for part in lacking)):
        return _mismatch(attempt, "the study")
    return None


def _shows_another(attempt: Attempt, held: Transcript, inputs: HeldInputs) -> bool:
    """Whether a case differs in what is more than a text: a picture, the words beside it, or the turns before it."""
    words = bare_words(held.text)
    lines = (line for part in attempt.parts if part.messages and not part.optional for line in part.text.splitlines())
    return inputs.differs(attempt, held) or (bool(held.parts) and any(bare_words(line) not in words for line in lines))


def _mismatch(attempt: Attempt, place: str) -> Problem:
    cause = f"{attempt.case} has another input here than in {place}, so the outputs cannot be compared"
    named = ", or name this version, so that cases are matched by their input" * (place == "the study")
    return Problem(f"{cause}; run each tool on the same samples, unshuffled{named}", attempt.file, attempt.row)
