"""All that a reviewer or a blind lead is ever sent.

None of these has a field for a tool, a model, a case's key, family, split or metadata, a task's purpose or a
colleague's name. Pages and the API render these values and nothing else, so they have nothing to redact.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from evaluations.conversations.parts import Part
from evaluations.conversations.places import Step
from evaluations.schemes.answers import Given, Guessed, PageQuote, Span
from evaluations.schemes.guidance_changes import Difference


@dataclass(frozen=True)
class ShownCase:
    prompt: str | None
    text: str | None
    reference: str | None
    # Why the document's text could not be read.
    failure: str | None = None
    # For a PDF: the offset at which each page starts, and the pages, from 1, that can be read only as pictures.
    page_starts: tuple[int, ...] = ()
    unreadable_pages: tuple[int, ...] = ()
    # Of the prompt, if that is a conversation or has pictures.
    parts: tuple[Part, ...] = ()
    # The system message that belongs to the case, with names masked. No span points into it.
    policy: str | None = None
    # The text's headings, lists and tables, each as its kind, its start, its end and any details.
    structure: tuple[Any, ...] = ()
    # The pages whose text was read from a scan, and what of the document the text lacks.
    machine_read_pages: tuple[int, ...] = ()
    omissions: tuple[str, ...] = ()

    @property
    def citable(self) -> str:
        """The text that a case's spans point into."""
        return self.text or self.prompt or ""


@dataclass(frozen=True)
class ShownField:
    name: str
    # None if the output does not have it.
    value: str | None


@dataclass(frozen=True)
class ShownOutput:
    """With names masked. Spans point into these texts as they stand here."""

    slot: str
    text: str
    # What its tool retrieved.
    context: str | None
    # Those that a question asks about: the same ones for every output.
    fields: tuple[ShownField, ...]
    # Its steps and pictures, as ranges in `text`. Empty if it is only a text.
    parts: tuple[Part, ...] = ()
    # If it is a conversation or has pictures: the span that puts a tag or a citation on each step.
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class ShownQuestion:
    key: str
    type: str
    about: str
    prompt: str
    guidance: str
    required: bool
    labels: tuple[str, ...]
    min: float | None
    max: float | None
    # For a scale that has a better end: "higher" or "lower".
    better: str | None
    # "retrieval" if it is about an output's context, into which its spans then point.
    judges: str
    # Whether a preference puts all the outputs in order.
    ranked: bool


@dataclass(frozen=True)
class Ask:
    """One thing to answer. The slot is empty for a question about the case, and for a preference."""

    question: str
    slot: str
    field: str


@dataclass(frozen=True)
class Progress:
    done: int
    # The most that this reviewer could reach; it falls as colleagues take seats.
    total: int


@dataclass(frozen=True)
class InexactQuote:
    """What a model gave as a quote. `match` is "approximate", or "not_found" if it has no span."""

    text: str
    match: str


@dataclass(frozen=True)
class Suggestion:
    question: str
    slot: str | None
    field: str | None
    label: Any
    spans: tuple[Span, ...]
    rationale: str
    inexact_quotes: tuple[InexactQuote, ...] = ()


@dataclass(frozen=True)
class FoundPassage:
    question: str
    rank: int | None
    start: int
    end: int


@dataclass(frozen=True)
class Reveal:
    suggestions: tuple[Suggestion, ...]
    passages: tuple[FoundPassage, ...]


@dataclass(frozen=True)
class GuidanceChange:
    """How the guidance differs from the version that this reviewer was shown before."""

    from_version: int
    to_version: int
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class OwnMessage:
    """A reviewer's question, or a note or skip reason of theirs that has a reply."""

    id: UUID
    # Null if it was imported.
    assignment: UUID | None
    excerpt: str
    text: str
    reply: str
    waiting: bool
    # The version of the guidance that the reply made, if any.
    guidance_version: int | None
    # Where its passage is, and what that says.
    place: str
    quote: str


@dataclass(frozen=True)
class Sheet:
    """An assignment as its reviewer sees it."""

    id: UUID
    state: str
    case: ShownCase
    outputs: tuple[ShownOutput, ...]
    # How all of them are drawn: text, markdown, conversation or json.
    render: str
    questions: tuple[ShownQuestion, ...]
    asks: tuple[Ask, ...]
    draft: tuple[Given, ...]
    draft_number: int
    seconds: float
    progress: Progress
    # What is offered before the lock, together with ranked search. None in blind review.
    aids: Reveal | None
    # Practice is the one purpose that a reviewer is told of.
    practice: bool = False
    # It is a second review of what they answered or saw before, and so is stored as a revision.
    revision: bool = False
    # The version that answers given now are recorded under, and what is new in it for this reviewer.
    guidance_version: int | None = None
    guidance_change: GuidanceChange | None = None
    # Their messages about this case, and new replies about other cases.
    messages: tuple[OwnMessage, ...] = ()
    other_replies: tuple[OwnMessage, ...] = ()

    @property
    def advised(self) -> bool:
        return any(each.reply for each in self.messages)


