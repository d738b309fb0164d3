"""The values that every section of a report uses."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator

from evaluations.stats.estimate import Estimate

# A whole number stays one in the JSON.
Number = int | float
Range = tuple[Number, Number]
ESTIMATE_COLUMNS = ("value", "low", "high", "count", "n", "families", "reason")


def _describe_defaults(schema: dict[str, Any], model: type["Figures"]) -> None:
    schema["required"] = [name for name in schema.get("required", ()) if name not in model.stored_defaults]


class Figures(BaseModel):
    """A part of a report. A field with a default is left out of the JSON unless it is given."""

    model_config = ConfigDict(
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        json_schema_extra=_describe_defaults,
    )
    # For the fields that an earlier release did not store. `report.py` sets them all.
    stored_defaults: ClassVar[dict[str, object]] = {}

    @model_validator(mode="before")
    @classmethod
    def _add_stored_defaults(cls, given: object) -> object:
        return cls.stored_defaults | given if cls.stored_defaults and isinstance(given, dict) else given

    @classmethod
    def taken_from(cls, larger: "Figures") -> Self:
        """Copy this model's fields, and no others, from one that has more."""
        return cls(**{name: getattr(larger, name) for name in cls.model_fields})

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class Units(Figures):
    """How much a figure covers."""

    cases: int
    families: int
    items: int


@dataclass(frozen=True, kw_only=True)
class LinkedEstimate(Estimate):
    """An estimate, with the query that opens its `rows`."""

    rows: str


class LinkedCount(Figures):
    count: int
    rows: str


Severity = Literal["serious", "caution", "note"]
CheckKey = Literal["origin", "support", "unit", "fresh", "task", "helps"]
Assessment = Literal["good", "warn", "bad"]
Action = Literal[
    "invite_reviewers",
    "add_cases",
    "run_audit",
    "read_audit",
    "split_by_family",
    "read_looks",
    "read_mappings",
    "record_rules",
    "plan_trial",
    "read_trial",
]


@dataclass(frozen=True)
class Finding:
    """Something that the figures do not support, and what to do about it. `rows` opens its items."""

    code: str
    severity: Severity
    text: str
    next_step: str
    rows: str | None = None


@dataclass(frozen=True)
class Example:
    """One of the `count` items that `rows` opens: its case, what it is `about`, and an excerpt."""

    rows: str
    count: int
    case: str
    about: str
    text: str


@dataclass(frozen=True)
class Check:
    """An answer to one of the six questions. `action` is what would improve it."""

    key: CheckKey
    answer: str
    assessment: Assessment
    text: str
    action: Action | None = None


@dataclass(frozen=True, kw_only=True)
class CheckWithQuestion(Check):
    """An answer, with its `question` in words."""

    question: str


@dataclass(frozen=True)
class Tile:
    """One of the four figures at the head of a report."""

    title: str
    figure: str
    note: str
    rows: str | None = None
    tone: str = ""


def cells(estimate: Estimate) -> list[object]:
    """Give an estimate's cells under ESTIMATE_COLUMNS."""
    return [getattr(estimate, name) for name in ESTIMATE_COLUMNS]


Settings = TypeVar("Settings", bound=BaseModel)


def with_every_field(settings: Settings) -> Settings:
    """Copy a model so that its defaults count as given, and so appear in the JSON."""
    return settings.model_validate(settings.model_dump())
