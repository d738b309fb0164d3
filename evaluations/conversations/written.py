"""Finds the parts of a conversation that was stored as a text: JSON messages, or lines such as "User: …".

The text stays as it is, so spans keep their places. System messages, ids and settings lie between the parts.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from evaluations.conversations.blocks import REASONING_TYPES
from evaluations.conversations.json_nodes import Node, read_nodes, unescape
from evaluations.conversations.parts import FAILURE, Part, Role

SPEAKER = re.compile(r"^(user|assistant|system|tool|customer|agent|human|ai|bot): ?", re.IGNORECASE | re.MULTILINE)
_ROLES: dict[str, Role] = {"user": "user", "human": "user", "tool": "function", "function": "function"}
_ROLES |= dict.fromkeys(["assistant", "ai", "bot", "model", "gpt"], "assistant")
INSTRUCTING = ("system", "developer")
_SAID = ("content", "parts", "refusal")
_CALLING = ("tool_calls", "function_call")
_CALLS = ("tool_use", "function_call", "function")
# Where a request or a reply holds its messages.
_HOLDERS = ("request", "body", "messages", "input", "response", "choices", "message", "output")


class _Found(NamedTuple):
    """A part, with the id that ties a result to its call."""

    part: Part
    call_id: str = ""


def written_parts(text: str) -> tuple[Part, ...]:
    """Empty unless the text is a conversation. In JSON, a part may be the inside of a string, with its escapes."""
    return tuple(part for part, _ in tied_parts(text))


def tied_parts(text: str) -> list[_Found]:
    """The parts that a text spells, each with the id of the call that it is or answers."""
    root = read_nodes(text) if any(f'"{word}"' in text for word in ("role", *_CALLS)) else None
    parts: list[_Found] = []
    call_id = ""
    for part, own_id in _in_json(text, root) if root else _in_lines(text):
        last = parts[-1].part if parts else None
        if last is None:
            joins = False
        elif part.kind == "result":
            joins = own_id == call_id and (last.kind == "call" or (last.kind == "result" and bool(own_id)))
        else:
            joins = part.kind == last.kind == "message" and part.role == last.role != "other"
        failed = part.kind == "result" and bool(FAILURE.match(text, part.start, part.end))
        parts.append(_Found(replace(part, step=(last.step if last else 0) + (not joins), failed=failed), own_id))
        call_id = own_id
    return parts


def _said_by(speaker: str, name: tuple[int, int], start: int, end: int) -> Part:
    role = _ROLES.get(speaker, "other")
    return Part("result" if role == "function" else "message", 0, role, start, end, name if role == "other" else None)


def _in_lines(text: str) -> Iterator[_Found]:
    if not SPEAKER.match(text, len(text) - len(text.lstrip())):
        return
    heads = list(SPEAKER.finditer(text))
    for head, end in zip(heads, [each.start() for each in heads[1:]] + [len(text)], strict=True):
        if (speaker := head[1].casefold()) not in INSTRUCTING:
            yield _Found(_said_by(speaker, head.span(1), head.end(), head.end() + len(text[head.end() : end].rstrip())))


def _items(text: str, node: Node, depth: int = 6) -> list[Node]:
    """The messages and items of a list, or of the request or reply that wraps them."""
    members = node.members(text)
    held = [each for name, each in members.items() if name in _HOLDERS and each.opener in "[{" and each.children]
    inner = node.children if node.opener == "[" else [] if _is_item(members) else held
    return [item for each in inner for item in _items(text, each, depth - 1)] if inner and depth else [node]


def _is_item(members: dict[str, Node]) -> bool:
    return "role" in members or "type" in members


def _is_said(text: str, members: dict[str, Node]) -> bool:
    """Whether an item shows its JSON to be a conversation. A person with a role is data, and so is a bare function."""
    if "role" in members:
        return bool(members.keys() & {*_SAID, *_CALLING})
    return _word(text, members.get("type")) in _CALLS and bool(members.keys() & {"id", "call_id"})


def _in_json(text: str, root: Node) -> Iterator[_Found]:
    items = [(each, each.members(text)) for each in _items(text, root)]
    if not all(_is_item(members) for _, members in items) or not any(_is_said(text, members) for _, members in items):
        return
    if _word(text, root.members(text).get("role")) not in ("", "assistant"):
        return
    for item, message in items:
        if "role" not in message:
            yield from _in_block(text, item, _Found(Part("message", 0, "assistant", 0, 0)), "")
            continue
        speaker = _word(text, message["role"]).casefold()
        if speaker in INSTRUCTING:
            continue
        voice = _said_by(speaker, message["role"].inside, 0, 0)
        found = [
            each
            for name, value in message.items()
            if name in (*_SAID, *_CALLING)
            for block in (value.children if value.opener == "[" else [value])
            for each in _in_block(text, block, _Found(voice, _word(text, message.get("tool_call_id"))), name)
        ]
        yield from sorted(found, key=lambda each: each.part.start)


def _in_block(text: str, block: Node, voice: _Found, within: str) -> Iterator[_Found]:
    """Read a text, a call or a result. Any other block is a part as a whole, so that nothing said is lost."""
    members = block.members(text)
    kind = _word(text, members.get("type"))
    call = members["function"].members(text) if "function" in members else members
    arguments = call.get("arguments") or call.get("input") or call.get("args")
    if (within in _CALLING or kind in _CALLS) and "name" in call:
        place = arguments.inside if arguments else (call["name"].end, call["name"].end)
        call_id = _word(text, members.get("call_id") or members.get("id"))
        yield _Found(Part("call", 0, "assistant", *place, call["name"].inside), call_id)
    elif kind in ("tool_result", "function_call_output") and (content := members.get("content", members.get("output"))):
        call_id = _word(text, members.get("tool_use_id") or members.get("call_id"))
        for each in content.children if content.opener == "[" else [content]:
            yield _Found(Part("result", 0, "function", *_text_of(text, each).inside), call_id)
    elif kind not in REASONING_TYPES:
        words = _text_of(text, block)
        if words.opener != '"' or _word(text, words).strip() or voice.part.kind == "result":
            yield voice._replace(part=replace(voice.part, start=words.inside[0], end=words.inside[1]))


def _text_of(text: str, block: Node) -> Node:
    """A block's text, or else the block: a record that merely has a "text" among its members stays whole."""
    members = block.members(text)
    is_text = len(members) == 1 or _word(text, members.get("type")).endswith("text")
    return members.get("text", block) if is_text else block


def _word(text: str, node: Node | None) -> str:
    return unescape(text[slice(*node.inside)]) if node and node.opener == '"' else ""
