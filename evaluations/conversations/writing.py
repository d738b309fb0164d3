"""Writes turns as OpenAI Chat messages, which `read_messages` reads back as the same steps."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from evaluations.conversations.turns import ASSISTANT, Call, Content, Message, Passage, Picture, Turn


def picture_path(digest: str) -> str:
    """Where an export has a picture."""
    return f"pictures/{digest}.png"


def write_messages(steps: Sequence[Turn], instructions: Iterable[str] = ()) -> list[dict[str, Any]]:
    """Write the steps that `make_steps` gave.

    Chat has no passages, so they are written as Anthropic's search results.
    """
    messages: list[dict[str, Any]] = [{"role": "system", "content": each} for each in instructions]
    # An id that a text happened to hold would be taken out of that text when it is read again.
    written, prefix = repr(steps), "step_"
    while prefix in written:
        prefix += "x" * len(prefix)
    for number, step in enumerate(steps, 1):
        if isinstance(step, Message):
            messages.append({"role": step.role, "content": _content(step.content)})
            continue
        if isinstance(step, Call):
            if number == 1 or messages[-1]["role"] != ASSISTANT:
                messages.append({"role": ASSISTANT, "content": None})
            function = {"name": step.name, "arguments": step.arguments}
            call = {"id": f"{prefix}{number}", "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        if (result := step.result if isinstance(step, Call) else step.content) is not None:
            messages.append({"role": "tool", "tool_call_id": f"{prefix}{number}", "content": _content(result)})
    return messages


def _content(content: Sequence[Content]) -> str | list[dict[str, Any]]:
    if all(isinstance(piece, str) for piece in content):
        return "\n\n".join(map(str, content))
    return list(_blocks(content))


def _blocks(content: Sequence[Content]) -> Iterator[dict[str, Any]]:
    for piece in content:
        if isinstance(piece, str):
            yield {"type": "text", "text": piece}
        elif isinstance(piece, Picture):
            yield {
                "type": "image_url",
                "image_url": {"url": picture_path(piece.source) if piece.is_stored else piece.source},
            }
        elif isinstance(piece, Passage):
            words = [{"type": "text", "text": piece.text}]
            yield {"type": "search_result", "source": "", "title": piece.title, "content": words}
        else:
            yield {"type": "omitted", "what": piece.what.value, "digest": piece.digest}