@dataclass(frozen=True)
class GuessSheet:
    """After the lock, in a study that asks for guesses: the tools' names, but never which made what."""

    id: UUID
    outputs: tuple[ShownOutput, ...]
    render: str
    tools: tuple[str, ...]
    guesses: tuple[Guessed, ...]


@dataclass(frozen=True)
class NoWork:
    """`reason` is "finished", "held" (by colleagues, for at most `retry_after` seconds), "practice" (not passed),
    "decided" (see `studies.stopping`) or the study's state."""

    reason: str
    progress: Progress
    retry_after: int | None = None
    # The replies that no case has brought them.
    replies: tuple[OwnMessage, ...] = ()


@dataclass(frozen=True)
class OwnWork:
    """An assignment with its reviewer's own answers."""

    sheet: Sheet
    blind: tuple[Given, ...]
    # The blind answers with any revisions laid over them.
    final: tuple[Given, ...]
    revealed: bool
    # Whether a change made now would replace the blind answer, rather than stand beside it as a revision.
    amendable: bool


@dataclass(frozen=True)
class WorkLine:
    """A line in the list of a reviewer's own work."""

    id: UUID
    state: str
    excerpt: str
    ended_at: datetime | None
    seconds: float | None
    parked: bool = False


@dataclass(frozen=True)
class Said:
    label: Any
    spans: tuple[Span, ...]
    note: str
    page_quotes: tuple[PageQuote, ...] = ()


@dataclass(frozen=True)
class Position:
    """One reviewer's side of a dispute. The numbering is shuffled for each item."""

    reviewer: str
    own: bool
    origin: str
    label: Any
    spans: tuple[Span, ...]
    note: str
    revision: Said | None
    page_quotes: tuple[PageQuote, ...]
    # It was given after a lead's reply about the case.
    advised: bool = False
    # Whether they gave it after the item was last sent back.
    second_review: bool = False


@dataclass(frozen=True)
class ShownRemark:
    """An entry in an item's thread. `kind` is "objection", "comment", "reply", "upheld" or "sent_back"."""

    kind: str
    by: str
    own: bool
    text: str
    at: datetime


@dataclass(frozen=True)
class RulingFeedback:
    """A ruling that differed from a reviewer's own answer, as it stands now. `id` is its item's."""

    id: UUID
    # Where they answered. None if their answer was imported.
    assignment: UUID | None
    excerpt: str
    question: ShownQuestion
    slot: str
    field: str
    answer: Any
    revised: Any
    # None if a lead has since taken the ruling back.
    label: Any
    reason: str
    passages: tuple[str, ...]
    page_quotes: tuple[PageQuote, ...]
    ruled_at: datetime
    # Their own: "", "open", "upheld", or "decided" once a lead has decided again.
    objection: str
    can_object: bool
    thread: tuple[ShownRemark, ...]


@dataclass(frozen=True)
class PastRuling:
    action: str
    own: bool
    label: Any
    spans: tuple[Span, ...]
    reason: str
    at: datetime
    page_quotes: tuple[PageQuote, ...]


@dataclass(frozen=True)
class Dispute:
    id: UUID
    case: UUID
    question: ShownQuestion
    field: str
    status: str
    label: Any
    queue: str
    answers: tuple[Position, ...]
    rulings: tuple[PastRuling, ...]
    # Changes with what is shown here. A ruling sends it back, to prove that its lead saw all of it.
    version: str
    # From a second review, by people who have no blind answer here.
    other_revisions: tuple[Said, ...]
    thread: tuple[ShownRemark, ...]
    # Whether an objection is open.
    objected: bool


@dataclass(frozen=True)
class Subject:
    """What an item is about. Its spans point into the output if there is one, and else into the case."""

    case: ShownCase
    output: str | None
    context: str | None = None
    # Whether the item judges retrieval, so that its spans point into the context.
    retrieval: bool = False
    # The output's, as in `ShownOutput`.
    parts: tuple[Part, ...] = ()

    @property
    def citable(self) -> str:
        if self.retrieval:
            return self.context or ""
        return self.case.citable if self.output is None else self.output


@dataclass(frozen=True)
class QueueLine:
    """An item in a lead's list. It holds no answers, so listing it bars nobody."""

    id: UUID
    case: UUID
    excerpt: str
    question: ShownQuestion
    status: str
    queue: str
