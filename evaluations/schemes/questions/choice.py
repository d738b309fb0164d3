"""A choice among its author's labels, and rework, whose labels are fixed."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from evaluations.schemes.questions.base import SUBJECT_FIELDS, Name
from evaluations.schemes.questions.nominal import Classed, Labelled

REWORK = ("usable", "minor_edit", "rewrite")


class Choice(Labelled, Classed):
    title = "Choice: one of your labels"
    form_fields: ClassVar[tuple[str, ...]] = (*SUBJECT_FIELDS, "labels", "pass", "primary")

    passing: tuple[Name, ...] = Field((), alias="pass")

    @model_validator(mode="after")
    def _passing_are_labels(self) -> Self:
        if len(self.labels) < 2:
            raise ValueError("a choice needs at least two labels")
        if unknown := set(self.passing) - set(self.labels):
            raise ValueError(f'pass names "{unknown.pop()}", which is not one of the labels')
        return self

    @property
    def passing_labels(self) -> tuple[str, ...]:
        return self.passing


class Rework(Choice):
    """How much work an output needs: a choice whose labels are fixed, so that reports know what they mean."""

    title = "Rework: usable, minor edit or rewrite"
    form_fields = ("fields", "judges", "pass", "primary")
    rates_rework = True

    type: Annotated[str, AfterValidator(lambda _: "choice")]
    about: Literal["output"] = "output"
    labels: tuple[Name, ...] = REWORK
    passing: tuple[Name, ...] = Field(REWORK[:2], alias="pass")

    @model_validator(mode="after")
    def _labels_are_fixed(self) -> Self:
        if self.labels != REWORK:
            raise ValueError(f"the labels of rework are {', '.join(REWORK)}; for others, use a choice")
        return self

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"type": "rework"}
