"""Answers as a reviewer gives them: by question and slot, never by item or tool."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, StrictInt, model_validator

from evaluations.schemes.questions import NON_ANSWERS, Scheme
from evaluations.schemes.validation import Strict, Text

Span = tuple[int, int]
# A question, and for one about outputs the slot and field that it is asked of.
Address = tuple[str, str, str]
# What a lead had seen or done before a ruling.
RULING_FLAGS = ("after_suggestions", "after_unblinding", "by_own_reviewer")

Blank = BeforeValidator(lambda value: "" if value is None else value)
Note = Annotated[Text, Field(max_length=20_000), Blank]
Spans = Annotated[tuple[tuple[StrictInt, StrictInt], ...], Field(max_length=500), BeforeValidator(lambda v: v or ())]


Severity = Literal["minor", "major", "critical"]
SEVERITIES: tuple[str, ...] = get_args(Severity)


class Mark(Strict):
    """How bad one tagged error is, and where it is."""

    tag: Text
    severity: Severity | None = None
    span: tuple[StrictInt, StrictInt] | None = None


Marks = Annotated[tuple[Mark, ...], Field(max_length=500), BeforeValidator(lambda v: v or ())]


Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
# Left, top, right and bottom, in fractions of a page as it is displayed. It is stored as JSON, and so as a list.
Box = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], PlainSerializer(list, return_type=list[float])]


class PageQuote(Strict):
    """A citation of a page, counted from 1: a region with any words in it, or words typed from a scan."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    page: Annotated[StrictInt, Field(ge=1)]
    text: Annotated[Text, Field(max_length=2_000), Blank] = ""
    box: Box | None = Field(None, exclude_if=lambda box: box is None)

    @model_validator(mode="after")
    def _cites_something(self) -> Self:
        if self.box is None and not self.text.strip():
            raise ValueError("a page quote needs a text or a box")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is [left, top, right, bottom], and must have a width and a height")
        return self


PageQuotes = Annotated[tuple[PageQuote, ...], Field(max_length=50), BeforeValidator(lambda v: v or ())]


def as_quotes(stored: Iterable[Any]) -> tuple[PageQuote, ...]:
    return tuple(map(PageQuote.model_validate, stored))


class Given(Strict):
    """One entry of a draft, a lock or a revision. Only a draft may leave the label out."""

    model_config = ConfigDict(extra="ignore")

    question: Text
    slot: Annotated[Text, Blank] = ""
    field: Annotated[Text, Blank] = ""
    label: Annotated[Text, Field(max_length=20_000)] | bool | int | float | tuple[Text, ...] | None = None
    spans: Spans = ()
    note: Note = ""
    # For tags: the severity and place of those in the label.
    marks: Marks = ()
    page_quotes: PageQuotes = ()
    # In a draft: the label that "unreadable" took the place of, so that it can be undone.
    before: Annotated[Text, Field(max_length=20_000)] | None = Field(None, exclude_if=lambda label: label is None)

    @property
    def address(self) -> Address:
        return (self.question, self.slot, self.field)


class Submission(Strict):
    """The body of a draft, a lock or a revision."""

    model_config = ConfigDict(extra="ignore")

    answers: Annotated[tuple[Given, ...], Field(max_length=5_000)] = ()
    # Active time on this screen so far.
    seconds: Annotated[float, Field(ge=0, le=10_000_000)] | None = None
    # For a draft: higher than that of any earlier one.
    number: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    # For a draft or a lock: the numbers of the drafts that it was built on. It is refused if another is stored.
    builds_on: Annotated[tuple[int, ...], Field(max_length=1_000)] | None = None
    # For a lock: whether the reply should hold the next assignment.
    next: bool = False


class Guessed(Strict):
    """The tool that a reviewer takes a slot's output to be from. None for "don't know"."""

    slot: Text
    tool: Text | None = None


def read_spans(spans: Iterable[Sequence[int]], length: int) -> tuple[Span, ...]:
    """Give spans sorted and without repeats. Raises ValueError for one outside a text of `length` code points."""
    result = tuple(sorted({(start, end) for start, end in spans}))
    for start, end in result:
        if not 0 <= start < end:
            raise ValueError(f"the span [{start}, {end}] must start at 0 or later and end after its start")
        if end > length:
            raise ValueError(f"the span [{start}, {end}] is past the end of the text, which has {length} characters")
    return result


def read_marks(scheme: Scheme, label: str, marks: Sequence[Mark], length: int) -> tuple[Mark, ...]:
    """Give marks in the order of the tags, without repeats. Raises ValueError for one whose tag is not in `label`."""
    if not marks:
        return ()
    if not scheme.tagged:
        raise ValueError("only tags have marks")
    tags = [] if label in ("", *NON_ANSWERS) else scheme.typed(label)
    read = dict.fromkeys(mark.model_copy(update={"tag": scheme.read_listed(mark.tag)}) for mark in marks)
    for mark in read:
        if mark.tag not in tags:
            raise ValueError(f'"{mark.tag}" has a mark, but is not among the tags in the label')
    read_spans((mark.span for mark in read if mark.span), length)
    return tuple(sorted(read, key=lambda mark: (tags.index(mark.tag), mark.span or (), mark.severity or "")))
