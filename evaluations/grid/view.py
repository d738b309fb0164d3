"""What a grid is asked to show. An address holds all of it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlencode

from pydantic import ConfigDict, Field

from evaluations.errors import Invalid
from evaluations.schemes.status import Status
from evaluations.schemes.validation import Strict, Text, validated
from evaluations.stats.changes import Change

META, COLUMN, TOOLS = "meta.", "column.", "tools."
QUESTIONS = "questions"
# Columns of a case that are filtered, sorted and shown as its metadata is.
OWN_COLUMNS = ("family", "split", "kind")
MOST_VALUES = 100

Values = Annotated[tuple[Text, ...], Field(max_length=MOST_VALUES)]


class GridView(Strict):
    """Filters narrow one another, and the values of one filter are alternatives.

    Those from `question` to `model` must all hold for one and the same answer.
    """

    model_config = ConfigDict(extra="ignore")

    words: Annotated[Text, Field(max_length=200)] = Field("", description="A phrase in a text, an output or a note.")
    case: Text = Field("", description="One case's key.")
    excluded: bool | None = Field(None, description="Only the excluded cases, or only those that count.")
    skipped: bool = Field(False, description="A reviewer skipped the case.")
    failed: bool = Field(False, description="A run failed: one of `tool`, if that is given.")
    meta: Annotated[dict[Text, Values], Field(max_length=20)] = Field({}, description="Given as `meta.COLUMN=VALUE`.")

    version: Text = Field("", description="The tool that stands beside the baseline. By default the newest.")
    change: tuple[Change, ...] = Field((), description="How `version` differs from the baseline on the case.")
    new_error: bool = Field(False, description="A lead confirmed a gate's tag on `version`, and not on the baseline.")

    question: Text = Field("", description="A question's key.")
    status: tuple[Status, ...] = ()
    tool: Text = ""
    label: Values = Field((), description="A label, a tag, or `win`, `tie` or `loss` for `tool`.")
    at_least: float | None = Field(None, description="The lowest score, on a scale.")
    at_most: float | None = None
    noted: bool = Field(False, description="A reviewer left a note.")
    reviewers_disagree: bool = False
    model_disagrees: bool = Field(False, description="A prediction differs from the label.")
    model: Text = Field("", description="The model that must disagree; by default, any.")

    report: Annotated[int, Field(ge=1, le=2**31 - 1)] | None = Field(None, description="A report's number.")
    counted: Annotated[Text, Field(max_length=5_000)] = Field("", description="A `rows` value of that report.")
    reference: Literal["", "review", "imported"] = Field("", description="Whose labels are shown.")

    columns: Text = Field("", description="`questions`, or `tools.KEY` for the tools on one question.")
    show: Annotated[tuple[Text, ...], Field(max_length=20)] = Field((), description="Metadata columns to add.")
    sort: Text = Field(
        "", description="`meta.COLUMN`, or `column.` and a question's key or a tool. By default, the key."
    )
    descending: bool = False
    page: int = Field(1, ge=1, le=1_000_000)

    @classmethod
    def knows(cls, name: str) -> bool:
        """Whether a query string may have this name."""
        return name.startswith(META) or (name in cls.model_fields and name != "meta")

    @classmethod
    def read(cls, query: Mapping[str, Sequence[str]]) -> Self:
        """Read a parsed query string. A blank value is one that was not given."""
        given: dict[str, Any] = {}
        for name, typed in query.items():
            if not (values := [value for value in typed if value.strip()]):
                continue
            if name.startswith(META):
                given.setdefault("meta", {})[name.removeprefix(META)] = values
            elif cls.knows(name):
                given[name] = values if cls.model_fields[name].default == () else values[-1]
        view = validated(cls, given)
        if view.counted and not view.report:
            raise Invalid("Say which report counted these.")
        return view

    def pairs(self, *left_out: str) -> list[tuple[str, str]]:
        """Its query string's names and values, without those that have their default."""
        given = self.model_dump(mode="json", exclude_defaults=True)
        given |= {f"{META}{name}": values for name, values in given.pop("meta", {}).items()}
        return [(name, _text(each)) for name, value in given.items() if name not in left_out for each in _each(value)]

    def address(self, *left_out: str, **changes: object) -> str:
        """The query string of this view with some things changed, from its first page."""
        added = [(name, _text(value)) for name, value in changes.items()]
        return "?" + urlencode([*self.pairs("page", *left_out, *changes), *added])

    @property
    def filters_labels(self) -> bool:
        """Whether it asks what was answered, and not only how far review has come."""
        bounded = self.at_least is not None or self.at_most is not None
        return bool(self.label or bounded or self.noted or self.reviewers_disagree or self.compares_models)

    @property
    def filters_items(self) -> bool:
        return bool(self.status or (self.tool and not self.failed) or self.filters_labels)

    @property
    def filters_changes(self) -> bool:
        return bool(self.change or self.new_error)

    @property
    def compares_versions(self) -> bool:
        return bool(self.version) or self.filters_changes

    @property
    def is_filtered(self) -> bool:
        on_cases = self.words.strip() or self.case or self.skipped or self.failed or self.meta or self.report
        return bool(on_cases) or self.excluded is not None or self.filters_items or self.filters_changes

    @property
    def compares_models(self) -> bool:
        return self.model_disagrees or bool(self.model)

    @property
    def needs_unblinding(self) -> bool:
        """Whether it could tell more than a blind lead's cells do. A field that is not named here always could."""
        blind = {"words", "excluded", "question", "status", "sort", "descending", "page", "columns"}
        beyond = self.model_dump(exclude_defaults=True, exclude=blind)
        return bool(beyond) or self.sort.startswith(META) or self.columns not in ("", QUESTIONS)


def _each(value: Any) -> Iterable[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    return str(int(value)) if isinstance(value, bool) else f"{value:.12g}" if isinstance(value, float) else str(value)
