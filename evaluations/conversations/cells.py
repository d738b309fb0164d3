"""Stored parts as the `messages` and `images` cells that import again as the same text and parts."""

from typing import Any

from evaluations.conversations.parts import Role, Transcript
from evaluations.conversations.writing import picture_path, write_messages

# The fields that these cells are made of, besides the text.
CASE_FIELDS = ("parts", "policy")
OUTPUT_FIELDS = ("parts", "has_messages", "preamble")


def with_case_cells(case: dict[str, Any]) -> dict[str, Any]:
    """Replace a record's `CASE_FIELDS` with the two cells."""
    transcript, policy = Transcript.load(case["prompt"], case.pop("parts")), case.pop("policy")
    return case | _cells(transcript, "user", write_messages([], filter(None, [policy])), False)


def with_output_cells(output: dict[str, Any]) -> dict[str, Any]:
    """Replace a record's `OUTPUT_FIELDS` with the two cells."""
    transcript = Transcript.load(output["text"], output.pop("parts"))
    return output | _cells(transcript, "assistant", output.pop("preamble"), output.pop("has_messages"))


def _cells(transcript: Transcript, speaker: Role, preamble: list[Any], has_messages: bool) -> dict[str, Any]:
    # A text with pictures needs no messages, which would lose the spaces around it.
    is_plain = all(part.kind == "picture" or (part.kind, part.start) == ("message", 0) for part in transcript.parts)
    is_plain &= all(part.start == 0 for part in transcript.parts[:1])
    steps = [] if is_plain and not has_messages else transcript.steps(speaker)
    messages, images = [*preamble, *write_messages(steps)], list(map(picture_path, transcript.pictures))
    return {"messages": messages or None, "images": images or None}
