"""Reads an output as JSON fields or as a conversation, and picks one way to show a screen's outputs."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_FENCED = re.compile(r"```[a-zA-Z]*[ \r]*\n(.*)```", re.DOTALL)
_SPEAKER = re.compile(r"^(user|assistant|system|tool|customer|agent|human|ai|bot): ?", re.IGNORECASE | re.MULTILINE)
_MARKDOWN = re.compile(r"^(#{1,6} |```|[-*] |\|.+\|\s*$)|\*\*\w|`\w[^`\n]*`|\]\(http", re.MULTILINE)
# Vendors call the speakers by different names.
_ROLES = {"human": "user", "ai": "assistant", "bot": "assistant", "model": "assistant", "gpt": "assistant"}
_INSTRUCTING = ("system", "developer")
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?|[{}]')
DEEPEST = 12


class Turn(NamedTuple):
    speaker: str
    text: str


def _read(text: str) -> Any:
    """Parse a text as JSON, or give None.

    Numbers stay as they were written, since 1.10 may be the very thing that is judged.
    """
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return json.loads(fenced[1] if fenced else text, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None


def _written(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which no page can hold.
    return text.encode(errors="replace").decode()


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list) and value and len(path) < DEEPEST:
        for name, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, (*path, _written(str(name))))
    else:
        yield ".".join(path), _written(value)


def all_fields(text: str) -> dict[str, str] | None:
    """Each value by its dotted path. None unless the text is a JSON object or list."""
    value = _read(text)
    return dict(_leaves(value, ())) if value and isinstance(value, dict | list) else None


def field_value(fields: dict[str, str], name: str) -> str | None:
    """One field's value, or None if it is missing. A field that holds others has a line for each."""
    if name in fields:
        return fields[name]
    within = [f"{path[len(name) + 1 :]}: {value}" for path, value in fields.items() if path.startswith(f"{name}.")]
    return "\n".join(within) or None


def conversation(text: str) -> list[Turn] | None:
    """Read a conversation from a JSON list of roles and contents, or lines such as "User: …", less system messages."""
    return [turn for turn in _turns(text) if turn.speaker not in _INSTRUCTING] or None


def _turns(text: str) -> list[Turn]:
    value = _read(text)
    messages = value.get("messages") if isinstance(value, dict) else value
    if isinstance(messages, list) and all(isinstance(each, dict) and "role" in each for each in messages):
        return [_turn(_written(each["role"]), _said(each)) for each in messages]
    before, *parts = _SPEAKER.split(text)
    if before.strip() or not parts:
        return []
    return [_turn(speaker, said.strip()) for speaker, said in zip(parts[::2], parts[1::2], strict=True)]


def instructions(text: str) -> list[tuple[int, int]]:
    """Where a conversation holds its system messages, which are part of its tool's settings."""
    if not any(word in text.casefold() for word in _INSTRUCTING) or not conversation(text):
        return []
    if _read(text) is not None:
        return [(start, end) for start, end in _json_instructions(text) if start < end]
    heads = list(_SPEAKER.finditer(text))
    ends = [head.start() - 1 for head in heads[1:]] + [len(text)]
    return [(head.end(), end) for head, end in zip(heads, ends, strict=True) if head[1].casefold() == "system"]


def _json_instructions(text: str) -> Iterator[tuple[int, int]]:
    """The spans of system messages in JSON: only the insides of strings, so that what is left is still JSON."""
    # For each object that is open: the strings within it, each with the key that it follows.
    objects: list[list[tuple[str, re.Match[str]]]] = [[]]
    key = ""
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            objects.append([])
        elif token[0] == "}":
            strings = objects.pop()
            instructing = any(name == "role" and each[1].casefold() in _INSTRUCTING for name, each in strings)
            yield from (each.span(1) for name, each in strings if name == "system" or (instructing and name != "role"))
            objects[-1] += [("", each) for name, each in strings if name != "role"]
        elif token[2]:
            key = token[1]
        else:
            objects[-1].append((key, token))


def _turn(speaker: str, text: str) -> Turn:
    return Turn(_ROLES.get(speaker.casefold(), speaker.casefold()), text)


def _said(message: dict[str, Any]) -> str:
    content = message.get("content") or []
    parts = content if isinstance(content, list) else [content]
    others = [{name: value} for name, value in message.items() if name not in ("role", "content") and value]
    return "\n".join(_written(part.get("text", part) if isinstance(part, dict) else part) for part in parts + others)


def way_to_render(texts: Sequence[str]) -> str:
    """One way for a whole screen, from its texts alone, so that it says nothing about any one tool."""
    written = [text for text in texts if text.strip()]
    for way, fits in (("conversation", conversation), ("json", all_fields)):
        if written and 2 * sum(fits(text) is not None for text in written) >= len(written):
            return way
    return "markdown" if any(map(_MARKDOWN.search, written)) else "text"
