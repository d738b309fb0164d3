"""One trace as one run: its input, and the conversation that followed, with each turn once."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evaluations.conversations.blocks import as_failure, as_list, as_text, member, read_result
from evaluations.conversations.messages import is_conversation
from evaluations.conversations.steps import make_steps
from evaluations.conversations.turns import ASSISTANT, USER, Call, Content, Conversation, Message, Result, Turn
from evaluations.formats.foreign.attempts import SUB_AGENT
from evaluations.formats.foreign.traces.spans import WHOLE_TRACE, Kind, Span, parsed, read_passages, read_said

OWN_PROMPTS = "Prompts that a tool wrote for its own model, which are its settings"
# Arguments of a traced function that say how it runs, or for whom, rather than what it was asked.
_NOT_INPUT = re.compile(
    r"(?:.*_)?(?:model(?:_?name)?|provider|temperature|config|settings|client|llm|key|token|secret|headers|version)"
    r"|system(?:_?prompt)?|self|stream|max_?tokens|(?:user|session|trace|request|run|thread)_?id",
    re.IGNORECASE,
)
_MEASURES = re.compile(r"(?:.*_)?(?:usage|tokens|cost|latency|duration)(?:_.*)?|finish_reason", re.IGNORECASE)
_ANSWER = ("answer", "output", "response", "result", "content", "text")


@dataclass(frozen=True)
class Run:
    opening: list[Turn]
    # All that followed. Both are steps.
    steps: list[Turn]
    instructions: list[str]
    failed: bool
    # The calls of a model that made it, and all of its spans.
    models: list[Span]
    spans: list[Span]


def read_run(spans: list[Span], left_out: Counter[str]) -> Run | None:
    """Make a run of a trace's spans, which are in the order in which they began. None if they hold no input."""
    by_id = {span.id: span for span in spans}
    # A framework and a provider's library may each record the same call, one within the other.
    wrappers = {span.parent for span in spans if span.kind is Kind.MODEL and span.asked.turns}
    acts = [span for span in spans if span.kind is not Kind.OTHER]
    acts = [span for span in acts if not (span.kind is Kind.MODEL and span.id in wrappers)]
    nested = {span.id for span in acts if span.kind is Kind.MODEL and _is_nested(span, by_id)}
    main = [span for span in acts if span.id not in nested]
    models = [span for span in main if span.kind is Kind.MODEL]
    around = [span for span in _enclosing(models or main, by_id) if span.kind is Kind.OTHER]
    given = next((span.input for span in around if _unwrap(span.input, models) is not None), None)
    opening = _opening(given, main, models)
    if not (steps := make_steps(opening.turns)):
        return None
    thread = _Thread(opening)
    for span in acts:
        (thread.add_sub_agent if span.id in nested else thread.add)(span)
    answer = next((span.output for span in around if span.output is not None), None)
    thread.end_with(answer)
    outermost = [span for span in around if span.id != WHOLE_TRACE][:1]
    failed = any(span.error is not None for span in [*outermost, *(models[-1:] if answer is None else ())])
    left_out.update(thread.left_out)
    left_out["Failed calls of a model in runs that went on"] += (
        0 if failed else sum(each.error is not None for each in models)
    )
    others = sum(span.kind is Kind.OTHER for span in spans) - len(around)
    left_out["Spans that are no call of a model, a function or a retriever"] += others
    return Run(steps, make_steps(thread.turns[len(opening.turns) :]), list(thread.instructions), failed, models, spans)


def _enclosing(steps: list[Span], by_id: dict[str, Span]) -> list[Span]:
    """The spans that hold both the first step and the last, outermost first."""
    if steps:
        over_the_last = {span.id for span in _ancestors(steps[-1], by_id)}
        return [span for span in _ancestors(steps[0], by_id) if span.id in over_the_last][::-1]
    roots = [span for span in by_id.values() if span.parent not in by_id][:1]
    return roots + [span for span in by_id.values() for root in roots if span.parent == root.id][:1]


def _ancestors(span: Span, by_id: dict[str, Span]) -> Iterator[Span]:
    """From its parent upwards, and no further than any real trace goes, since a damaged one can have a loop."""
    for _ in range(min(len(by_id), 200)):
        if span.parent not in by_id:
            return
        yield (span := by_id[span.parent])


