"""One sample of an Inspect log: its input, what its solvers added to that, and every turn that followed."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import product
from string import ascii_uppercase
from typing import Any, NamedTuple

from pydantic import Field, ValidationError

from evaluations.conversations.blocks import as_list, as_text, member
from evaluations.conversations.turns import Unshown
from evaluations.formats import cells
from evaluations.formats.foreign.attempts import SUB_AGENT, Message, Part
from evaluations.formats.foreign.conversion import Shape, digest
from evaluations.formats.foreign.prompts import earlier_turn, find_template, is_plain, media_in, plain_words, text_of
from evaluations.formats.foreign.secrets import is_secret

ONLY_IN_EVENTS = "models' replies that the log counts but does not hold"
_CHOICE_NAMES = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]
_UNSHOWN = {"image": Unshown.PICTURE, "audio": Unshown.RECORDING, "video": Unshown.VIDEO, "document": Unshown.FILE}


class _Content(Shape):
    type: str = "text"
    text: str = ""
    citations: Any = None
    image: str = ""
    audio: str = ""
    video: str = ""
    document: str = ""
    # Of a function that the provider ran itself.
    name: str = ""
    arguments: Any = ""
    result: Any = ""
    error: str | None = None


class _Call(Shape):
    id: str = ""
    function: str = ""
    arguments: Any = None


class _Failure(Shape):
    message: str = ""


class _Message(Shape):
    id: str | None = None
    role: str = "user"
    content: str | list[_Content] = ""
    source: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | list[str] | None = None
    error: _Failure | None = None
    tool_error: str | None = None


class _Choice(Shape):
    message: _Message


class _Output(Shape):
    model: str = ""
    choices: list[_Choice] = []
    completion: str = ""
    error: Any = None


class _Event(Shape):
    event: str = ""
    type: Any = None
    id: Any = None
    parent_id: Any = None
    span_id: Any = None
    role: Any = None
    error: Any = None
    # A model's reply, and what a function returned.
    output: _Output | Any = Field(None, union_mode="left_to_right")
    result: Any = None
    events: list["_Event"] | None = None


class _Score(Shape):
    value: Any = None
    explanation: str | None = None


class Sample(Shape):
    id: str = Field(min_length=1)
    epoch: int = 1
    input: str | list[_Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    metadata: dict[str, Any] | None = None
    files: list[str] | None = None
    messages: list[_Message] = []
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    score: _Score | None = None
    error: Any = None
    limit: Any = None
    invalidation: Any = None
    total_time: float | None = None
    attachments: dict[str, str] = {}
    events: list[_Event] | None = None

    def resolved(self, value: Any) -> Any:
        """A value with its attachments in place of their addresses."""
        if isinstance(value, dict):
            return {name: self.resolved(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self.resolved(each) for each in value]
        if isinstance(value, str) and value.startswith(("attachment://", "tc://")):
            return self.attachments.get(value.partition("://")[2], value)
        return value


_OF_AN_EVENT = dict.fromkeys(_Event.model_fields.keys() - {"events"})
SAMPLE_KEYS: dict[str, Any] = dict.fromkeys(Sample.model_fields) | {"events": _OF_AN_EVENT | {"events": _OF_AN_EVENT}}
"""What is read of a sample. Its events repeat the whole history at each call, so only what each adds is kept."""


class Exchange(NamedTuple):
    """The fields of an `Attempt` that a sample's messages give."""

    parts: tuple[Part, ...]
    instructions: tuple[str, ...]
    messages: tuple[Message, ...]
    answer: str


