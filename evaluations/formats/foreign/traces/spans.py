"""A trace's spans, whichever program recorded them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, TypeVar

from evaluations.conversations.blocks import as_list, as_text, member
from evaluations.conversations.messages import is_conversation, read_messages
from evaluations.conversations.turns import (
    Content,
    Conversation,
    Message,
    Omitted,
    Passage,
    Picture,
    Turn,
    Unshown,
    map_content,
)
from evaluations.errors import Invalid
from evaluations.formats.foreign.conversion import Allowance, load_json

T = TypeVar("T", Turn, str)
# The id of a span that stands for a record of the trace itself.
WHOLE_TRACE = "trace"
# A tracer's limit on an attribute's length leaves a provider's JSON, with its ids, that no longer parses.
_CUT_SHORT = re.compile(r'\s*(?:\{.{,200}?"(?:messages|choices)":\s*)?\[\s*\{.{,200}?"role":', re.DOTALL)
_FETCHABLE = re.compile(r"data:|\w+://")


class Kind(Enum):
    MODEL = auto()
    FUNCTION = auto()
    RETRIEVAL = auto()
    # An agent, a chain, or the trace itself.
    OTHER = auto()


@dataclass
class Span:
    file: str
    row: int
    trace: str
    id: str
    parent: str = ""
    kind: Kind = Kind.OTHER
    name: str = ""
    # In seconds, from any fixed moment.
    start: float = 0
    end: float = 0
    # None unless it failed.
    error: str | None = None
    # A model's are turns, in `asked` and `answered`.
    input: Any = None
    output: Any = None
    asked: Conversation = field(default_factory=Conversation)
    answered: Conversation = field(default_factory=Conversation)
    call_id: str = ""
    model: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    # What may tell tools apart, such as "service" and "version".
    labels: dict[str, str] = field(default_factory=dict)
    cost: float | None = None


class Traces:
    """The spans of one import by trace, and the scores of each trace. They may come in any order and file."""

    def __init__(self, allowance: Allowance) -> None:
        self.spans: dict[str, dict[str, Span]] = defaultdict(dict)
        # Messages that were logged apart from their span, which have its id.
        self.events: dict[tuple[str, str], list[Span]] = defaultdict(list)
        self.scores: dict[str, dict[str, Any]] = defaultdict(dict)
        self.left_out: Counter[str] = Counter()
        self._allowance = allowance
        self._held: dict[Any, Any] = {}

    def add(self, span: Span, is_event: bool = False) -> None:
        """Keep a span. Each call of a model repeats the history, of which one copy is held."""
        for said in (span.asked, span.answered):
            said.turns = [self._one_copy(turn, span.file) for turn in said.turns]
            said.instructions = [self._one_copy(each, span.file) for each in said.instructions]
        self._allowance.keep([span.input, span.output, span.settings, " " * 8 * len(span.asked.turns)], span.file)
        if is_event:
            self.events[span.trace, span.id].append(span)
        else:
            self.spans[span.trace].setdefault(span.id, span)

    def _one_copy(self, value: T, file: str) -> T:
        if value not in self._held:
            self._held[value] = self._allowance.keep(value, file)
        held: T = self._held[value]
        return held

    def whole_spans(self, trace: str) -> list[Span]:
        """A trace's spans with their events, in the order in which they began."""
        spans = []
        for span in self.spans[trace].values():
            if (events := self.events.get((trace, span.id))) and not (span.asked.turns or span.answered.turns):
                asked, answered = _joined([each.asked for each in events]), _joined([each.answered for each in events])
                span = replace(span, kind=Kind.MODEL, asked=asked, answered=answered)
            spans.append(span)
        return sorted(spans, key=lambda span: (span.start, span.end, span.id))


def _joined(pieces: list[Conversation]) -> Conversation:
    turns = [turn for each in pieces for turn in each.turns]
    instructions = [text for each in pieces for text in each.instructions]
    return Conversation(turns, instructions, sum((each.left_out for each in pieces), Counter[str]()))


def parsed(value: Any) -> Any:
    """A value that may have been written as JSON text, once or several times over."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = load_json(value, "")
        except Invalid:
            break
    return value


def read_said(value: Any, role: str) -> Conversation:
    """Read messages, or else any value as one message by `role`."""
    if isinstance(value := parsed(value), str) and _CUT_SHORT.match(value):
        omitted = Message(role, (Omitted.of(Unshown.UNKNOWN, value),))
        return Conversation([omitted], left_out=Counter(["Messages that the tracer cut short"]))
    if not is_conversation(value):
        return Conversation([Message(role, (as_text(value),))] if value not in (None, "", [], {}) else [])
    said = read_messages(value)

    def recorded(piece: Content) -> Content:
        # A tracer puts a mark of its own where it left a picture out, which is no path.
        if isinstance(piece, Picture) and not _FETCHABLE.match(piece.source):
            said.left_out["Pictures that the traces do not hold"] += 1
            return Omitted.of(Unshown.PICTURE, piece.source)
        return piece

    said.turns = map_content(said.turns, lambda content: tuple(map(recorded, content)))
    return said


def read_passages(value: Any) -> tuple[Passage, ...]:
    """Read what a retriever found. A document's score and other metadata stay hidden."""
    passages = []
    for found in as_list(member(value, "documents", "results", "nodes") or value):
        document = parsed(member(found, "document", "node", "kwargs") or found)
        text = member(document, "content", "page_content", "pageContent", "text")
        titled = (member(each, "title", "source") for each in (document, parsed(member(document, "metadata"))))
        title = as_text(next(filter(None, titled), None))
        if text is None and member(document, "id") is not None and document.keys() <= {"id", "score"}:
            passages.append(Passage("", as_text(document["id"])))
        else:
            passages.append(Passage(as_text(document if text is None else text), title))
    return tuple(passages)
