"""The types of question: which labels each takes, what they need, and when they agree.

A label is always stored as text. `read` gives that text for whatever a person or a file wrote, and `typed`
gives the JSON value for it.
"""

import json
import math
import unicodedata
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from evaluations.errors import Invalid, Problem
from evaluations.schemes.validation import Strict, Text, validated

ABSTAIN, UNREADABLE = NON_ANSWERS = ("abstain", "unreadable")
DOCUMENTED = "documented"
EVIDENCE_STATES = {
    DOCUMENTED: "The text shows it. A mention or an intention is not enough.",
    "not_located": "Nothing was found. That says nothing about whether it is true.",
    "explicitly_missing": "The text says that it is absent or not so.",
    "ambiguous": "Passages conflict or can be read both ways.",
}

DEFAULT_TAGS = (
    "wrong_fact",
    "wrong_source",
    "wrong_number",
    "missed_condition",
    "extraction",
    "formatting",
    "language",
    "excessive_abstention",
    "privacy",
    "execution",
)
REWORK = ("usable", "minor_edit", "rewrite")
LABEL_LISTS = frozenset(("labels", "passing"))
# A preference as the other output of the pair has it.
OPPOSITE = {"win": "loss", "loss": "win"}

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")
]


def fold(label: object) -> str:
    """Labels match whatever their letter case and however their accents are stored, and a space matches `_`."""
    return "_".join(unicodedata.normalize("NFC", str(label)).casefold().replace("_", " ").split())