def read_exchange(sample: Sample, templates: str, left_out: Counter[str]) -> Exchange:
    """Take a sample apart. `templates` holds the solvers' templates, which name the metadata that they fill in."""
    given = [_Message(content=sample.input)] if isinstance(sample.input, str) else sample.input
    start = _find_first_answer(sample.messages, given)
    dataset = [_convert(message, sample, left_out) for message in given]
    opening = [_convert(message, sample, Counter()) for message in sample.messages[:start]] or dataset
    turns = [_convert(message, sample, left_out) for message in sample.messages[start:]]
    context = list(_context_parts(sample, opening, dataset, templates))
    system = [text_of(message) for message in dataset if message["role"] == "system"]
    # The dataset's own system message is part of the case, such as a passage to answer from.
    role = "system" if len(dataset) - len(system) > 1 else ""
    parts = [*(Part("System", text, True, role) for text in system), *context, *_input_parts(sample, dataset)]
    shown = {"input": [text_of(each) for each in dataset], "choice": sample.choices or []}
    shown |= {part.name: [part.text] for part in context}
    told = [text_of(each) if each["role"] == "system" else find_template(text_of(each), shown) for each in opening]
    told = [text for text in told if text not in system]
    own = [block for message in dataset for block in media_in(message)]
    if added := [block for message in opening for block in media_in(message) if block not in own]:
        parts.append(Part("", "", True, messages=({"role": "user", "content": added},)))

    reply = _convert(sample.output.choices[0].message, sample, Counter()) if sample.output.choices else None
    answer = sample.resolved(sample.output.completion) or (text_of(reply) if reply else "")
    said = [text_of(turn) for turn in turns if turn["role"] == "assistant"]
    if not said and reply:
        turns.append(_convert(sample.output.choices[0].message, sample, left_out))
        said.append(text_of(reply))
    events = list(_solving_events(sample.events or []))
    if (missing := sum(map(_is_reply, events)) - len(said)) > 0:
        turns, found = _with_sub_agents(turns, events, sample, left_out)
        left_out[ONLY_IN_EVENTS] += max(missing - found, 0)
    # A solver may set the answer itself, as an agent does with what it submits.
    if answer.strip() and not any(plain_words(answer) in plain_words(text) for text in said):
        turns.append({"role": "assistant", "content": answer})
    left_out["further choices in a reply"] += len(sample.output.choices[1:])
    left_out["files that a sample put in its sandbox"] += len(sample.files or [])
    is_one_text = len(turns) == 1 and is_plain(turns[0]) and text_of(turns[0]) == answer
    return Exchange(tuple(parts), tuple(filter(None, told)), () if is_one_text else tuple(turns), answer)


def _solving_events(events: Sequence[_Event]) -> Iterator[_Event]:
    """What happened while the sample was solved. A grader's replies are no part of the output."""
    scoring: set[str] = set()
    for event in events:
        scores = event.type in ("scorer", "scorers")
        # Logs without spans have steps, of which the scorers' come last.
        if event.event == "step" and scores:
            break
        if event.event == "span_begin" and (scores or str(event.parent_id) in scoring):
            scoring.add(str(event.id))
        elif str(event.span_id) not in scoring:
            yield event
            yield from _solving_events(event.events or [])


def _is_reply(event: _Event) -> bool:
    return event.event == "model" and not event.error and event.role != "grader"


def _with_sub_agents(
    turns: list[Message], events: Sequence[_Event], sample: Sample, left_out: Counter[str]
) -> tuple[list[Message], int]:
    """Put each reply that only the events hold after the turn that led to it, and count those."""
    results = {str(event.id): event for event in events if event.event == "tool"}
    # The turns are the last of the sample's messages, or else its one reply.
    ids = [each.id for each in sample.messages[-len(turns) :]] if 0 < len(turns) <= len(sample.messages) else []
    places: dict[object, deque[int]] = defaultdict(deque)
    for place, turn in enumerate(turns):
        for mark in (*ids[place : place + 1], _mark(turn)) if turn["role"] == "assistant" else ():
            places[mark].append(place)
    inserted: dict[int, list[Message]] = defaultdict(list)
    at = count = 0
    for event in filter(_is_reply, events):
        if not (isinstance(event.output, _Output) and event.output.choices):
            continue
        message = event.output.choices[0].message
        reply = _convert(message, sample, Counter())
        if own := (message.id and places[message.id]) or places[_mark(reply)]:
            at = own.popleft() + 1
            while at < len(turns) and turns[at]["role"] == "tool":
                at += 1
            continue
        count += 1
        inserted[at].append({"role": SUB_AGENT, "content": _convert(message, sample, left_out)["content"]})
        for call in reply.get("tool_calls", ()):
            inserted[at].append({"role": "assistant", "content": [], "tool_calls": [call]})
            if done := results.get(call["id"]):
                inserted[at].append(_convert(_returned(done), sample, left_out))
    return [each for at in range(len(turns) + 1) for each in (*inserted[at], *turns[at : at + 1])], count


def _mark(reply: Message) -> tuple[str, ...]:
    """What a reply is known by where it has no id."""
    return tuple(call["id"] for call in reply.get("tool_calls", ())) or (plain_words(text_of(reply)),)