def _is_nested(span: Span, by_id: dict[str, Span]) -> bool:
    return any(each.kind in (Kind.FUNCTION, Kind.RETRIEVAL) for each in _ancestors(span, by_id))


def _unwrap(value: Any, models: Sequence[Span] = ()) -> Any:
    """Take what was asked out of a traced function's arguments. None if nothing is left."""
    if not isinstance(value := parsed(value), dict | list) or is_conversation(value):
        return None if value == "" else value
    if isinstance(value, dict) and value.keys() == {"args", "kwargs"} and isinstance(value["kwargs"], dict):
        value = {str(place): each for place, each in enumerate(as_list(value["args"]))} | value["kwargs"]
    if isinstance(value, list):
        return value or None
    kept = {
        name: each
        for name, each in value.items()
        if each not in (None, "", [], {}) and not _NOT_INPUT.fullmatch(name) and not _names_a_model(each, models)
    }
    return _unwrap(next(iter(kept.values()))) if len(kept) == 1 else kept or None


def _unwrap_answer(record: dict[str, Any]) -> Any:
    """Take the answer out of what a traced function returned, without the model, ids and counts beside it."""
    kept = {
        name: each for name, each in record.items() if not (_NOT_INPUT.fullmatch(name) or _MEASURES.fullmatch(name))
    }
    return member(kept, *_ANSWER) or kept if len(kept) == 1 else kept or None


def _names_a_model(value: Any, models: Sequence[Span]) -> bool:
    return isinstance(value, str) and any(f"{span.model}-".startswith(f"{value}-") for span in models)


def _opening(given: Any, main: list[Span], models: list[Span]) -> Conversation:
    """The run's input: what its first model was sent, unless that is a template around what the run was given."""
    sent = next((span.asked for span in models if span.asked.turns), Conversation())
    words = [_words(turn) for turn in sent.turns if isinstance(turn, Message) and turn.role == USER]
    if (value := _unwrap(given, models)) is None:
        for span in (span for span in main if span.kind is Kind.RETRIEVAL and _unwrap(span.input)):
            found = [each.text for each in read_passages(parsed(span.output)) if each.text]
            if any(text in said for text in found[:1] for said in words):
                return read_said(_unwrap(span.input), USER)
        return replace(sent, instructions=[])
    leaves = list(value.values()) if isinstance(value, dict) and not is_conversation(value) else [value]
    if any(isinstance(leaf, str) and leaf.strip() in words for leaf in leaves):
        return replace(sent, instructions=[])
    said = read_said(
        value if is_conversation(value) or not isinstance(value, dict) else json.dumps(value, sort_keys=True), USER
    )
    return replace(said, instructions=[] if sent.instructions else said.instructions)


def _words(message: Message) -> str:
    return "\n\n".join(piece.strip() for piece in message.content if isinstance(piece, str))


def _key(turn: Turn) -> Hashable:
    """What stays the same when a turn is sent again as history."""
    if isinstance(turn, Message):
        return turn.role, _words(turn)
    return (
        (turn.call_id or turn.content)
        if isinstance(turn, Result)
        else (turn.id or _spelled(turn.name, turn.arguments),)
    )


def _spelled(name: str, arguments: str) -> Turn:
    return make_steps([Call(name, arguments)])[0]


