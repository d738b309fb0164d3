"""What a cell's value means. Each value that is not known is asked about once, however many rows have it."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.tables.nested import parse_nested
from evaluations.importers.mapping.headers import OUTPUT, side_place, split_side, words_of
from evaluations.importers.mapping.worded_scales import point_named
from evaluations.importers.targets import read_label
from evaluations.schemes.questions import EVIDENCE_STATES, NON_ANSWERS, Scheme, fold

# By topic and value. A topic is a question's key for its labels, another name such as "question", or "" for any.
Values = Mapping[str, Mapping[str, str]]

MOST_ASKED = 40
TIE, NEITHER = "tie", "none"
# The topic of the words in which a model answers every evidence question.
STATE = "evidence state"

_TIES = {"tie", "tied", "draw", "equal", "same", "both", "bothgood", "tiebothgood", "equallygood", "nopreference"}
_TIES |= {"unentschieden", "gleich", "égalité", "empate"}
_NEITHERS = {"none", "neither", "bothbad", "tiebothbad", "botharebad", "equallybad"}
_AROUND_A_SIDE = {"model", "response", "answer", "output", "system", "option", "summary", "text", "side", "is", "the"}
_AROUND_A_SIDE |= {"better", "best", "wins", "win", "much", "slightly", "completion", "assistant", "translation"}
_NUMBER = re.compile(r"[-+]?\d+(?:\.0+)?")
_POINT_WITH_WORDS = re.compile(r"([-+]?\d+)\s*[-–—:=(.)]\s*[^\W\d][^\d]*|[^\W\d][^\d]*\(([-+]?\d+)\)")
_BETWEEN_TAGS = re.compile(r"\s*([,;#|\n])\s*")
_STATES = {
    word: state
    for state, words in {
        "documented": "yes y true 1 ja oui sí found present entailment entailed supported",
        "not_located": "no n false 0 nein non notfound notpresent absent missing notmentioned notstated silent neutral",
        "explicitly_missing": "contradiction contradicted",
        "ambiguous": "unclear uncertain unsure maybe partly partial partially",
    }.items()
    for word in words.split()
}
_SHORTEST_PASSAGE = 8
# "No assignment is permitted" is a passage, and "No relevant clause" is none.
_NO_PASSAGE = re.compile(
    r"\W*(?:no|none|not|nothing) (?:\w+ )?"
    r"(?:found|located|mentioned|stated|specified|applicable|available|relevant|quote|passage)\b[\w ]{0,30}\W*$",
    re.IGNORECASE,
)
_NO_TAGS = {"none", "no_error", "no-error", "no_errors", "[]"}


@dataclass
class Ask:
    """A question about one value. `answer` is what it is read as, "" if it is left out, and null until that is said."""

    topic: str
    value: str
    text: str
    # Each possible answer with its words. With none, the answer is typed.
    options: list[tuple[str, str]]
    answer: str | None = None
    likely: str | None = None
    # The words for the answer "", if that can be given.
    leaving: str | None = "Leave these out"
    # Whether the answer is the user's own, and not the usual meaning of the value.
    is_given: bool = False
    file: str = ""
    row: int | None = None
    count: int = 0

    def problem(self, at_terminal: bool) -> Problem:
        text = f"{self.text} It comes {self.count:,} times." if self.count > 1 else self.text
        if at_terminal:
            choices = " | ".join(option for option, _ in self.options[:20]) or self.topic.upper()
            flag = shlex.quote(f"{self.topic}:{self.value}={self.likely or choices}")
            others = f", or one of {choices}" if self.likely else ""
            text += f" Give --value {flag}{others}" + '; nothing after "=" leaves it out' * bool(self.leaving)
        return Problem(text, self.file, self.row, "values")


@dataclass
class Meanings:
    """The meanings that were given, and the values that were met and had to be asked about."""

    given: Values
    asks: dict[tuple[str, str], Ask] = field(default_factory=dict)
    # The file and row that are being read.
    place: tuple[str, int | None] = ("", None)

    def __post_init__(self) -> None:
        self._given = {
            (fold(topic), _plain(value)): meaning
            for topic, meanings in self.given.items()
            for value, meaning in meanings.items()
        }
        self._told: set[tuple[str, str]] = set()
        self._overruled: set[str] = set()
        self._asked: dict[str, int] = {}

    def meaning(self, topic: str, value: str, any_topic: bool = True) -> str | None:
        if not self._given:
            return None
        found = self._given.get((fold(topic), _plain(value)))
        return self._given.get(("", _plain(value))) if found is None and any_topic else found

    def met(self, topic: str, value: str) -> Ask | None:
        """The ask about this value, if it has been met before. This time is counted."""
        if ask := self.asks.get((topic, _plain(value))):
            ask.count += 1
        return ask

    def ask(self, ask: Ask, any_topic: bool = True) -> Ask:
        """Record an ask. A meaning that was given replaces its own answer."""
        if earlier := self.met(ask.topic, ask.value):
            return earlier
        if (given := self.meaning(ask.topic, ask.value, any_topic)) is not None:
            self._overruled.update([ask.topic] if given != ask.answer and _NUMBER.fullmatch(ask.value) else ())
            ask.answer, ask.is_given = given, True
        ask.file, ask.row, ask.count = *self.place, 1
        self._asked[ask.topic] = self._asked.get(ask.topic, 0) + (ask.answer is None)
        if self._asked[ask.topic] > MOST_ASKED:
            cause = f"{ask.text} More than {MOST_ASKED} such values are unknown, so check what this column is"
            raise Invalid(Problem(cause, *self.place))
        self.asks[ask.topic, _plain(ask.value)] = ask
        return ask

    def open_problems(self, at_terminal: bool) -> list[Problem]:
        """A problem for each ask that has no answer, and was not named before."""
        # 1 means yes beside 0, and the first side beside 2. Beside a number that is not known, it may mean anything.
        numbers = [ask for ask in self.asks.values() if _NUMBER.fullmatch(ask.value)]
        doubted = {ask.topic for ask in numbers if ask.answer is None} | self._overruled
        for ask in numbers:
            if ask.topic in doubted and ask.answer is not None and not ask.is_given:
                ask.answer, ask.likely = None, ask.answer
        found = {key: ask for key, ask in self.asks.items() if ask.answer is None and key not in self._told}
        self._told |= found.keys()
        return [ask.problem(at_terminal) for ask in found.values()]

    def list_asks(self) -> list[Ask]:
        """The asks as they were met. A model's words come last and name no row, which would tell what it said there."""
        states = sorted((ask for ask in self.asks.values() if ask.topic == STATE), key=lambda ask: fold(ask.value))
        return [*(ask for ask in self.asks.values() if ask.topic != STATE), *(replace(ask, row=None) for ask in states)]

    def notes(self) -> Iterator[str]:
        for ask in self.list_asks():
            # A question that is made unasked has a note of its own.
            if ask.answer is not None and (ask.is_given or ask.topic != "question"):
                words = dict(ask.options).get(ask.answer, ask.answer)
                done = f'read as "{words}"' if ask.answer else "left out"
                yield f'"{ask.value}" was {done}: {ask.count:,}.'