def _returned(event: _Event) -> _Message:
    pieces = (each if isinstance(each, dict) else {"text": as_text(each)} for each in as_list(event.result))
    cause = event.error and as_text(member(event.error, "message") or event.error)
    said = {"role": "tool", "tool_call_id": str(event.id), "tool_error": cause or None}
    try:
        return _Message.model_validate(said | {"content": list(pieces)})
    except ValidationError:
        return _Message.model_validate(said | {"content": as_text(event.result)})


def _find_first_answer(messages: Sequence[_Message], given: Sequence[_Message]) -> int:
    """Where the model first speaks. Before that, the assistant's turns are the dataset's or a solver's examples."""
    spoken = [place for place, message in enumerate(messages) if message.role == "assistant"]
    if marked := [place for place, message in enumerate(messages) if message.source == "input"]:
        generated = (place for place in spoken if messages[place].source == "generate")
        spoken = [min(next(generated, len(messages)), next((n for n in spoken if n > marked[-1]), len(messages)))]
    else:
        spoken = spoken[sum(message.role == "assistant" for message in given) :]
    return spoken[0] if spoken else len(messages)


def _input_parts(sample: Sample, dataset: Sequence[Message]) -> Iterator[Part]:
    turns = [message for message in dataset if message["role"] != "system"]
    yield from map(earlier_turn, turns[:-1])
    for last in turns[-1:]:
        options = "\n".join(f"{a}) {b}" for a, b in zip(_CHOICE_NAMES, sample.choices or [], strict=False))
        whole = (last, {"role": "user", "content": options}) if options else (last,)
        text = "\n\n".join(filter(None, [text_of(last), options]))
        yield Part("", text, messages=() if is_plain(last) and last["role"] == "user" else whole)


def _context_parts(
    sample: Sample, opening: Sequence[Message], dataset: Sequence[Message], templates: str
) -> Iterator[Part]:
    """The metadata that the model was sent. The rest may hold solutions, and a short value is there by chance."""
    sent, own = (plain_words(" ".join(map(text_of, messages))) for messages in (opening, dataset))
    for name, value in (sample.metadata or {}).items() if sent != own else ():
        texts = value if isinstance(value, list) else [value]
        pieces = [plain_words(each if isinstance(each, str) else cells.text(each) or "") for each in texts]
        is_told = f"{{{name}}}" in templates or (len(words := " ".join(pieces)) >= 20 and words not in own)
        is_sent = any(pieces) and all(piece in sent for piece in pieces)
        if is_told and is_sent and not is_secret(name) and texts != sample.choices:
            yield Part(name, "\n".join(cells.text(each) or "" for each in texts), optional=True)


def _convert(message: _Message, sample: Sample, left_out: Counter[str]) -> Message:
    """A message as OpenAI's are written, without its id, its model's name or its metadata."""
    content = [_Content(text=message.content)] if isinstance(message.content, str) else message.content
    blocks = [block for place, each in enumerate(content) for block in _blocks(each, place, sample, left_out)]
    converted: Message = {"role": message.role, "content": blocks}
    if message.tool_calls:
        converted["tool_calls"] = [sample.resolved(call.model_dump()) for call in message.tool_calls]
    if message.role == "tool":
        converted["tool_call_id"] = message.tool_call_id
        if message.error or message.tool_error:
            cause = sample.resolved(message.error.message if message.error else message.tool_error)
            converted |= {"is_error": True, "content": [{"type": "text", "text": cause}, *blocks]}
    return converted


def _blocks(content: _Content, place: int, sample: Sample, left_out: Counter[str]) -> Iterator[dict[str, Any]]:
    kind = content.type
    if kind == "text":
        left_out["lists of cited sources, which only some providers attach"] += bool(content.citations)
        yield {"type": "text", "text": sample.resolved(content.text)}
    elif kind == "tool_use":
        call = {"id": f"built-in {place}", "name": content.name, "input": sample.resolved(content.arguments)}
        yield {"type": "tool_use", **call}
        result = sample.resolved(content.error or content.result)
        yield {"type": "tool_result", "tool_use_id": call["id"], "content": result, "is_error": bool(content.error)}
    elif kind in ("reasoning", "data"):
        left_out["reasoning and providers' own data, which would give a tool away"] += 1
    elif kind in _UNSHOWN:
        source = sample.resolved(getattr(content, kind))
        if kind == "image" and source.startswith(("data:", "http://", "https://")):
            yield {"type": "image", "image": source}
        else:
            left_out["pictures that the log does not hold" if kind == "image" else f"{kind} parts"] += 1
            yield {"type": "omitted", "what": _UNSHOWN[kind].value, "digest": digest(source)}
    else:
        yield {"type": kind}
