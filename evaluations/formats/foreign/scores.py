"""Logs' scores. One that is known to mean correctness is a prediction; any other is kept hidden, and asked about."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evaluations.errors import Invalid
from evaluations.formats.foreign.attempts import Attempt, Verdict
from evaluations.formats.foreign.conversion import Ask, Known
from evaluations.formats.foreign.secrets import HIDDEN, KEYS, snake_case

CORRECT, INCORRECT, UNKNOWN = "correct", "incorrect", "unknown"
ACCURACY = "accuracy"
"""A log reports its scorer as an accuracy. Authors do that with other things too, so the user is told."""
OPTIONS = {
    "": "Something else: keep it, hidden",
    CORRECT: "1, true or pass is a correct answer",
    INCORRECT: "1, true or pass is a wrong answer",
}

# These say by themselves whether an answer is right: Inspect's letters, and the words for them.
_GRADES = {"C": 1.0, "I": 0.0, "N": 0.0, "P": 0.5, "correct": 1.0, "incorrect": 0.0, "partial": 0.5}
_WORDS = {"yes": 1.0, "true": 1.0, "pass": 1.0, "no": 0.0, "false": 0.0, "fail": 0.0}
_CORRECTNESS = re.compile(
    r"(is_|answer_)?correct(ness)?|accuracy|acc(_norm)?|\w+_level_(strict|loose)_acc|em|f1|exact(_match)?|match"
    r"|includes|pattern|answer|choice|math(_verify)?|model_graded_(qa|fact)|pass(_at)?_1|solved|resolved"
)
_OTHER_MATTER = re.compile(r"toxi|harm|refus|jailbr|hallucin|bias|unsafe|attack|leak|error|wrong")


@dataclass
class Meanings:
    """What each scorer's scores mean: `CORRECT`, `INCORRECT` or nothing that is known."""

    of: dict[str, str] = field(default_factory=dict)
    asks: list[Ask] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)

    def label(self, scorer: str, value: Any) -> str | None:
        """A score as a label, or None where the scorer gave none."""
        if (number := _number(value)) is None:
            return None
        number = 1 - number if self.of[scorer] == INCORRECT else number
        return "yes" if number == 1 else "no" if number == 0 else "partly"


def settle_meanings(attempts: Iterable[Attempt], answers: Mapping[str, str], known: Known) -> Meanings:
    """Take each scorer's meaning from the user's answer, from an earlier import's, or from what its program says."""
    given: defaultdict[str, list[Verdict]] = defaultdict(list)
    for attempt in attempts:
        for scorer, verdict in attempt.verdicts.items():
            given[scorer].append(verdict)
    for name, answer in answers.items():
        if name not in given:
            raise Invalid(f'These logs have no score "{name}". They have: {", ".join(given) or "none"}.')
        if answer not in OPTIONS:
            raise Invalid(f'The score "{name}" can be {CORRECT}, {INCORRECT}, or empty to keep it hidden.')
    meanings = Meanings()
    for scorer, verdicts in given.items():
        values = [verdict.value for verdict in verdicts if is_given(verdict.value)]
        # On a scale from 1 to 5, or in a count of errors, 1 does not mean yes.
        is_readable = all((number := _number(value)) is not None and 0 <= number <= 1 for value in values)
        if answers.get(scorer) and not is_readable:
            raise Invalid(f'The scores of "{scorer}" do not run from 0 to 1, so they cannot be read as verdicts.')
        usual, is_sure = _usual_meaning(scorer, verdicts, values)
        meaning = answers.get(scorer, known.models.get(scorer, {}).get("means", usual))
        meanings.of[scorer] = meaning = meaning if is_readable and meaning in OPTIONS else ""
        if is_readable and (not is_sure or scorer in answers):
            meanings.asks.append(Ask(scorer, f'What does the score "{scorer}" mean?', OPTIONS, meaning))
        if not is_readable:
            meanings.notes.append(f"Scores of {scorer} do not run from 0 to 1, and are kept as hidden metadata.")
        elif not meaning and scorer not in answers:
            meanings.notes.append(f"Scores of {scorer} are not known to mean correctness, and are kept hidden.")
            flags = f'--column "{scorer}=correct", or "{scorer}=incorrect" if it means wrong'
            meanings.hints.append(f"If 1 means correct, import again with {flags}.")
        elif not is_sure and scorer not in answers and meaning == usual:
            meanings.notes.append(f"Scores of {scorer} are read as correctness.")
            meanings.hints.append(f'If {scorer} means something else, undo the import and give --column "{scorer}=".')
        if meaning and (between := sum(0 < (_number(each) or 0) < 1 for each in values if each != "P")):
            meanings.notes.append(f"Scores of {scorer} between 0 and 1, read as “partly”: {between:,}.")
    return meanings


def _usual_meaning(scorer: str, verdicts: list[Verdict], values: list[Any]) -> tuple[str, bool]:
    """What a scorer means unless the user says otherwise, and whether there is no need to ask."""
    said = {verdict.means for verdict in verdicts}
    if said == {CORRECT}:
        return CORRECT, scorer not in ("cost", "latency")
    if UNKNOWN in said or _OTHER_MATTER.search(scorer.lower()):
        return "", False
    # A filter's name follows a metric's, and Inspect numbers a scorer that is used twice.
    name = snake_case(scorer.partition(" (")[0].rpartition("/")[2])
    is_named = _CORRECTNESS.fullmatch(name) or _CORRECTNESS.fullmatch(name.rstrip("0123456789"))
    is_graded = values and all(isinstance(each, str) and _spelling(each) in _GRADES for each in values)
    is_sure = bool(is_named or is_graded)
    return CORRECT if is_sure or ACCURACY in said else "", is_sure


def is_given(value: Any) -> bool:
    return value not in (None, "") and not (isinstance(value, float) and not math.isfinite(value))


def _spelling(word: str) -> str:
    return word.strip().upper() if len(word.strip()) == 1 else word.strip().lower()


def _number(value: Any) -> float | None:
    if isinstance(value, str) and (word := _spelling(value)) in _GRADES | _WORDS:
        return (_GRADES | _WORDS)[word]
    try:
        return number if math.isfinite(number := float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None


class Rationales:
    """Hides model names and keys, which a scorer's reason may repeat and a reviewer may later read."""

    def __init__(self, attempts: Iterable[Attempt]) -> None:
        names = {name for attempt in attempts for name in (attempt.setup.model, attempt.setup.version)}
        names |= {re.split("[/:]", name, maxsplit=1)[-1] for name in names}
        words = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(names, key=len, reverse=True) if len(name) > 1]
        self._hidden = re.compile("|".join([KEYS, *words]), re.IGNORECASE)

    def read(self, attempt: Attempt, verdict: Verdict) -> str:
        return "" if verdict.reason.strip() == attempt.text.strip() else self._hidden.sub(HIDDEN, verdict.reason)
