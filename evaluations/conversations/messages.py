"""Reads messages as OpenAI's Chat Completions and Responses, Anthropic's Messages or OpenTelemetry write them.

Each item is read by its own shape, since logs mix them.
"""

from itertools import groupby
from typing import Any

from evaluations.conversations import blocks, functions
from evaluations.conversations.blocks import as_list, as_text, member, type_of
from evaluations.conversations.steps import trim
from evaluations.conversations.turns import ASSISTANT, USER, Conversation, Message, Unshown
from evaluations.errors import Invalid

INSTRUCTING = ("system", "developer")
# Providers call the speakers by different names.
_ROLES = {"human": USER} | dict.fromkeys(["ai", "bot", "model", "gpt", "chatbot"], ASSISTANT)
# LangChain's messages have these as their type, and no role.
_SPEAKERS = ("human", "ai", "system", "tool")
# Where a request, a reply or a line of a batch holds its messages, in the order in which they were said.
_SETTINGS = ("system", "instructions", "system_instructions")
_ASKED = ("request", "body", "params", "messages", "contents", "input")
_ANSWERED = ("response", "result", "message", "output")
_READ = frozenset(["role", "from", "type", "content", "parts", "value", "tool_calls", "function_call", "refusal"])
_READ |= {"tool_call_id", "tool_use_id", "call_id", "is_error", "status", "audio", "images", "id", "name"}
_THOUGHTS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "thinking")
_NO_CONVERSATION = 'it is not a conversation: a list of messages, each with a "role" and its "content"'


def read_messages(value: Any) -> Conversation:
    """Read a list of messages or items, or a request or reply that wraps them. Raises `Invalid` with a cause alone."""
    conversation = Conversation()
    items = as_list(value)
    if items and not any(map(_is_known, items)):
        raise Invalid(_NO_CONVERSATION)
    for number, item in enumerate(items, 1):
        if not (_is_known(item) or type_of(item)):
            raise Invalid(f'message {number} has no "role"')
        _read_item(item, conversation)
    conversation.left_out = +conversation.left_out
    return conversation


def is_conversation(value: Any) -> bool:
    """Whether a JSON value is messages, rather than other data."""
    items = as_list(value)
    return any(map(_is_known, items)) and all(_is_known(item) or type_of(item) for item in items)


def _is_known(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if _role(item):
        return any(name in item for name in ("content", "parts", "value", "tool_calls", "function_call", "refusal"))
    if type_of(item).endswith(("_call", "_call_output")) or (type_of(item) == "reasoning" and "summary" in item):
        return True
    return any(_is_known(each) for name in (*_ASKED, "choices", *_ANSWERED) for each in as_list(item.get(name)))


def _role(item: dict[str, Any]) -> str:
    role = member(item, "role") or (member(item, "from") if "value" in item else None)
    role = role or (type_of(item) if type_of(item) in _SPEAKERS else "")
    return _ROLES.get(name := role.strip().casefold(), name) if isinstance(role, str) else ""


def _read_item(item: Any, into: Conversation) -> None:
    if isinstance(item, dict) and (role := _role(item)):
        _read_message(item, role, into)
    elif turn := functions.read_function(item, into.left_out):
        into.turns.append(turn)
    elif _is_known(item) and type_of(item) != "reasoning" and not type_of(item).endswith("_call"):
        _read_wrapper(item, into)
    else:
        into.turns.append(Message(ASSISTANT, blocks.read_content(item, into.left_out)))


def _read_wrapper(wrapper: dict[str, Any], into: Conversation) -> None:
    for name in _SETTINGS:
        for each in as_list(wrapper.get(name)):
            _read_item(each if _is_known(each) else {"role": "system", "content": each}, into)
    choices = as_list(wrapper.get("choices"))
    into.left_out["Choices after a reply's first"] += len(choices[1:])
    held = [(USER, wrapper.get(name)) for name in _ASKED] + [(ASSISTANT, choices[:1])]
    for role, value in held + [(ASSISTANT, wrapper.get(name)) for name in _ANSWERED]:
        for each in as_list(value):
            if isinstance(each, str):
                into.turns.append(Message(role, (each,)))
            elif isinstance(value, list) or _is_known(each):
                _read_item(each, into)
            elif isinstance(each, dict) and isinstance(each.get("input"), str):
                _read_wrapper(each, into)


def _read_message(message: dict[str, Any], role: str, into: Conversation) -> None:
    left_out, content = into.left_out, member(message, "content", "parts", "value")
    for name in message.keys() - _READ:
        if message[name]:
            known = blocks.REASONING if name in _THOUGHTS else blocks.CITATIONS if name == "annotations" else ""
            left_out[known or f'The field "{name[:60]}" of messages'] += 1
    if role in INSTRUCTING:
        pieces = blocks.read_content(content, left_out)
        into.instructions += (trim(piece) for piece in pieces if isinstance(piece, str) and piece.strip())
        left_out["Pictures and files in system messages"] += sum(not isinstance(piece, str) for piece in pieces)
        return
    if role == ASSISTANT:
        content = [blocks.drop_thinking(block, left_out) for block in as_list(content)]
    read = [(functions.read_function(block, left_out), block) for block in as_list(content)]
    if role in ("tool", "function") and not any(turn for turn, _ in read):
        into.turns.append(functions.read_answer({**message, "content": content}, left_out))
        return
    for is_said, run in groupby(read, lambda pair: pair[0] is None):
        if is_said:
            into.turns.append(Message(role, blocks.read_content([block for _, block in run], left_out)))
        else:
            into.turns += (turn for turn, _ in run if turn)
    beside = [as_text(message.get("refusal")), *blocks.read_content(message.get("images"), left_out)]
    if audio := message.get("audio"):
        recording = blocks.omit({"type": "audio", "audio": audio}, left_out, Unshown.RECORDING)
        beside += [as_text(member(audio, "transcript")), recording]
    into.turns += [Message(role, tuple(beside))] if any(beside) else []
    into.turns += map(functions.read_call, as_list(message.get("tool_calls") or message.get("function_call") or None))
