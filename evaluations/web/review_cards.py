"""A sheet's questions as the cards that a reviewer answers, with a key for each choice."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import assert_never

from django.template.loader import render_to_string

from evaluations.blinding.values import Ask, FoundPassage, OwnWork, Reveal, Sheet, ShownQuestion, Suggestion
from evaluations.schemes.answers import Address, Given
from evaluations.schemes.questions import TYPES, Scheme, fold

# The letters that are left out belong to actions, so that no key does two things.
CHOICE_KEYS = "123456789abcdghijlmqvwy"
MOST_SCALE_BUTTONS = 11


@dataclass(frozen=True)
class Option:
    label: str
    key: str


@dataclass(frozen=True)
class Card:
    ask: Ask
    question: ShownQuestion
    # Empty where the answer is typed.
    options: tuple[Option, ...]
    # For a question about a field: what the output has there, or None if it is missing.
    value: str | None = None
    # The rest is there only after the lock, but for what a sheet has as `aids`.
    blind: Given | None = None
    final: Given | None = None
    suggestion: Suggestion | None = None
    passages: tuple[FoundPassage, ...] = ()

    @property
    def address(self) -> Address:
        return (self.ask.question, self.ask.slot, self.ask.field)

    @property
    def kind(self) -> type[Scheme]:
        """Its question's type, whose class variables say how to draw it."""
        return TYPES[self.question.type]

    @property
    def cites(self) -> str:
        """The name by which the page knows the text that its spans point into."""
        return f"{self.ask.slot}-context" if self.question.judges == "retrieval" else self.ask.slot

    @property
    def differs(self) -> bool:
        if self.suggestion is None or self.blind is None:
            return self.suggestion is not None
        own, suggested = self.blind.label, self.suggestion.label
        return fold(own) != fold(suggested) if self.kind.free_text else own != suggested

    @property
    def revised(self) -> bool:
        return self.final != self.blind

    @property
    def blank(self) -> str:
        """Its HTML before the lock, without anything of this case."""
        return _draw_blank(self.ask, self.question, self.options)


@lru_cache(maxsize=512)
def _draw_blank(ask: Ask, question: ShownQuestion, options: tuple[Option, ...]) -> str:
    """Draw a card the first time that it is met. Most are the same on every case of a study."""
    return render_to_string("review/card.html", {"card": Card(ask, question, options), "mode": "answer"})


def blind_cards(sheet: Sheet) -> list[Card]:
    questions = {question.key: question for question in sheet.questions}
    slots = [output.slot for output in sheet.outputs]
    values = {(output.slot, field.name): field.value for output in sheet.outputs for field in output.fields}
    cards = [
        Card(ask, questions[ask.question], _options(questions[ask.question], slots), values.get((ask.slot, ask.field)))
        for ask in sheet.asks
    ]
    return _aided(cards, sheet.aids) if sheet.aids else cards


def locked_cards(work: OwnWork, shown: Reveal) -> list[Card]:
    """The cards of locked work, with their answers and suggestions, and those that differ first."""
    blind = {given.address: given for given in work.blind}
    final = {given.address: given for given in work.final}
    cards = [
        replace(card, blind=blind.get(card.address), final=final.get(card.address))
        for card in _aided(blind_cards(work.sheet), shown)
    ]
    return sorted(cards, key=lambda card: not card.differs)


def _aided(cards: list[Card], shown: Reveal) -> list[Card]:
    suggested = {(each.question, each.slot or "", each.field or ""): each for each in shown.suggestions}
    return [
        replace(
            card,
            suggestion=suggested.get(card.address),
            passages=tuple(passage for passage in shown.passages if passage.question == card.ask.question),
        )
        for card in cards
    ]


def _options(question: ShownQuestion, slots: list[str]) -> tuple[Option, ...]:
    control = TYPES[question.type].control
    match control:
        case "labels":
            return _keyed(question.labels)
        case "outputs":
            choices = _keyed([*slots, "tie", "none"])
            return (*choices[:-2], Option("=", "="), *choices[-2:]) if question.ranked else choices
        case "number":
            return _keyed_points(scale_points(question))
        case "text":
            return ()
    assert_never(control)


def _keyed_points(points: range) -> tuple[Option, ...]:
    if points.start < 0 or points.stop > 11:
        return _keyed(map(str, points))
    return tuple(Option(str(point), "t" if point == 10 else str(point)) for point in points)


def scale_points(question: ShownQuestion) -> range:
    """The points of a scale that has a button for each. Empty where the value is typed."""
    low, high = question.min, question.max
    # A scale from 0 to 1 is usually a proportion, which two buttons could not give.
    if isinstance(low, int) and isinstance(high, int) and 1 < high - low < MOST_SCALE_BUTTONS:
        return range(low, high + 1)
    return range(0)


def _keyed(labels: Iterable[str]) -> tuple[Option, ...]:
    return tuple(Option(label, CHOICE_KEYS[index : index + 1]) for index, label in enumerate(labels))
