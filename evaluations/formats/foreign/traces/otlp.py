"""OTLP JSON, with spans as OpenTelemetry's GenAI conventions, OpenInference or Langfuse's SDK describe them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import Field

from evaluations.conversations.blocks import as_list, as_text, member
from evaluations.conversations.messages import is_conversation
from evaluations.conversations.turns import ASSISTANT, USER, Conversation
from evaluations.errors import Invalid, Problem
from evaluations.formats.foreign.conversion import S, Shape, read_shape, storable
from evaluations.formats.foreign.traces.spans import Kind, Span, Traces, parsed, read_said
from evaluations.formats.json_stream import LongList

Attributes = Mapping[str, Any]

_KINDS = dict.fromkeys(["llm", "generation", "chat", "text_completion", "generate_content"], Kind.MODEL)
_KINDS |= dict.fromkeys(["tool", "execute_tool"], Kind.FUNCTION)
_KINDS |= dict.fromkeys(["retriever", "retrieval"], Kind.RETRIEVAL)
_KIND = ("openinference.span.kind", "langfuse.observation.type", "gen_ai.operation.name", "llm.request.type")
_INPUT = (
    *("gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "gen_ai.input.messages", "input.value"),
    *("langfuse.observation.input", "langfuse.trace.input", "gen_ai.prompt", "traceloop.entity.input"),
)
_OUTPUT = (
    *("gen_ai.tool.call.result", "gen_ai.retrieval.documents", "gen_ai.output.messages", "output.value"),
    *("langfuse.observation.output", "langfuse.trace.output", "gen_ai.completion", "traceloop.entity.output"),
)
_MODEL = ("llm.model_name", "langfuse.observation.model.name", "gen_ai.response.model")
_LABELS = {
    "service": ("service.name",),
    "version": ("langfuse.release", "langfuse.version", "gen_ai.agent.version", "service.version"),
    "agent": ("gen_ai.agent.name", "agent.name", "langfuse.trace.name"),
    "experiment": ("langfuse.experiment.name",),
    "environment": ("langfuse.environment", "deployment.environment.name", "deployment.environment"),
    "prompt": ("gen_ai.prompt.name", "langfuse.observation.prompt.name"),
    "prompt version": ("llm.prompt_template.version", "langfuse.observation.prompt.version"),
}
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE, _DETAILS = "gen_ai.choice", "gen_ai.client.inference.operation.details"


class _Pair(Shape):
    key: str
    value: dict[str, Any] | None = None


class _Described(Shape):
    attributes: list[_Pair] = []

    @property
    def values(self) -> dict[str, Any]:
        return {pair.key: _value(pair.value) for pair in self.attributes}


class _Event(_Described):
    """A span's event, or a log record."""

    name: str = ""
    event_name: str = Field("", alias="eventName")
    trace: str = Field("", alias="traceId")
    span: str = Field("", alias="spanId")
    body: dict[str, Any] | None = None


class _Status(Shape):
    code: int | str | None = None
    message: str | None = None


class _Span(_Described):
    trace: str = Field(alias="traceId")
    id: str = Field(alias="spanId")
    parent: str | None = Field(None, alias="parentSpanId")
    name: str = ""
    start: int = Field(0, alias="startTimeUnixNano", ge=0, lt=2**64)
    end: int = Field(0, alias="endTimeUnixNano", ge=0, lt=2**64)
    dropped: int = Field(0, alias="droppedAttributesCount")
    events: list[_Event] = []
    status: _Status | None = None


