"""The plain form of a conversation that was stored as a JSON text: its words, without ids, settings or shape.

Stored spans point into the JSON, and are carried to and from this form. Drafts point into the form itself.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from evaluations.conversations import steps
from evaluations.conversations.blocks import THINKING, read_result
from evaluations.conversations.json_nodes import read_nodes, unescape
from evaluations.conversations.messages import read_messages
from evaluations.conversations.parts import FAILURE, Part, Transcript, lay_out
from evaluations.conversations.rewriting import Changes, Range, carry_span, rewrite_matches
from evaluations.conversations.turns import ASSISTANT, Call, Message, Omitted, Picture, Unshown, map_content
from evaluations.conversations.written import tied_parts

_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_MARGINS = re.compile(r"\A\s*\n|\A[ \t]+(?!.*\n)|(?<!\s)\s+\Z")
_NAME = re.compile(r"\w[\w.:-]{3,}\w")
_WHOLE = re.compile(r"(?s).+")


class _Piece(NamedTuple):
    """A name or some words: where it is in the JSON and in the plain form, and the changes between the two."""

    stored: Range
    plain: Range
    changes: list[Changes]

    def to_plain(self, span: Range) -> Range:
        span = _within(span, self.stored)
        for change in self.changes:
            span = carry_span(span, change.before, change.after)
        return span[0] + self.plain[0], span[1] + self.plain[0]

    def to_stored(self, span: Range) -> Range:
        span = _within(span, self.plain)
        for change in reversed(self.changes):
            span = carry_span(span, change.after, change.before)
        return span[0] + self.stored[0], span[1] + self.stored[0]


def _within(span: Range, place: Range) -> Range:
    return max(span[0], place[0]) - place[0], min(span[1], place[1]) - place[0]


@dataclass(frozen=True)
class PlainForm:
    transcript: Transcript
    pieces: Sequence[_Piece]

    def add_pictures(self, stored: Sequence[Part]) -> tuple[Part, ...]:
        """Its parts, and after them the pictures that were stored beside the JSON."""
        text, parts = self.transcript
        if not (pictures := [part for part in stored if part.kind == "picture"]):
            return parts
        parts = parts or (Part("message", 1, "assistant", 0, len(text)),)
        return (*parts, *(replace(each, step=parts[-1].step, start=len(text), end=len(text)) for each in pictures))

    def to_plain(self, span: Range) -> Range:
        """A span that holds nothing but ids or settings falls on the heading that stands in their place."""
        touched = (each.to_plain(span) for each in self.pieces if _overlap(span, each.stored))
        if held := [(start, end) for start, end in touched if start < end]:
            return _around(held)
        start = max((each.plain[1] for each in self.pieces if each.stored[1] <= span[0]), default=0)
        end = min((each.plain[0] for each in self.pieces if each.plain[0] >= start), default=len(self.transcript.text))
        return max(min(start, end - 1), 0), max(end, 1)

    def to_stored(self, span: Range) -> Range:
        """A span that holds nothing but a heading falls on what follows it."""
        if held := [each.to_stored(span) for each in self.pieces if _overlap(span, each.plain)]:
            return _around(held)
        return next((each for each in self.pieces if each.plain[0] >= span[0]), self.pieces[-1]).stored


def _overlap(span: Range, place: Range) -> bool:
    return span[0] < place[1] and place[0] < span[1]


def _around(spans: Sequence[Range]) -> Range:
    return min(start for start, _ in spans), max(end for _, end in spans)


def plain_form(text: str) -> PlainForm | None:
    """None unless the text is JSON messages in which an assistant speaks."""
    return _plain_form(text) if text.lstrip().startswith(("[", "{", "`")) else None


# A request asks for each of a screen's outputs several times.
@lru_cache(maxsize=8)
def _plain_form(text: str) -> PlainForm | None:
    tied = tied_parts(text)
    if not any(part.role == ASSISTANT for part, _ in tied):
        return None
    calls = [Call(text[slice(*part.name)], "", own) for part, own in tied if part.kind == "call" and part.name]
    writer = _Writer(text, steps.id_remover(calls))
    parts: tuple[Part, ...] = ()
    if len(tied) == 1 and tied[0].part.kind == "message":
        writer.copy(tied[0].part)
    else:
        parts = tuple(_write_parts(writer, tied))
    return PlainForm(Transcript("".join(writer.written), parts), writer.pieces) if writer.pieces else None


def _write_parts(writer: "_Writer", tied: Sequence[tuple[Part, str]]) -> Iterator[Part]:
    """Write the parts under the headings that `lay_out` gives. They keep their order, so that a step is one span."""
    step_of_call: dict[str, int] = {}
    last: Part | None = None
    for part, call_id in tied:
        is_new, name = last is None or last.step != part.step, None
        writer.write("\n\n" if last and is_new else "")
        if part.name and is_new:
            writer.write("[Call] " if part.kind == "call" else "[Speaker] ")
            name = writer.copy(Part("message", 0, "other", *part.name))
            step_of_call[call_id] = part.step
        elif part.kind != "result":
            writer.write(f"[{part.role.title()}]" if is_new else "\n")
        elif not is_new:
            writer.write("\n[Result]" if last and last.kind == "call" else "")
        elif call_id and call_id in step_of_call:
            writer.write("[Result] ")
            name = writer.write(f"of step {step_of_call[call_id]}")
        else:
            writer.write("[Result]")
        start, end = writer.copy(part, "\n")
        failed = part.kind == "result" and bool(FAILURE.match(writer.written[-1]))
        yield (last := replace(part, start=start, end=end, name=name, failed=failed))


class _Writer:
    def __init__(self, stored: str, remove_ids: Callable[[str], str]) -> None:
        self._stored, self._remove_ids, self._length = stored, remove_ids, 0
        self.written: list[str] = []
        self.pieces: list[_Piece] = []

    def write(self, words: str) -> Range:
        self.written.append(words)
        self._length += len(words)
        return self._length - len(words), self._length

    def copy(self, part: Part, before: str = "") -> Range:
        """Write a part's words as `make_steps` would, but for the order of a call's arguments."""
        words = self._stored[part.start : part.end]
        changes: list[Changes] = []

        def change(pattern: re.Pattern[str], how: Callable[[re.Match[str]], str]) -> None:
            nonlocal words
            words, made = rewrite_matches(words, pattern, how)
            changes.append(made)

        if self._stored[part.start - 1] == '"':
            change(_ESCAPE, lambda found: unescape(found[0]).replace("\0", "\ufffd"))
        elif part.kind != "call":
            change(_WHOLE, lambda found: _describe_block(found[0], part))
        if (part.kind, part.role) == ("message", ASSISTANT):
            change(THINKING, lambda _: "")
        change(_MARGINS, lambda _: "")
        if part.kind != "message" and not words.startswith("`") and read_nodes(words):
            change(steps.JSON_TOKEN, steps.respace_token)
        change(_NAME, lambda found: found[0] if found[0].isalpha() else self._remove_ids(found[0]))
        words = words or ("{}" if part.kind == "call" else "")
        self.write(before if words else "")
        place = self.write(words)
        if words and part.start < part.end:
            self.pieces.append(_Piece((part.start, part.end), place, changes))
        return place


def _describe_block(block: str, part: Part) -> str:
    """Put a block that is no text, call or result into words that fit any provider."""
    value = json.loads(block, parse_int=lambda digits: int(digits) if len(digits) < 99 else digits)
    if part.kind == "message":
        turns = read_messages([{"role": ASSISTANT, "content": [value]}]).turns
    elif all(isinstance(piece, str) for piece in read_result(value, Counter())):
        return block
    else:
        turns = [Message(ASSISTANT, read_result(value, Counter()))]
    unstored = Omitted(Unshown.PICTURE, "")
    turns = map_content(turns, lambda pieces: tuple(unstored if isinstance(each, Picture) else each for each in pieces))
    return lay_out(steps.make_steps(turns)).text.removeprefix("[Assistant]\n")