def _plain(value: str) -> str:
    return fold(value.partition(".")[0] if _NUMBER.fullmatch(value) else value)


def is_label(scheme: Scheme, cell: Any) -> bool:
    try:
        return bool(read_label(scheme, cell))
    except (Invalid, ValueError):
        return False


def usual_label(scheme: Scheme, text: str, means_success: bool = False) -> str | None:
    """The label that a value is commonly written for: `Y` or `1` for yes, and `4 - Good` for 4."""
    if scheme.numeric and (found := _POINT_WITH_WORDS.fullmatch(text)) and is_label(scheme, found[1] or found[2]):
        return found[1] or found[2]
    if scheme.numeric and (point := point_named(scheme, text)) and is_label(scheme, point):
        return point
    if not scheme.has_classes or (truth := _truth(text)) is None:
        return None
    same = [label for label in scheme.vocabulary if _truth(label) == truth]
    if not same and means_success and scheme.passing_labels:
        same = [label for label in scheme.vocabulary if scheme.passes(label) == truth]
    return same[0] if len(same) == 1 else None


def usual_state(text: str) -> str | None:
    """The answer to an evidence question that a value is commonly written for."""
    return fold(text) if fold(text) in EVIDENCE_STATES else _STATES.get("".join(words_of(_plain(text))))