def read_export(value: Any, name: str, row: int, into: Traces) -> None:
    """Read one export request: a whole file, or a line of one."""
    if isinstance(value, list | LongList):
        for number, each in enumerate(value, 1):
            read_export(each, name, number, into)
        return
    if member(value, "resourceSpans", "resourceLogs", "resourceMetrics") is None and value != {}:
        raise Invalid(Problem('this is not OTLP JSON, since it has no "resourceSpans"', name, row))
    for group in _groups(value, "resourceSpans"):
        resource = read_shape(_Described, storable(member(group, "resource") or {}, name, row), name, row).values
        for span in _records(_Span, _groups(group, "scopeSpans"), "spans", name, row):
            into.left_out["Attributes that the tracer itself dropped"] += span.dropped
            into.add(_read_span(span, resource, name, row))
            for event in span.events:
                _add_event(event, Span(name, row, span.trace, span.id), into)
    for group in _groups(value, "resourceLogs"):
        for record in _records(_Event, _groups(group, "scopeLogs"), "logRecords", name, row):
            _add_event(record, Span(name, row, record.trace, record.span), into)


def _groups(value: Any, key: str) -> Iterable[Any]:
    return listed.groups() if isinstance(listed := member(value, key), LongList) else as_list(listed)


def _records(shape: type[S], scopes: Iterable[Any], key: str, name: str, row: int) -> Iterator[S]:
    for listed in (member(scope, key) for scope in scopes):
        for record in listed if isinstance(listed, LongList) else as_list(listed):
            yield read_shape(shape, storable(record, name, row), name, row)


def _value(wrapped: Any) -> Any:
    """Take a value out of OTLP's typed wrapper."""
    kind, value = next(iter(wrapped.items()), ("", None)) if isinstance(wrapped, dict) else ("", None)
    if kind == "arrayValue":
        return list(map(_value, as_list(member(value, "values"))))
    if kind == "kvlistValue":
        return {
            as_text(member(pair, "key")): _value(member(pair, "value")) for pair in as_list(member(value, "values"))
        }
    return int(str(value)) if kind == "intValue" and re.fullmatch(r"-?[0-9]{1,20}", str(value)) else value


def _read_span(read: _Span, resource: Attributes, name: str, row: int) -> Span:
    values = read.values
    kind = _KINDS.get(as_text(member(values, *_KIND)).lower(), Kind.OTHER)
    if not member(values, *_KIND) and (_listed(values, "gen_ai.completion") or "gen_ai.output.messages" in values):
        kind = Kind.MODEL
    labels = {label: as_text(member({**resource, **values}, *keys)) for label, keys in _LABELS.items()}
    span = Span(name, row, read.trace, read.id, read.parent or "", kind, start=read.start / 1e9, end=read.end / 1e9)
    span.name, span.labels = as_text(member(values, "gen_ai.tool.name", "tool.name")) or read.name, labels
    span.call_id = as_text(member(values, "gen_ai.tool.call.id", "tool_call.id", "tool.id"))
    if read.status and read.status.code in (2, "2", "STATUS_CODE_ERROR"):
        raised = (event.values.get("exception.message") for event in read.events)
        span.error = read.status.message or as_text(next(filter(None, raised), values.get("error.type")))
    if kind is not Kind.MODEL:
        span.input = member(values, *_INPUT)
        span.output = _listed(values, "retrieval.documents") or member(values, *_OUTPUT)
        return span
    span.asked, span.answered = _read_call(values, whole=not read.dropped)
    given = parsed(member(values, "llm.invocation_parameters", "langfuse.observation.model.parameters"))
    span.settings = _under(values, "gen_ai.request") | (given if isinstance(given, dict) else {})
    span.model = as_text(span.settings.pop("model", None) or member(values, *_MODEL))
    span.cost = cost if isinstance(cost := values.get("llm.cost.total"), int | float) else None
    return span


