"""Bases for the types whose labels are names, which agree only when they are equal."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from evaluations.schemes.questions.base import NON_ANSWERS, Level, Measure, Name, Scheme


class Nominal(Scheme, ABC):
    numeric = False

    def _read(self, given: object) -> str:
        return self.read_listed(given)

    @property
    def agreement_level(self) -> Level:
        return "nominal"

    @property
    def categories(self) -> int:
        return len(self.vocabulary)

    @property
    def widest_gap(self) -> float:
        return 0

    def label_code(self, label: str) -> float:
        return self.vocabulary.index(label)

    def consensus(self, labels: Sequence[str]) -> str | None:
        return labels[0] if len(set(labels)) == 1 else None

    @property
    def ends(self) -> tuple[float, float]:
        return 0, 1


class Classed(Nominal, ABC):
    """An answer is one of a few classes. Those that pass give a tool its score."""

    control = "labels"
    required = True
    adjudicated = True
    has_classes = True
    free_text = False
    typed_as_text = True
    measure: ClassVar[Measure | None] = Measure("pass_rate", "Pass rate", "pass rate")

    @property
    @abstractmethod
    def passing_labels(self) -> tuple[str, ...]:
        """The classes that count as success."""

    @property
    def scores_tools(self) -> bool:
        return self.about == "output" and bool(self.passing_labels)

    def label_value(self, label: str) -> float:
        return float(label in self.passing_labels)

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(sorted(self.vocabulary, key=self.label_value, reverse=True))[::-1]


class Labelled(Nominal, ABC):
    """Its author lists the labels."""

    labels: Annotated[tuple[Name, ...], Field(min_length=1, max_length=200)]

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.labels

    @model_validator(mode="after")
    def _labels_are_distinct(self) -> Self:
        if len(self._by_fold) < len(self.labels):
            raise ValueError("two labels differ only in letter case or spacing")
        if reserved := self._by_fold.keys() & NON_ANSWERS:
            raise ValueError(f'"{reserved.pop()}" can be given for any question, so it cannot be a label')
        return self