def rating_number(text: str) -> float | None:
    """The number that a value is, or that it has beside its words, as in `4 - Good`."""
    with suppress(Invalid):
        return cells.number((found[1] or found[2]) if (found := _POINT_WITH_WORDS.fullmatch(text)) else text)
    return None


def _truth(text: str) -> bool | None:
    with suppress(Invalid):
        # An x is a tick to some and a cross to others.
        return None if text.casefold() == "x" else cells.boolean(_plain(text))
    return None


def _is_passage(quote: Any) -> bool:
    """Whether a cell of quotes holds one, and not just "n/a", "Not found" or the like."""
    return len(re.findall(r"\w", text := cells.key(quote) or "")) > _SHORTEST_PASSAGE and not _NO_PASSAGE.match(text)


def split_tags(scheme: Scheme | None, cell: Any) -> list[str]:
    """The labels in a cell that may hold several: a list, or names between commas, semicolons, # or |."""
    if isinstance(value := parse_nested(cell), list):
        return [text for each in value if (text := cells.key(each))]
    text, known = cells.key(cell) or "", set(map(fold, scheme.vocabulary if scheme else ()))
    if fold(text) in _NO_TAGS - known:
        return []
    pieces, tags = _BETWEEN_TAGS.split(text[1:-1] if text[:1] + text[-1:] in ("[]", "{}", "()") else text), []
    while pieces:
        # A label may have a comma in it, so the longest run of pieces that is a label counts as one.
        runs = ("".join(pieces[:end]) for end in range(min(len(pieces), 9), 1, -2))
        spaced = {re.sub(r"_?([,;#|])_?", r"\1", label): label for label in known}
        run = next((run for run in runs if fold(run) in spaced), None)
        tags.append(spaced[fold(run)] if run else pieces[0].strip("'\" "))
        pieces = pieces[len(_BETWEEN_TAGS.split(run or "")) + 1 :]
    return [tag for tag in tags if tag]


def usual_side(text: str) -> str | None:
    """The side that a winner's value commonly names, as a letter from "a"; or a tie, or that neither is good."""
    words = words_of(_plain(text))
    if (joined := "".join(words)) in _TIES | _NEITHERS:
        return TIE if joined in _TIES else NEITHER
    marks = [word for word in words if word not in _AROUND_A_SIDE]
    place = side_place(marks[0]) if len(marks) == 1 and not text.startswith("-") else None
    return None if place is None else chr(ord("a") + place)


def _without_side_words(header: str) -> str:
    """What is left of a header such as "Alder response" to name its tool. A mere mark of a side is no name."""
    left = " ".join(word for word in re.findall(r"[^\s_():]+", header) if word.casefold() not in OUTPUT)
    return header if usual_side(left) or left.isdigit() or not left else left