def _read_call(values: Attributes, whole: bool = True) -> tuple[Conversation, Conversation]:
    """Read what a model was asked and what it answered. A tracer that drops attributes cuts the listed ones short."""
    said = []
    for role, single, lists in (
        (USER, _INPUT, ("llm.input_messages", "gen_ai.prompt")),
        (ASSISTANT, _OUTPUT, ("llm.output_messages", "gen_ai.completion")),
    ):
        value = parsed(member(values, *single))
        listed = [_message(each, role) for prefix in lists for each in _listed(values, prefix)]
        value = listed if listed and (whole or not is_conversation(value)) else value
        further = len(value) - 1 if role == ASSISTANT and isinstance(value, list) and _asks_for_choices(values) else 0
        said.append(read_said(value[:1] if further > 0 else value, role))
        said[-1].left_out["Choices after a reply's first"] += max(further, 0)
    if system := parsed(values.get("gen_ai.system_instructions")):
        told = read_said([{"role": "system", "content": system}], USER).instructions
        said[0].instructions = [*(each for each in told if each not in said[0].instructions), *said[0].instructions]
    return said[0], said[1]


def _asks_for_choices(values: Attributes) -> bool:
    """Whether the messages of a reply are alternatives, and not turns."""
    count = values.get("gen_ai.request.choice.count") or member(parsed(values.get("llm.invocation_parameters")), "n")
    return as_text(count) not in ("", "1")


def _under(values: Attributes, prefix: str) -> dict[str, Any]:
    return {key[len(prefix) + 1 :]: value for key, value in values.items() if key.startswith(f"{prefix}.")}


def _listed(values: Attributes, prefix: str) -> list[dict[str, Any]]:
    """Gather a list that was flattened to "prefix.0.member". OpenInference also names each entry's kind."""
    entries: dict[int, dict[str, Any]] = {}
    for key, value in _under(values, prefix).items():
        place, _, rest = key.partition(".")
        if place.isdecimal() and len(place) < 9:
            kind, _, within = rest.partition(".")
            named = kind in ("message", "message_content", "tool_call", "document")
            entries.setdefault(int(place), {})[within if named else rest] = value
    return [entries[place] for place in sorted(entries)]


def _message(flat: Attributes, role: str) -> dict[str, Any]:
    calls = [
        {
            "id": member(call, "id"),
            **_under(call, "function"),
            **{key: call[key] for key in ("name", "arguments") if key in call},
        }
        for call in _listed(flat, "tool_calls")
    ]
    if name := flat.get("function_call_name"):
        calls.append({"name": name, "arguments": flat.get("function_call_arguments_json")})
    content = [*_blocks(flat), *as_list(flat.get("content"))] if _listed(flat, "contents") else flat.get("content")
    role = "tool" if flat.get("tool_call_id") else flat.get("role") or role
    return {"role": role, "content": content, "tool_calls": calls} | {
        key: flat.get(key) for key in ("tool_call_id", "name")
    }


def _blocks(flat: Attributes) -> Iterator[dict[str, Any]]:
    for block in _listed(flat, "contents"):
        if "image.image.url" in block:
            yield {"type": "image_url", "image_url": block["image.image.url"]}
        # A call is listed among the message's calls too, and a text may be its whole content.
        elif not (block.get("type") == "tool_use" and _listed(flat, "tool_calls")):
            yield from [] if "content" in flat and block.get("text") == flat["content"] else [block]


def _add_event(event: _Event, span: Span, into: Traces) -> None:
    """Keep the messages that earlier versions of the conventions, and some settings, record as events."""
    values = event.values
    name = event.event_name or event.name or as_text(values.get("event.name"))
    body = parsed(_value(event.body) or values.get("gen_ai.event.content")) or values
    if name in _MESSAGE_EVENTS and isinstance(body, dict):
        known = {"tool_calls": parsed(body.get("tool_calls")), "tool_call_id": body.get("id")}
        span.asked = read_said([{"role": _MESSAGE_EVENTS[name], "content": body.get("content"), **known}], USER)
    elif name == _CHOICE and not member(body, "index"):
        message = parsed(member(body, "message"))
        whole = {"role": ASSISTANT, "content": None, **message} if isinstance(message, dict) else message
        span.answered = read_said(whole, ASSISTANT)
    elif name == _DETAILS or name.startswith("gen_ai.content."):
        span.asked, span.answered = _read_call(values)
    else:
        return
    into.add(span, is_event=True)
