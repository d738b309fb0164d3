"""A study's rules: study.toml without its slug, title and questions."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from evaluations.schemes.validation import Strict, Text


class Facts(Strict):
    """What is known about a tool or a model. Hidden until unblinding."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    version: Text | None = None
    settings: Any = None
    # The splits that a model saw; None means unknown.
    trained_on: tuple[Text, ...] | None = None


class Protocol(Strict):
    reviewers: int = Field(2, ge=1, le=100)
    suggestions: Literal["after", "never"] = "after"
    reference: Literal["review", "imported"] = "review"
    suggest_from: Text | None = None
    model_reviewers: bool = False
    guidance: Text = ""
    models: dict[Text, Facts] = {}
    tools: dict[Text, Facts] = {}

    @property
    def counted_origins(self) -> tuple[str, ...]:
        """Whose blind answers fill seats and make the reference."""
        return ("human", "model", "rule") if self.model_reviewers else ("human",)