class LabelReader:
    """Reads the answers to one question."""

    def __init__(self, scheme: Scheme, meanings: Meanings) -> None:
        self.scheme, self._meanings = scheme, meanings
        self._plain: set[str] = set()
        points = range(int(scheme.bounds[0]), int(scheme.bounds[1]) + 1) if scheme.numeric else ()
        labels = scheme.vocabulary or [str(point) for point in (points if len(points) < 12 else ())]
        self._options = [(label, label.replace("_", " ")) for label in labels]
        self._options += [(NON_ANSWERS[0], "can't judge")] if labels and not scheme.tagged else []

    def read(self, cell: Any, means_success: bool = False, asks: bool = True) -> Any:
        """The cell as the importer takes it, or None to leave it out. Without `asks`, an unknown value stays."""
        scheme, text = self.scheme, cells.key(cell) or ""
        if scheme.free_text or text in self._plain:
            return cell
        if scheme.tagged and fold(text) not in NON_ANSWERS:
            if cells.is_missing(text) and fold(text) not in _NO_TAGS and not is_label(scheme, json.dumps([text])):
                return cell
            tags = [tag if self._is_own(tag) else self._ask(tag, None, asks) for tag in split_tags(scheme, cell)]
            return None if tags and not any(tags) else json.dumps([tag for tag in tags if tag], ensure_ascii=False)
        is_given = self._meanings.meaning(scheme.key, text, any_topic=False) is not None
        if not is_given and (is_label(scheme, cell) or self._is_gap(text)):
            if len(self._plain) < 10_000:
                self._plain.add(text)
            return cell
        return self._ask(text, usual_label(scheme, text, means_success), asks)

    def read_state(self, cell: Any, quote: Any) -> Any:
        """A model's answer to an evidence question. Each other word is asked about once, for all such questions."""
        if is_label(self.scheme, cell):
            return cell
        text = cells.key(cell) or ""
        if _truth(text) is False and _is_passage(quote):
            # It may have found that the text says no, or only the nearest passage.
            words = f'Where the model says "{text[:80]}" and quotes a passage, what does it mean?'
            ask = Ask(STATE, f"{text} with a quote", words, self._options, likely="explicitly_missing")
            return self._meanings.ask(ask).answer or None
        words = f'Where the model says "{text[:80]}", what does it mean?'
        return self._meanings.ask(Ask(STATE, text, words, self._options, usual_state(text))).answer or None

    def _words(self, text: str) -> str:
        shortened = text if len(text) <= 80 else f"{text[:80]}…"
        return f'Under the question "{self.scheme.prompt}", what does "{shortened}" mean?'

    def _is_own(self, tag: str) -> bool:
        return fold(tag) in map(fold, self.scheme.vocabulary)

    def _is_gap(self, text: str) -> bool:
        """Whether it is a rating that is missing, or a number that only the rest of its column can settle."""
        is_open = self.scheme.numeric and (cells.is_missing(text) or cells.number_habit(text) is cells.Habit.DOUBTFUL)
        return is_open and self._meanings.meaning(self.scheme.key, text) is None

    def _ask(self, text: str, usual: str | None, asks: bool) -> str | None:
        scheme, meanings = self.scheme, self._meanings
        if not asks and usual is None and meanings.meaning(scheme.key, text) is None:
            return text
        if not (ask := meanings.met(scheme.key, text)):
            words = self._words(text)
            starts = [label for label in scheme.vocabulary if fold(label).startswith(fold(text))]
            likely = starts[0] if len(starts) == 1 else None
            ask = meanings.ask(Ask(scheme.key, text, words, self._options, usual, likely))
            if ask.answer and not (self._is_own(ask.answer) or is_label(scheme, ask.answer)):
                ask.answer, ask.text = None, f'{words} "{ask.answer}" is none of its answers.'
        return ask.answer or None

    def read_winner(self, cell: Any, tools: Sequence[str], headers: Sequence[str]) -> int | str | None:
        """The place of the side that won, or else a label that holds for every pair, or None to leave it out."""
        scheme, text = self.scheme, cells.key(cell) or ""
        if self._meanings.meaning(scheme.key, text) is None:
            for names in (tools, headers, map(_without_side_words, headers)):
                if len(found := [place for place, name in enumerate(names) if fold(name) == fold(text)]) == 1:
                    return found[0]
            if fold(text) in (TIE, NEITHER, *NON_ANSWERS) or (len(tools) == 2 and is_label(scheme, text)):
                return fold(text)
        letters = [chr(ord("a") + place) for place in range(len(tools))]
        if not (ask := self._meanings.met(scheme.key, text)):
            words = self._words(text)
            options = [
                (letter, f"the output under {header} is better")
                for letter, header in zip(letters, headers, strict=True)
            ]
            options += [(TIE, "a tie"), (NEITHER, "neither is good"), (NON_ANSWERS[0], "can't judge")]
            marks = [split_side(words_of(header))[1] for header in headers]
            usual = letters[marks.index(_plain(text))] if _plain(text) in marks else usual_side(text)
            ask = self._meanings.ask(Ask(scheme.key, text, words, options, usual if usual in dict(options) else None))
            if ask.answer and ask.answer not in dict(options):
                named = [
                    letter for letter, name in zip(letters, headers, strict=True) if fold(name) == fold(ask.answer)
                ]
                side = named[0] if named else usual_side(ask.answer)
                ask.answer = side if side in dict(options) else {"win": "a", "loss": "b"}.get(ask.answer)
        return letters.index(ask.answer) if ask.answer in letters else ask.answer or None