class _Thread:
    """Follows a trace's spans, and keeps what each adds to the conversation."""

    def __init__(self, opening: Conversation) -> None:
        self.turns = list(opening.turns)
        self.instructions = dict.fromkeys(opening.instructions)
        self.left_out = Counter(opening.left_out)
        self._opening = len(self.turns)
        self._seen = set(map(_key, self.turns))
        # The last that a model said, and by their places, its calls whose result no model has been sent.
        self._said: Hashable = None
        self._open: dict[int, Call] = {}
        self._run: dict[int, Span] = {}
        self._own_prompts: set[Hashable] = set()

    def add(self, span: Span) -> None:
        if span.kind is Kind.MODEL:
            self.instructions |= dict.fromkeys(span.asked.instructions)
            self.left_out |= span.asked.left_out | span.answered.left_out
            self._add_new(span.asked.turns)
            self._add_answer(span.answered.turns)
        elif span.kind is Kind.FUNCTION:
            self._add_function(span)
        else:
            query = _unwrap(span.input)
            found = read_passages(parsed(span.output)) if span.error is None else as_failure((span.error,))
            arguments = query if isinstance(query, dict) else {} if query is None else {"query": query}
            self.turns.append(Call("retrieve", as_text(arguments), result=found))

    def add_sub_agent(self, span: Span) -> None:
        """Keep what a model said and called from within a function. Its prompts are the tool's own."""
        self.left_out |= span.answered.left_out
        for turn in span.asked.turns:
            if isinstance(turn, Result) and turn.call_id:
                self._answer_call(turn)
        for turn in span.answered.turns:
            self._keep(replace(turn, role=SUB_AGENT) if isinstance(turn, Message) else turn)

    def _add_new(self, sent: Sequence[Turn]) -> None:
        """Keep what follows the model's last words. Without those, this is a prompt of the tool's own making."""
        keys = list(map(_key, sent))
        goes_on = self._said in keys
        start = len(keys) - keys[::-1].index(self._said) if goes_on else 0
        for turn, key in zip(sent[start:], keys[start:], strict=True):
            if isinstance(turn, Result) and self._answer_call(turn):
                self._seen.add(key)
            elif goes_on or not (key in self._seen or isinstance(turn, Message)):
                self._keep(turn)
            elif key not in self._seen:
                self._own_prompts.add(key)
                self.left_out[OWN_PROMPTS] = len(self._own_prompts)
        # A call that failed is tried again with the same history.
        self._said = keys[-1] if goes_on else self._said

    def _add_answer(self, answered: Sequence[Turn]) -> None:
        for turn in answered:
            if not isinstance(turn, Message) or any(turn.content):
                self._keep(turn)
                self._said = _key(turn)

    def _keep(self, turn: Turn) -> None:
        if isinstance(turn, Call) and turn.result is None:
            self._open[len(self.turns)] = turn
        self.turns.append(turn)
        self._seen.add(_key(turn))

    def _answer_call(self, result: Result) -> bool:
        """Give a call its result as the model saw it, which is an error if the function's own span failed."""
        for place, call in self._open.items():
            if call.id == result.call_id if call.id and result.call_id else result.name in ("", call.name):
                failed = place in self._run and self._run[place].error is not None
                self.turns[place] = replace(call, result=as_failure(result.content) if failed else result.content)
                del self._open[place]
                return True
        return False

    def _add_function(self, span: Span) -> None:
        arguments = parsed(span.input)
        if isinstance(arguments, dict) and arguments.keys() == {"args", "kwargs"} and not arguments["args"]:
            arguments = arguments["kwargs"]
        own = Call(span.name, as_text(arguments), span.call_id)
        waiting = {place: call for place, call in self._open.items() if place not in self._run}
        named = [place for place, call in waiting.items() if call.name == own.name]
        same = [place for place, call in waiting.items() if call.id and call.id == own.id]
        same += (place for place in named if _spelled("", waiting[place].arguments) == _spelled("", own.arguments))
        if (place := next(iter(same + named), None)) is None:
            place = len(self.turns)
            self._keep(own)
        self._run[place] = span
        self.turns[place] = replace(self._open[place], result=self._returned(span))

    def _returned(self, span: Span) -> tuple[Content, ...]:
        if span.error is not None:
            return as_failure((span.error,))
        output = parsed(span.output)
        if member(output, "tool_call_id") and "content" in output:
            output = output["content"]
        return read_result(output, self.left_out)

    def end_with(self, output: Any) -> None:
        """Add what the run gave back, as far as its models have not said it."""
        value = parsed(output)
        if is_conversation(value):
            said = read_said(value, ASSISTANT)
            if len(self.turns) == self._opening:
                self.instructions |= dict.fromkeys(said.instructions)
                self.left_out |= said.left_out
                repeats = list(map(_key, said.turns[: self._opening])) == list(map(_key, self.turns))
                self.turns += said.turns[self._opening if repeats else 0 :]
                return
            value = next((_words(turn) for turn in said.turns[-1:] if isinstance(turn, Message)), None)
        last = self.turns[-1] if self.turns[self._opening :] else None
        spoken = _words(last) if isinstance(last, Message) and last.role == ASSISTANT else ""
        if isinstance(value, dict):
            value = spoken if spoken and spoken in value.values() else _unwrap_answer(value)
        if not (words := as_text(value).strip()) or parsed(spoken) == value or words == spoken:
            return
        if spoken and spoken in words and isinstance(value, str):
            self.turns.pop()
        self.turns.append(Message(ASSISTANT, (words,)))
