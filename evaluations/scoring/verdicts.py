"""What a scorer is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from evaluations.conversations.parts import NOT_SHOWN, Part, Transcript
from evaluations.conversations.plain_form import plain_form
from evaluations.conversations.turns import Unshown
from evaluations.formats.documents.model_quotes import ModelQuote
from evaluations.schemes.questions import Scheme
from evaluations.schemes.scorers import label_for

# Whose error a failure is, by whether reviewers passed the output and what the scorer said.
FAULTS = {(True, "fail"): "scorer", (False, "pass"): "tool_missed", (False, "fail"): "tool_caught"}
FAULT_WORDS = {
    "scorer": "Scorer's error: it failed a right output",
    "tool_missed": "Tool's error, and the scorer's for passing it",
    "tool_caught": "Tool's error, which the scorer caught",
}


class Fault(Enum):
    """What a failure is due to, which decides whether the run goes on."""

    # This input, which says nothing about the next.
    INPUT = auto()
    UNKNOWN = auto()
    # The endpoint's trouble, so a few in a row stop the run.
    SERVER = auto()
    # The key, the credit, the address or the model's name. It stops the run at once.
    SETUP = auto()


@dataclass(frozen=True)
class ScorerInput:
    """An output or a probe with its case. It has no tool's name, so that a grader is as blind as a reviewer."""

    scheme: Scheme
    prompt: str
    document: str
    reference: str
    # None for a question about the case.
    output: str | None
    # The output's, if it is a conversation or has pictures.
    parts: tuple[Part, ...] = ()
    policy: str = ""
    # How many the case has. No scorer sees them.
    case_pictures: int = 0

    @property
    def answer(self) -> str:
        """The output's final answer, which is what a rule is matched against."""
        return Transcript(self.output or "", self.parts).answer

    @cached_property
    def shown(self) -> str:
        """The output as a reviewer reads it, but with its names."""
        form = plain_form(self.output or "")
        return form.transcript.text if form else self.output or ""

    @property
    def holds_picture(self) -> bool:
        """Whether the output has a picture, stored or not."""
        return any(part.kind == "picture" for part in self.parts) or f"{NOT_SHOWN}{Unshown.PICTURE}" in self.shown

    @property
    def has_no_words(self) -> bool:
        return bool(self.parts) and all(part.kind in ("picture", "omitted") for part in self.parts)


@dataclass(frozen=True)
class Verdict:
    """The fields of a `Prediction`. It has a label or an error, never both."""

    label: str = ""
    error: str = ""
    rationale: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    quotes: list[ModelQuote] = field(default_factory=list)
    fault: Fault = Fault.INPUT


NO_WORDS = Verdict(error="The output has no words to score.")
Judge = Callable[[ScorerInput], Verdict]


def pass_fail_verdict(subject: ScorerInput, passed: bool, rationale: str) -> Verdict:
    return Verdict(label_for(subject.scheme, passed), rationale=rationale)


def outcome(scheme: Scheme, label: str, error: str) -> str:
    """A stored verdict in one word."""
    return "error" if error else {True: "pass", False: "fail", None: "undecided"}[scheme.passes(label)]


def quoted(text: str) -> str:
    return f"“{text if len(text) <= 200 else text[:200] + '…'}”"
