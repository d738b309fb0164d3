"""Cells that hold a conversation: as a list, as JSON text, or as pandas writes a list into a CSV file."""

import ast
import json
import warnings
from typing import Any

from evaluations.conversations.messages import is_conversation, read_messages
from evaluations.conversations.parts import lay_out
from evaluations.conversations.steps import make_steps
from evaluations.errors import Invalid
from evaluations.formats.text import parse_json

# Python's parser takes about a hundred times a text's size in memory.
LONGEST_PYTHON = 2_000_000


def conversation_value(cell: Any) -> Any:
    """A cell as a JSON value, or None if it is empty. Raises `Invalid` with a cause alone."""
    if not isinstance(cell, str):
        return cell
    if not (text := cell.strip()):
        return None
    try:
        return parse_json(text)
    except Invalid:
        if len(text) <= LONGEST_PYTHON and text.startswith(("[{'", "{'")):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return parse_json(json.dumps(ast.literal_eval(text)))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                pass
        raise


def holds_conversation(cell: Any) -> bool:
    try:
        return is_conversation(conversation_value(cell))
    except Invalid:
        return False


def conversation_text(cell: Any) -> str:
    """The plain text of all that a cell's conversation shows. Raises `Invalid` with a cause alone."""
    return lay_out(make_steps(read_messages(conversation_value(cell)).turns)).text
