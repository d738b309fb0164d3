"""A study's rules: study.toml without its slug, title and questions."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from evaluations.schemes.decision import Typed
from evaluations.schemes.questions import Name
from evaluations.schemes.validation import Strict, Text

Names = Annotated[tuple[Name, ...], Field(max_length=500)]
Quota = Annotated[int, Field(ge=1, le=10_000_000)]
PassMark = Annotated[int, Field(ge=1, le=100)]
CheckEvery = Annotated[int, Field(ge=2, le=1_000)]
Due = Annotated[date, Field(ge=date(2000, 1, 1))]


class Masking(Strict):
    """Changes to the list of names that are hidden in outputs, which starts with the tools and well-known vendors."""

    names: Names = ()
    # These count as ordinary words: hidden only in an introduction or, for a tool's name, with a capital.
    ordinary: Names = ()


class Facts(Strict):
    """What is known about a tool or a model. Hidden until unblinding."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    version: Text | None = None
    settings: Any = None
    # Other names by which a tool's outputs may call it.
    aliases: Names | None = None
    # The splits that a model saw; None means unknown.
    trained_on: tuple[Text, ...] | None = None

    @property
    def is_baseline(self) -> bool:
        """Whether it was fitted here, by `audits.baseline`."""
        return (self.model_extra or {}).get("baseline") is True


class Example(Strict):
    """A worked example, which reviewers find with the guidance."""

    text: Annotated[Text, Field(min_length=1, max_length=20_000)]
    answer: Annotated[Text, Field(min_length=1, max_length=500)]
    why: Annotated[Text, Field(max_length=20_000)] = ""


class Protocol(Strict):
    reviewers: int = Field(2, ge=1, le=100)
    # The share of families that get `reviewers` answers; the rest get one. See `studies.overlap`.
    overlap: Annotated[float, Field(ge=0, le=1), Typed] = 1
    # An export writes it, so that its import draws the same families. Without it, the study's seed decides.
    overlap_seed: int | None = Field(None, ge=0, lt=2**31)
    stop: Literal["never", "when_decided"] = "never"
    suggestions: Literal["after", "never"] = "after"
    reference: Literal["review", "imported"] = "review"
    suggest_from: Text | None = None
    model_reviewers: bool = False
    guidance: Text = ""
    examples: Annotated[tuple[Example, ...], Field(max_length=100)] = ()
    outputs_per_task: int = Field(4, ge=2, le=26)
    render: Literal["auto", "text", "markdown", "conversation", "json"] = "auto"
    masking: Masking = Masking()
    # It tells reviewers the tools' names, so it is off unless asked for.
    guess_tools: bool = False
    # Whether reviewers may see the rulings that differ from their answers, with the reasons.
    feedback: bool = True
    # The most screens that one person is dealt, the percentage that passes practice, and screens to a hidden check.
    quota: Quota | None = None
    pass_mark: PassMark | None = None
    check_every: CheckEvery = 10
    # The last day of review, as planned. Nothing stops on it.
    due: Due | None = None
    # The splits that stay out of reports until someone gives a reason; see `audits.seals`.
    sealed: tuple[Text, ...] = ()
    models: dict[Text, Facts] = {}
    tools: dict[Text, Facts] = {}

    def is_sealed(self, split: str) -> bool:
        return any(name.casefold() == split.casefold() for name in self.sealed)

    @property
    def baselines(self) -> list[str]:
        return [name for name, facts in self.models.items() if facts.is_baseline]

    @property
    def counted_origins(self) -> tuple[str, ...]:
        """Whose blind answers fill seats and make the reference."""
        return ("human", "model", "rule") if self.model_reviewers else ("human",)
