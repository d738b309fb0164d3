"""What a column's cells look like."""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any

from evaluations.conversations.messages import read_messages
from evaluations.conversations.turns import Message
from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.message_cells import conversation_value, holds_conversation
from evaluations.formats.tables.nested import parse_nested


class Shape(StrEnum):
    EMPTY = "empty"
    NUMBER = "number"
    DATE = "date"
    FILE = "file"
    PICTURE = "picture"
    CODE = "code"
    CONVERSATION = "conversation"
    RECORD = "record"
    LIST = "list"
    TEXT = "text"


_PATTERNS = {
    Shape.DATE: r"(?:\d{1,4}[./-]\d{1,2}[./-]\d{2,4}|\d{1,2}:\d\d|\d{1,2} [a-z]{3,9},? \d{4}|[a-z]{3,9} \d{1,2},? \d{4}"
    r"|[a-z]{3} [a-z]{3} \d\d \d\d:)(?:[\d\s:.,+tz-]|[ap]m|[a-z]{2,3}[tc])*",
    Shape.NUMBER: r"[$€£]? ?[-+−]?(?:\d[\d.,' ]*|[.,]\d+)(?:e[-+]?\d+)? ?(?:[%$€£s]|ms)?",
    Shape.PICTURE: r"[^\n]*\.(?:png|jpe?g|gif|webp|tiff?|bmp)|data:image/.*",
    Shape.FILE: r"(?!https?:)[^\n]*\.(?:pdf|docx?|txt|md|odt|rtf)",
    Shape.CODE: r"(?=.*[\d_])[a-z\d_.:/#-]+|https?://\S+|\S+@\S+\.\w+",
}
_COMPILED = {shape: re.compile(pattern, re.IGNORECASE) for shape, pattern in _PATTERNS.items()}
_SENTENCE_ENDS = (".", "!", "?", "。", "？", "！", "؟")
_QUESTION_MARKS = ("?", "？", "؟")
_LONGEST_PATTERN = 300


def is_messages(cell: Any) -> bool:
    is_nested = isinstance(cell, list | dict) or (isinstance(cell, str) and cell[:1] in ("[", "{"))
    return is_nested and holds_conversation(cell)


def awaits_reply(cell: Any) -> bool:
    """Whether a conversation ends on the user's turn, and calls no function on the way."""
    try:
        turns = read_messages(conversation_value(cell)).turns
    except Invalid:
        return False
    return bool(turns) and all(isinstance(turn, Message) for turn in turns) and getattr(turns[-1], "role", "") == "user"


def shape_of_cell(cell: Any) -> Shape:
    value = parse_nested(cell)
    if is_messages(value):
        return Shape.CONVERSATION
    if isinstance(value, dict | list):
        if not value:
            return Shape.EMPTY
        inner = {shape_of_cell(each) for each in value[:20]} if isinstance(value, list) else {Shape.RECORD}
        return inner.pop() if inner in ({Shape.RECORD}, {Shape.PICTURE}) else Shape.LIST
    if (text := cells.key(value)) is None or cells.is_missing(text):
        return Shape.EMPTY
    if len(text) > _LONGEST_PATTERN:
        return Shape.PICTURE if text.startswith("data:image/") else Shape.TEXT
    return next((shape for shape, pattern in _COMPILED.items() if pattern.fullmatch(text)), Shape.TEXT)


def shape_of_column(values: Sequence[Any]) -> Shape:
    """The shape that nearly all of the cells have. A mixture is text."""
    shapes = [shape for shape in map(shape_of_cell, values) if shape != Shape.EMPTY]
    if not shapes:
        return Shape.EMPTY
    for group in ([Shape.FILE, Shape.PICTURE], [Shape.CODE, Shape.NUMBER, Shape.DATE], *([each] for each in Shape)):
        if 10 * len(found := [shape for shape in shapes if shape in group]) >= 9 * len(shapes):
            return next(shape for shape in group if shape in found)
    return Shape.TEXT


def is_sentence(text: str) -> bool:
    has_words = " " in text or not text.isascii()
    return has_words and (text.rstrip("\"'”’)").endswith(_SENTENCE_ENDS) or len(text.split()) > 4 or len(text) > 60)


def is_question(text: str) -> bool:
    return text.endswith(_QUESTION_MARKS)


def mostly(test: Callable[[str], Any], texts: Sequence[str]) -> bool:
    """Whether more than half of the texts pass a test."""
    return 2 * sum(bool(test(text)) for text in texts) > len(texts)
