"""What evaluation logs have in common, whichever program wrote them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evaluations.conversations.blocks import THINKING
from evaluations.formats.foreign.conversion import digest

Message = dict[str, Any]
"""A message in any shape that `conversations.messages` reads."""


SUB_AGENT = "sub-agent"
"""The speaker of what a model said outside the run's own conversation. That is never the final answer."""


class Part(NamedTuple):
    """A piece of a case's input. Tools may differ in an `optional` one, which is then not shown."""

    name: str
    text: str
    optional: bool = False
    # The speaker of an earlier turn of a conversation. Parts without one make up its last turn.
    role: str = ""
    # The messages that stand for it, where it is more than a text.
    messages: tuple[Message, ...] = ()
    # An earlier turn that is known to be an example, and no part of the case's own conversation.
    is_example: bool = False


class Verdict(NamedTuple):
    """A score. None is a scorer's failure."""

    value: Any
    reason: str = ""
    # "correct" if the program that wrote it says that a high score is a right answer. Otherwise `scores` decides.
    means: str = ""


@dataclass(frozen=True)
class Setup:
    """A model as it was run. `identity` names the tools from it."""

    model: str
    # The `fingerprint` of the settings that belong to the model. Another one is another tool.
    variant: str = ""
    version: str = ""
    # The few settings that are safe to store.
    settings: dict[str, Any] = field(default_factory=dict)
    # The `fingerprints` of those that a task brings, such as its prompt. They count where they differ within a task.
    task_settings: dict[str, str] = field(default_factory=dict)
    # Further safe facts by which people can tell two tools of one model apart.
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Attempt:
    """One tool's try at one case."""

    file: str
    row: int
    task: str
    sample: str
    parts: tuple[Part, ...]
    setup: Setup
    evaluation: str
    """Which execution this came from. The same one in two files, as after scoring again, is not a second run."""
    text: str
    """The last answer."""
    verdicts: dict[str, Verdict]
    failed: bool = False
    run: int = 1
    reference: str = ""
    seconds: float | None = None
    cost: float | None = None
    messages: tuple[Message, ...] = ()
    """All that followed the input, where that is more than `text`."""
    instructions: Iterable[str] = ()
    """Its system messages and prompt templates. Those that all tools share are shown as the policy."""
    filed_under: str = ""
    """Its case's key, if that is not its id."""

    @property
    def case(self) -> str:
        return self.filed_under or (f"{self.task}/{self.sample}" if self.task else self.sample)

    @property
    def mark(self) -> str:
        """What it is known by when it is imported again."""
        return digest(f"{self.evaluation} {self.run} {self.error} {self.text}")

    @property
    def error(self) -> str:
        """Why a run gave no output, in fixed words: a provider's message names the provider and can quote a key."""
        if self.failed:
            return "The run failed."
        return "" if THINKING.sub("", self.text).strip() or self.messages else "The run gave no text."


class Log(NamedTuple):
    attempts: list[Attempt]
    notes: list[str]
    # How often each thing was left out, by what it is.
    left_out: Counter[str] | None = None


Outputs = dict[tuple[str, str, int], Attempt]
"""Attempts by case, tool and run."""