class Scheme(Strict):
    """One entry of study.toml's `[[questions]]`."""

    # Whether its items have a status. The others are counted.
    adjudicated: ClassVar[bool] = True
    # Whether a lock without it is incomplete.
    required: ClassVar[bool] = True
    # Fields that can change without changing what an answer means.
    wording: ClassVar[set[str]] = {"prompt", "guidance", "primary", "passing", "tolerance", "better"}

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

    @model_validator(mode="after")
    def _parts_are_of_outputs(self) -> Self:
        if (self.fields or self.judges == "retrieval") and (self.about != "output" or self.type == "preference"):
            raise ValueError('fields and judges are for a question with about = "output" that is not a preference')
        if self.fields and self.judges == "retrieval":
            raise ValueError("a question judges either fields or retrieval")
        if len(set(self.fields)) < len(self.fields):
            raise ValueError("a field is listed twice")
        return self

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The labels to choose from; empty for a scale or text."""
        return ()

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        return {fold(label): label for label in self.vocabulary}

    def read(self, given: object) -> str:
        """The stored form of a label, `abstain` and `unreadable` included. Raises ValueError with the cause."""
        return fold(given) if fold(given) in NON_ANSWERS else self._read(given)

    def _read(self, given: object) -> str:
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

    def consensus(self, labels: Sequence[str]) -> str | None:
        """The label that these answers make together, or None if they conflict."""
        return labels[0] if len(set(labels)) == 1 else None

    def definition(self) -> dict[str, Any]:
        unused = {name for name in ("fields", "judges") if getattr(self, name) == Scheme.model_fields[name].default}
        return self.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=unused)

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


class Evidence(Scheme):
    @property
    def vocabulary(self) -> tuple[str, ...]:
        return tuple(EVIDENCE_STATES)

    def lacks(self, label: str, spans: Sequence[object], note: str) -> str:
        if label in (DOCUMENTED, "explicitly_missing") and not spans:
            return f'"{label.replace("_", " ")}" needs a cited passage'
        if label == "ambiguous" and not (spans or note.strip()):
            return '"ambiguous" needs a cited passage or a note'
        return ""


class Labelled(Scheme):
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


class Choice(Labelled):
    passing: tuple[Name, ...] = Field((), alias="pass")

    @model_validator(mode="after")
    def _passing_are_labels(self) -> Self:
        if len(self.labels) < 2:
            raise ValueError("a choice needs at least two labels")
        if unknown := set(self.passing) - set(self.labels):
            raise ValueError(f'pass names "{unknown.pop()}", which is not one of the labels')
        return self


class Rework(Choice):
    """How much work an output needs: a choice whose labels are fixed, so that reports know what they mean."""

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


class Scale(Scheme):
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
    def stated_better(self) -> str | None:
        """The end that people are told is better. None where that is only the default, and may be untrue.

        That is so for a question about a case, and for one stored before a scale had a better end.
        """
        stated = self.about == "output" and "better" in self.model_fields_set
        return self.better if stated or self.better == "lower" else None

    @property
    def widest_gap(self) -> float:
        """How far apart ratings may be and still agree."""
        return (self.max - self.min) / 4 if self.tolerance is None else self.tolerance

    def consensus(self, labels: Sequence[str]) -> str | None:
        values = [float(label) for label in labels]
        # Rounded, or 0.4 and 0.1 would be more than 0.3 apart.
        if round(max(values) - min(values), 9) > self.widest_gap:
            return None
        return f"{math.fsum(values) / len(values):.12g}"


class Tags(Labelled):
    adjudicated = False
    required = False

    labels: Annotated[tuple[Name, ...], Field(min_length=1, max_length=200)] = DEFAULT_TAGS

    def read_tag(self, given: object) -> str:
        return Labelled._read(self, given)

    def _read(self, given: object) -> str:
        try:
            tags = json.loads(given) if isinstance(given, str) else given
        except ValueError:
            tags = None
        if not isinstance(tags, list | tuple):
            raise ValueError(f'tags are a JSON list, such as ["{self.labels[0]}"]')
        chosen = {self.read_tag(tag) for tag in tags}
        return json.dumps([label for label in self.labels if label in chosen], ensure_ascii=False)

    def _typed(self, label: str) -> Any:
        return json.loads(label)

    def consensus(self, labels: Sequence[str]) -> str | None:
        # Stored tags stand in the order that the labels had then.
        return super().consensus([self.read(label) for label in labels])


class Preference(Scheme):
    """A reviewer picks a slot, a ranking such as "B>A=C", "tie" or "none". Each pair's outcome is stored."""

    adjudicated = False

    about: Literal["case", "output"] = "output"
    # Whether reviewers put all the outputs in order, rather than pick the best.
    ranked: bool = False

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return ("win", "tie", "loss")

    def read_pick(self, given: object, slots: Sequence[str]) -> str:
        if self.ranked and fold(given) not in ("tie", "none", *NON_ANSWERS):
            return _read_ranking(str(given), slots)
        picks = {fold(pick): pick for pick in (*slots, "tie", "none", *NON_ANSWERS)}
        if fold(given) not in picks:
            raise ValueError(f'"{given}" is not one of {", ".join(slots)}, tie, none')
        return picks[fold(given)]

    @staticmethod
    def outcome(pick: str, slot: str, other_slot: str) -> str | None:
        """What a pick says of the output in `slot` against the one in `other_slot`. Nothing, if a third was best."""
        if pick in NON_ANSWERS:
            return pick
        if pick in ("tie", "none") or slot == other_slot:
            return "tie"
        ranks = {each: rank for rank, equals in enumerate(pick.split(">")) for each in equals.split("=")}
        if slot not in ranks and other_slot not in ranks:
            return None
        mine, theirs = ranks.get(slot, math.inf), ranks.get(other_slot, math.inf)
        return "tie" if mine == theirs else "win" if mine < theirs else "loss"


def _read_ranking(given: str, slots: Sequence[str]) -> str:
    ranks = [sorted(each.strip().upper() for each in equals.split("=")) for equals in given.split(">")]
    if sorted(each for equals in ranks for each in equals) != sorted(slots):
        raise ValueError(f'rank every output once, best first, as in "{">".join(slots)}", with = between equals')
    return ">".join(map("=".join, ranks)) if len(ranks) > 1 else "tie"


class FreeText(Scheme):
    adjudicated = False
    required = False

    def _read(self, given: object) -> str:
        return str(given)


TYPES: dict[str, type[Scheme]] = {
    "evidence": Evidence,
    "choice": Choice,
    "rework": Rework,
    "scale": Scale,
    "tags": Tags,
    "preference": Preference,
    "text": FreeText,
}


def read_scheme(definition: Mapping[str, Any], file: str = "") -> Scheme:
    within = f"questions.{definition.get('key', '?')}"
    kind = fold(definition.get("type", ""))
    if kind not in TYPES:
        raise Invalid(Problem(f"type must be one of {', '.join(TYPES)}", file=file, field=within))
    return validated(TYPES[kind], {**definition, "type": kind}, file, within)
