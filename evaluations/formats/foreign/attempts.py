"""What evaluation logs have in common, whichever program wrote them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Part(NamedTuple):
    """A piece of a case's input. Tools may differ in an `optional` one, which is then not shown."""

    name: str
    text: str
    optional: bool = False


class Verdict(NamedTuple):
    value: Any
    reason: str = ""


@dataclass(frozen=True)
class Setup:
    """A model as it was run. One model under two `variant`s in one task is two tools."""

    model: str
    variant: str = ""
    version: str = ""
    settings: dict[str, Any] = field(default_factory=dict)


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
    verdicts: dict[str, Verdict]
    failed: bool = False
    run: int = 1
    reference: str = ""
    seconds: float | None = None
    cost: float | None = None

    @property
    def case(self) -> str:
        return f"{self.task}/{self.sample}" if self.task else self.sample


class Log(NamedTuple):
    attempts: list[Attempt]
    notes: list[str]
