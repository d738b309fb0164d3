"""What every type of question must say of itself, and what they all share.

A label is always stored as text. `read` gives that text for whatever a person or a file wrote, and `typed`
gives the JSON value for it.
"""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, StringConstraints, model_validator

from evaluations.schemes.validation import Strict, Text

ABSTAIN, UNREADABLE = NON_ANSWERS = ("abstain", "unreadable")
LABEL_LISTS = frozenset(("labels", "passing"))
# The form fields that say what a question is asked of.
SUBJECT_FIELDS = ("about", "fields", "judges")

# A button for each label; a button for each output; a scale's points or a box for a number; a box for text.
Control = Literal["labels", "outputs", "number", "text"]
Level = Literal["nominal", "ordinal", "interval"]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")
]


def fold(label: object) -> str:
    """Normalise a label for matching.

    Labels match whatever their letter case and however their accents are stored, and a space matches `_`.
    """
    return "_".join(unicodedata.normalize("NFC", str(label)).casefold().replace("_", " ").split())


class Measure(NamedTuple):
    """What a tool's score is called: in the report's JSON, as a heading, and within a sentence."""

    key: str
    title: str
    words: str


class Scheme(Strict, ABC):
    """One entry of study.toml's `[[questions]]`.

    Each type sets every class variable that has no value here, and has every abstract member.
    """

    # How the Set-up tab offers it, and the fields that its form has beyond those that all have.
    title: ClassVar[str]
    form_fields: ClassVar[tuple[str, ...]]
    # What reviewers answer it with.
    control: ClassVar[Control]
    # Whether a lock without it is incomplete.
    required: ClassVar[bool]
    # Whether its items have a status. The others are counted.
    adjudicated: ClassVar[bool]
    # Whether an answer is one of a few classes, so that it is right or wrong.
    has_classes: ClassVar[bool]
    # Whether its labels are numbers, so that its score is a mean in their units. Any other score is a rate.
    numeric: ClassVar[bool]
    # Whether answers are the reviewer's own words, which are neither counted nor compared.
    free_text: ClassVar[bool]
    # Whether a label's JSON value is its stored text.
    typed_as_text: ClassVar[bool]
    # None if no question of this type scores tools.
    measure: ClassVar[Measure | None]

    # Features that a type has only if it says so. Its items are pairs of outputs:
    paired: ClassVar[bool] = False
    # An answer is a set of tags, which can have marks and gates:
    tagged: ClassVar[bool] = False
    # Its labels are the evidence states, which rest on cited passages:
    cites_evidence: ClassVar[bool] = False
    # Its labels say how much work an output needs, which has a cost:
    rates_rework: ClassVar[bool] = False

    # Fields that can change without changing what an answer means.
    wording: ClassVar[set[str]] = {"prompt", "guidance", "primary", "passing", "tolerance", "better"}
    # Lets a template read a type's class variables.
    do_not_call_in_templates: ClassVar[bool] = True

    key: Name
    prompt: Annotated[Text, Field(min_length=1)]
    type: str
    about: Literal["case", "output"] = "case"
    guidance: Text = ""
    primary: bool = False
    # For extraction: it is asked of each of these fields of an output's JSON. A dot leads into an object or a list.
    fields: Annotated[tuple[Name, ...], Field(max_length=200)] = ()
    # "retrieval" is asked of an output's context, where it has one, and its spans point into that.
    judges: Literal["generation", "retrieval"] = "generation"

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """Refuse an incomplete type as it is defined. A base for other types lists `ABC` among its own."""
        missing = cls.__abstractmethods__ | {name for name in Scheme.__class_vars__ if not hasattr(cls, name)}
        if missing and ABC not in cls.__bases__:
            raise TypeError(f"The question type {cls.__name__} lacks {', '.join(sorted(missing))}.")

    @model_validator(mode="after")
    def _parts_are_of_outputs(self) -> Self:
        if (self.fields or self.judges == "retrieval") and (self.about != "output" or self.paired):
            raise ValueError('fields and judges are for a question with about = "output" that is not a preference')
        if self.fields and self.judges == "retrieval":
            raise ValueError("a question judges either fields or retrieval")
        if len(set(self.fields)) < len(self.fields):
            raise ValueError("a field is listed twice")
        return self

    # Labels

    @property
    @abstractmethod
    def vocabulary(self) -> tuple[str, ...]:
        """The labels to choose from; empty for a scale or text."""

    @property
    def tags(self) -> tuple[str, ...]:
        return self.vocabulary if self.tagged else ()

    @property
    def ranks_outputs(self) -> bool:
        return False

    @property
    def blank(self) -> str:
        """What is stored when it is not required and is left out. Empty for nothing."""
        return ""

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        return {fold(label): label for label in self.vocabulary}

    def read(self, given: object) -> str:
        """The stored form of a label, `abstain` and `unreadable` included. Raises ValueError with the cause."""
        return fold(given) if fold(given) in NON_ANSWERS else self._read(given)

    @abstractmethod
    def _read(self, given: object) -> str:
        """As `read`, for what is neither `abstain` nor `unreadable`."""

    def read_answer(self, given: object, slots: Sequence[str]) -> str:
        """As `read`, for what a reviewer chose on a screen that has outputs in these slots."""
        return self.read(given)

    def read_listed(self, given: object) -> str:
        """The one label of the vocabulary that this names. Raises ValueError with the cause."""
        try:
            return self._by_fold[fold(given)]
        except KeyError:
            raise ValueError(f'"{given}" is not one of {", ".join(self.vocabulary)}') from None

    def typed(self, label: str) -> Any:
        return label if label in NON_ANSWERS else self._typed(label)

    def _typed(self, label: str) -> Any:
        return label

    def lacks(self, label: str, spans: Sequence[object], note: str) -> str:
        """What an answer given here still needs, if anything. Imported answers are not held to it."""
        return ""

    # Agreement

    @property
    @abstractmethod
    def agreement_level(self) -> Level:
        """How alpha weighs the distance between two labels."""

    @property
    @abstractmethod
    def categories(self) -> int:
        """How many different answers there can be, which sets the agreement to expect by chance."""

    @property
    @abstractmethod
    def widest_gap(self) -> float:
        """How far apart answers may be and still agree."""

    @abstractmethod
    def label_code(self, label: str) -> float:
        """A number for an item's label, by which labels are ordered and their agreement is computed."""

    @abstractmethod
    def consensus(self, labels: Sequence[str]) -> str | None:
        """The label that these answers make together, or None if they conflict."""

    def counted_as(self, label: str) -> Sequence[str]:
        """The names whose support an answer adds to."""
        return [label]

    # Scores

    @property
    @abstractmethod
    def scores_tools(self) -> bool:
        """Whether this question, as it is set up, gives each tool a score."""

    @property
    @abstractmethod
    def ends(self) -> tuple[float, float]:
        """The worst score and the best, in its own units."""

    @abstractmethod
    def label_value(self, label: str) -> float:
        """What a label is worth to its output's tool, from 0 for the worst to 1 for the best."""

    @property
    @abstractmethod
    def bands(self) -> tuple[str, ...]:
        """The groups in which a tool's answers are shown, from the worst. Numbers are grouped by the report."""

    def band_of(self, label: str) -> str:
        return label

    @property
    def bounds(self) -> tuple[float, float]:
        return min(self.ends), max(self.ends)

    @property
    def width(self) -> float:
        return max(self.ends) - min(self.ends)

    @property
    def score_range(self) -> tuple[float, float] | None:
        """The lowest and highest score that it can give a tool. None if it gives none."""
        return self.bounds if self.scores_tools else None

    @property
    def lower_is_better(self) -> bool:
        return self.ends != self.bounds

    @property
    def stated_better(self) -> str | None:
        """The end that people are told is better, if they are told."""
        return None

    @property
    def passing_labels(self) -> tuple[str, ...]:
        return ()

    def passes(self, label: str) -> bool | None:
        """Whether a label passes. None for an abstention, or anything else that is not one of its classes."""
        return label in self.passing_labels if self.has_classes and label in self.vocabulary else None

    # Its definition

    def definition(self) -> dict[str, Any]:
        unused = {name for name in ("fields", "judges") if getattr(self, name) == Scheme.model_fields[name].default}
        return self.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=unused)

    def with_defaults_from(self, stored: "Scheme") -> Self:
        """This question as an edit of a stored one, which keeps what must not fall back on a default."""
        return self

    def means_the_same_as(self, other: "Scheme") -> bool:
        """Whether an answer to one is an answer to the other. The order and spelling of labels do not matter."""
        return self.without_spelling(self.wording) == other.without_spelling(self.wording)

    def without_spelling(self, left_out: Set[str] = frozenset()) -> dict[str, Any]:
        """Its fields, with labels as folded sets."""
        fields = self.model_dump(exclude=set(left_out))
        return {name: set(map(fold, value)) if name in LABEL_LISTS else value for name, value in fields.items()}

    def spell(self, typed: Any) -> Any:
        """A label or a list of tags in this question's spelling. Anything else stays as it is."""
        if isinstance(typed, list | tuple):
            return type(typed)(map(self.spell, typed))
        return self._by_fold.get(fold(typed), typed) if isinstance(typed, str) else typed

    def spelled_as(self, labels: Sequence[str]) -> "Scheme":
        """This question, with each label spelled as its match among these."""
        if not labels:
            return self
        known, fields = {fold(label): label for label in labels}, self.model_dump(exclude_unset=True)
        for name in LABEL_LISTS & type(self).model_fields.keys():
            fields[name] = [known.get(fold(label), label) for label in getattr(self, name)]
        return type(self).model_validate(fields, by_name=True)
