"""What a tool was sent, taken apart into the case's input and the template around it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evaluations.conversations.blocks import as_list, as_text, member, type_of
from evaluations.conversations.messages import INSTRUCTING
from evaluations.formats.foreign.attempts import Message, Part
from evaluations.formats.foreign.secrets import without_secrets

# A template of nothing but these tells a reviewer nothing.
_HEADINGS = frozenset(["question", "answer", "problem", "solution", "input", "output", "options", "choices", "user"])
_TEXTS = ("text", "input_text", "output_text")


def plain_words(text: str) -> str:
    return " ".join(text.split())


def text_of(message: Message) -> str:
    blocks = as_list(message.get("content"))
    return "\n".join(
        as_text(member(each, "text") or "") if isinstance(each, dict) else as_text(each)
        for each in blocks
        if _is_text(each)
    )


def is_plain(message: Message) -> bool:
    """Whether a message is only words."""
    is_call = message.get("tool_calls") or message.get("function_call") or message.get("role") == "tool"
    return not is_call and all(map(_is_text, as_list(message.get("content"))))


def media_in(message: Message) -> list[Any]:
    return [block for block in as_list(message.get("content")) if not _is_text(block)]


def _is_text(block: Any) -> bool:
    return not isinstance(block, dict) or type_of(block) in _TEXTS


def earlier_turn(message: Message) -> Part:
    """A turn before the last one of the input. It may be an example that only some tools were given."""
    return Part("", text_of(message), True, as_text(message.get("role")), () if is_plain(message) else (message,))


def split_chat(chat: Sequence[Message]) -> tuple[list[str], list[Part], Message]:
    """A chat prompt's system messages, its earlier turns and the user's last turn."""
    turns = [message for message in chat if message.get("role") not in INSTRUCTING]
    told = [text_of(message) for message in chat if message.get("role") in INSTRUCTING]
    last = max((place for place, each in enumerate(turns) if each.get("role") == "user"), default=len(turns))
    # What follows it is the start of the answer, which a tool was made to carry on from.
    told += [text_of(message) for message in turns[last + 1 :]]
    return told, [earlier_turn(message) for message in turns[:last]], turns[last] if turns[last:] else {}


def find_template(sent: str, inputs: Mapping[str, Iterable[str]]) -> str:
    """What was sent, with `{name}` in place of each input. Empty if nothing that matters is left."""
    pieces = [(text.strip(), name) for name, texts in inputs.items() for text in texts if text.strip()]
    for text, name in sorted(pieces, key=lambda piece: -len(piece[0])):
        if text not in sent and plain_words(text) in plain_words(sent):
            sent, text = plain_words(sent), plain_words(text)
        # Examples come first, and may hold the same words.
        if (start := find_last(sent, text)) >= 0:
            sent = f"{sent[:start]}{{{name}}}{sent[start + len(text) :]}"
    words = {word.casefold() for word in re.findall(r"[^\W\d]{2,}", sent)}
    return (
        without_secrets(sent.strip())
        if words - _HEADINGS - {word.casefold() for name in inputs for word in re.findall(r"[^\W\d]+", name)}
        else ""
    )


def find_last(text: str, piece: str) -> int:
    """Where a piece last starts in a text, other than inside a word or a number. -1 if nowhere."""
    end = len(text)
    while (start := text.rfind(piece, 0, end)) >= 0:
        edges = (text[start - 1 : start] + piece[:1], piece[-1:] + text[start + len(piece) : start + len(piece) + 1])
        if len(piece) > 20 or not any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges):
            return start
        end = start + len(piece) - 1
    return -1
