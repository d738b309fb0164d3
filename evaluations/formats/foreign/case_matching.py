"""Finds the study's case for each sample of a named version's logs by its input, since ids change between runs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from evaluations.conversations.parts import Transcript
from evaluations.formats.foreign.attempts import Attempt, Part
from evaluations.formats.foreign.cases import bare_words, input_cells, input_pictures
from evaluations.formats.foreign.conversion import digest
from evaluations.formats.foreign.held_inputs import HeldInputs, as_stored, list_digests

CHANGED = "Samples whose input has changed, which became new cases"
MOVED = "Samples that the study has under another id, found by their input"
# A line that more cases than this share tells none of them apart.
MOST_SHARING = 50


def match_cases(attempts: Sequence[Attempt], prompts: Mapping[str, Transcript], tally: Counter[str]) -> list[Attempt]:
    """File each attempt under the case that has its input. `prompts` are those of the study's cases, by key.

    A sample whose id is taken by another input becomes a new case, so that no output is judged against the wrong one.
    """
    samples = {attempt.case: attempt for attempt in reversed(attempts)}
    stored, held, found = _StoredInputs(prompts), HeldInputs(attempts), dict[str, str]()
    inputs = {key: _input_digest(attempt.parts) for key, attempt in reversed(samples.items())}
    found |= {key: key for key, own in inputs.items() if key in prompts and _digest(prompts[key]) == own}
    free = stored.by_digest(set(found))
    for key, own in inputs.items():
        if key not in found and free[own]:
            found[key] = free[own].pop()
    taken = set(found.values())
    for key in [key for key in inputs if key not in found and key in prompts and key not in taken]:
        if _shows(prompts[key].text, samples[key]) and not held.differs(samples[key], prompts[key]):
            taken.add(found.setdefault(key, key))
    for key in [key for key in inputs if key not in found]:
        other = stored.find_with_other_extras(samples[key])
        if other and other not in taken and not held.differs(samples[key], prompts[other]):
            taken.add(found.setdefault(key, other))
    tally[MOVED] += sum(key != case for key, case in found.items())
    for key in [key for key in inputs if key not in found and key in prompts]:
        found[key] = f"{key} ({inputs[key][:6]})"
        tally[CHANGED] += found[key] not in prompts
    return [replace(attempt, filed_under=found.get(attempt.case, "")) for attempt in attempts]


class _StoredInputs:
    def __init__(self, prompts: Mapping[str, Transcript]) -> None:
        self._prompts = prompts
        self._by_line: dict[str, list[str]] = defaultdict(list)

    def by_digest(self, taken: Collection[str]) -> dict[str, list[str]]:
        """The cases that are not taken, the oldest last."""
        found = defaultdict(list)
        for key, prompt in reversed(list(self._prompts.items())):
            if key not in taken:
                found[_digest(prompt)].append(key)
        return found

    def find_with_other_extras(self, attempt: Attempt) -> str:
        """The one case that differs only in what a tool may add to an input, such as examples or passages."""
        if input_pictures(attempt) or not any(part.optional for part in attempt.parts):
            return ""
        for key, prompt in () if self._by_line else self._prompts.items():
            for line in _stored_lines(prompt.text):
                self._by_line[line].append(key)
        needed = {line for part in attempt.parts if not part.optional for line in _lines(part.text)}
        near = min((self._by_line.get(line, []) for line in needed), key=len, default=[])
        fitting = [key for key in near[:MOST_SHARING] if needed <= _stored_lines(self._prompts[key].text)]
        return fitting[0] if len(fitting) == 1 and len(near) <= MOST_SHARING else ""


def _shows(prompt: str, attempt: Attempt) -> bool:
    """Whether a prompt has the attempt's input, line for line. It may show fewer fields, and other optional parts."""
    lines, words = _stored_lines(prompt), bare_words(prompt)
    given = [part for part in attempt.parts if part.text.strip() and not part.optional]
    lacking = [
        part for part in given if not (bare_words(part.text) in words if part.messages else _lines(part.text) <= lines)
    ]
    if lacking:
        return lacking != given and not any(f"{part.name}:" in prompt for part in lacking)
    # With lines to spare and no part to account for them, the input was shortened.
    is_whole = len(attempt.parts) == 1 and not attempt.parts[0].messages and not attempt.parts[0].name
    return not is_whole or _last_paragraph(prompt) == _last_paragraph(attempt.parts[0].text)


def _last_paragraph(text: str) -> str:
    return bare_words(text.strip().rpartition("\n\n")[2])


def _input_digest(parts: Sequence[Part]) -> str:
    cells = input_cells(parts)
    return _digest(Transcript(cells["prompt"]) if "prompt" in cells else as_stored(cells["messages"]))


def _digest(prompt: Transcript) -> str:
    return digest(" ".join([bare_words(prompt.text), *list_digests(prompt)]))


def _lines(text: str) -> set[str]:
    return _filled(map(bare_words, text.splitlines()))


def _stored_lines(prompt: str) -> set[str]:
    """A prompt's lines, also without the name of a field or a speaker."""
    return _lines(prompt) | _filled(bare_words(line.partition(": ")[2]) for line in prompt.splitlines())


def _filled(lines: Iterable[str]) -> set[str]:
    return set(lines) - {""}
