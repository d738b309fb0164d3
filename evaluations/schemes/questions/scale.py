"""A scale: a number in a range, of which one end is better."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from evaluations.schemes.questions.base import SUBJECT_FIELDS, Level, Measure, Scheme, fold


class Scale(Scheme):
    title = "Scale: a number in a range"
    form_fields = (*SUBJECT_FIELDS, "min", "max", "better", "level", "tolerance", "primary")
    control = "number"
    required = True
    adjudicated = True
    has_classes = False
    numeric = True
    free_text = False
    typed_as_text = False
    measure = Measure("mean_rating", "Mean rating", "mean rating")

    min: float = 1
    max: float = 5
    # The end at which the good outputs are: "lower" for a count of errors, or a grade from 1 down to 6.
    better: Annotated[Literal["higher", "lower"], BeforeValidator(fold)] = "higher"
    level: Literal["ordinal", "interval"] = "ordinal"
    tolerance: Annotated[float, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min >= self.max:
            raise ValueError("max must be greater than min")
        return self

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return ()

    def _read(self, given: object) -> str:
        try:
            value = float(str(given))
        except ValueError:
            value = math.nan
        if not self.min <= value <= self.max:
            raise ValueError(f'"{given}" is not a number from {self.min:g} to {self.max:g}')
        return f"{value + 0:.12g}"

    def _typed(self, label: str) -> int | float:
        value = float(label)
        return int(value) if value.is_integer() else value

    @property
    def agreement_level(self) -> Level:
        return self.level

    @property
    def categories(self) -> int:
        return int(self.width) + 1

    @property
    def widest_gap(self) -> float:
        return self.width / 4 if self.tolerance is None else self.tolerance

    def label_code(self, label: str) -> float:
        return float(label)

    def consensus(self, labels: Sequence[str]) -> str | None:
        values = [float(label) for label in labels]
        # Rounded, or 0.4 and 0.1 would be more than 0.3 apart.
        if round(max(values) - min(values), 9) > self.widest_gap:
            return None
        return f"{math.fsum(values) / len(values):.12g}"

    @property
    def scores_tools(self) -> bool:
        return self.about == "output"

    @property
    def ends(self) -> tuple[float, float]:
        return (self.max, self.min) if self.better == "lower" else (self.min, self.max)

    def label_value(self, label: str) -> float:
        worst, best = self.ends
        return (float(label) - worst) / (best - worst) + 0

    @property
    def bands(self) -> tuple[str, ...]:
        return ()

    @property
    def stated_better(self) -> str | None:
        """The end that people are told is better. None where that is only the default, and may be untrue.

        That is so for a question about a case, and for one stored before a scale had a better end.
        """
        stated = self.about == "output" and "better" in self.model_fields_set
        return self.better if stated or self.better == "lower" else None

    def with_defaults_from(self, stored: Scheme) -> Self:
        # Falling back on the default would turn the scale round unasked.
        if isinstance(stored, Scale) and "better" not in self.model_fields_set:
            return self.model_copy(update={"better": stored.better})
        return self
