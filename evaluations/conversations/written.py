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


class _Found(NamedTuple):
    """A part that has no step yet, with the id that ties a result to its call."""

    part: Part
    call_id: str = ""


def written_parts(text: str) -> tuple[Part, ...]:
    """Empty unless the text is a conversation. In JSON, a part may be the inside of a string, with its escapes."""
    root = read_nodes(text) if '"role"' in text else None
    parts: list[Part] = []
    call_id = ""
    for part, own_id in _in_json(text, root) if root else _in_lines(text):
        last = parts[-1] if parts else None
        if last is None:
            joins = False
        elif part.kind == "result":
            joins = own_id == call_id and (last.kind == "call" or (last.kind == "result" and bool(own_id)))
        else:
            joins = part.kind == last.kind == "message" and part.role == last.role != "other"
        failed = part.kind == "result" and bool(FAILURE.match(text, part.start, part.end))
        parts.append(replace(part, step=(last.step if last else 0) + (not joins), failed=failed))
        call_id = own_id
    return tuple(parts)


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


def _in_json(text: str, root: Node) -> Iterator[_Found]:
    listed = root.members(text).get("messages", root)
    messages = [each.members(text) for each in listed.children] if listed.opener == "[" else []
    # A list of people with their roles is data.
    if not all("role" in each for each in messages) or not any(each.keys() & {*_SAID, *_CALLING} for each in messages):
        return
    for message in messages:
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
    if (within in _CALLING or kind == "tool_use") and "name" in call:
        place = arguments.inside if arguments else (call["name"].end, call["name"].end)
        yield _Found(Part("call", 0, "assistant", *place, call["name"].inside), _word(text, members.get("id")))
    elif kind == "tool_result" and (content := members.get("content")):
        for each in content.children if content.opener == "[" else [content]:
            words = each.members(text).get("text", each)
            yield _Found(Part("result", 0, "function", *words.inside), _word(text, members.get("tool_use_id")))
    elif kind not in REASONING_TYPES:
        start, end = members.get("text", block).inside
        if start < end or voice.part.kind == "result":
            yield voice._replace(part=replace(voice.part, start=start, end=end))


def _word(text: str, node: Node | None) -> str:
    return unescape(text[slice(*node.inside)]) if node and node.opener == '"' else ""
