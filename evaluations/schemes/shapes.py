"""Reads an output as JSON fields, finds its system messages, and picks one way to show a screen's outputs."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from evaluations.conversations.parts import Transcript
from evaluations.conversations.places import has_steps
from evaluations.conversations.written import INSTRUCTING, SPEAKER, written_parts

_FENCED = re.compile(r"```[a-zA-Z]*[ \r]*\n(.*)```", re.DOTALL)
_MARKDOWN = re.compile(r"^(#{1,6} |```|[-*] |\|.+\|\s*$)|\*\*\w|`\w[^`\n]*`|\]\(http", re.MULTILINE)
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?|[{}]')
DEEPEST = 12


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


def _speakers(text: str) -> set[str]:
    """Who speaks in a JSON list of messages, or in lines such as "User: …"."""
    value = _read(text)
    messages = value.get("messages") if isinstance(value, dict) else value
    if isinstance(messages, list) and all(isinstance(each, dict) and "role" in each for each in messages):
        return {_written(each["role"]).casefold() for each in messages}
    before, *parts = SPEAKER.split(text)
    return set() if before.strip() else {speaker.casefold() for speaker in parts[::2]}


def instructions(text: str) -> list[tuple[int, int]]:
    """Where a conversation holds its system messages, which are part of its tool's settings."""
    if not any(word in text.casefold() for word in INSTRUCTING) or not _speakers(text).difference(INSTRUCTING):
        return []
    if _read(text) is not None:
        return [(start, end) for start, end in _json_instructions(text) if start < end]
    heads = list(SPEAKER.finditer(text))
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
            instructing = any(name == "role" and each[1].casefold() in INSTRUCTING for name, each in strings)
            yield from (each.span(1) for name, each in strings if name == "system" or (instructing and name != "role"))
            objects[-1] += [("", each) for name, each in strings if name != "role"]
        elif token[2]:
            key = token[1]
        else:
            objects[-1].append((key, token))


def way_to_render(outputs: Sequence[Transcript]) -> str:
    """One way for a whole screen, from its outputs alone, so that it says nothing about any one tool."""
    if any(has_steps(each.parts) or written_parts(each.text) for each in outputs):
        return "conversation"
    written = [each.text for each in outputs if each.text.strip()]
    prose = [text for text in written if all_fields(text) is None]
    if any(map(_MARKDOWN.search, prose)):
        return "markdown"
    return "json" if len(prose) < len(written) else "text"
