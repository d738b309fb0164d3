"""A conversation's one plain text, and its parts as ranges in it. Stored spans point into this text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, Literal, NamedTuple, Self

from evaluations.conversations.turns import (
    ASSISTANT,
    USER,
    Call,
    Content,
    Message,
    Omitted,
    Passage,
    Picture,
    Result,
    Turn,
    Unshown,
)

Kind = Literal["message", "call", "result", "passage", "picture", "omitted"]
Role = Literal["user", "assistant", "function", "other"]

_PICTURE, NOT_SHOWN = "[Picture]", "[Not shown] "
_HEADING = re.compile(r"^\[(User|Assistant|Result|Call|Speaker|Passage)\](?: .*)?$\n?", re.MULTILINE)
# Only some providers have a flag for it, so a failure is told from its words alone.
FAILURE = re.compile(
    r"(?i:error|exception|failed)\s*(?:[:!\n]|\Z)|Error [a-z\d]|[\w.]+(?:Error|Exception)[:(]|Traceback \(most"
    r'|\{\s*"error":\s*(?!\s|null|false|0|""|\[\]|\{\})'
)


@dataclass(frozen=True)
class Part:
    """One piece of a step. A step is a message with what it holds, or a call with all that it returned."""

    kind: Kind
    # From 1.
    step: int
    # Whose it is. All that a call returned is the "function"'s.
    role: Role
    # A message's, result's or passage's words; a call's arguments; what was omitted. Headings lie between parts.
    start: int
    end: int
    # Where a call's function, a passage's title or an "other" speaker is named.
    name: tuple[int, int] | None = None
    # Whether a result is an error.
    failed: bool = False
    # Of a picture as it is stored, which is also its address. Of an omitted part, only on the server.
    digest: str = ""


class Transcript(NamedTuple):
    """A text with its parts. One that is only a text has none."""

    text: str
    parts: tuple[Part, ...] = ()

    @classmethod
    def load(cls, text: str, stored: Iterable[Mapping[str, Any]]) -> Self:
        return cls(text, tuple(Part(**{**each, "name": each.get("name") and tuple(each["name"])}) for each in stored))

    def stored_parts(self) -> list[dict[str, Any]]:
        """The parts as the database holds them."""
        return [
            {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in vars(part).items()
                if value or name in ("start", "end")
            }
            for part in self.parts
        ]

    @property
    def pictures(self) -> list[str]:
        return [part.digest for part in self.parts if part.kind == "picture"]

    @property
    def answer(self) -> str:
        """What the assistant said last."""
        if not self.parts:
            return self.text
        said = [part for part in self.parts if part.kind == "message" and part.role == ASSISTANT]
        return "\n\n".join(self.text[part.start : part.end] for part in said if part.step == said[-1].step)

    def steps(self, speaker: Role = "assistant") -> list[Turn]:
        """The steps that `lay_out` made this of."""
        if not self.parts:
            return [Message(speaker, (self.text,))] if self.text else []
        return [self._step(list(parts)) for _, parts in groupby(self.parts, lambda part: part.step)]

    def _step(self, parts: list[Part]) -> Turn:
        first, content = parts[0], tuple(self._content(parts))
        name = self.text[slice(*first.name)] if first.name else ""
        if first.kind == "call":
            return Call(name, self.text[first.start : first.end], result=content if parts[1:] else None)
        if first.role == "function":
            return Result(content)
        return Message(name if first.role == "other" else first.role, content)

    def _content(self, parts: Iterable[Part]) -> Iterator[Content]:
        for part in parts:
            words = self.text[part.start : part.end]
            if part.kind == "passage":
                yield Passage(words, self.text[slice(*part.name)] if part.name else "")
            elif part.kind == "picture":
                yield Picture(part.digest)
            elif part.kind == "omitted":
                yield Omitted(Unshown(words), part.digest)
            elif part.kind != "call" and words:
                yield words


def lay_out(steps: Sequence[Turn], speaker: Role = "assistant") -> Transcript:
    """Write the steps that `make_steps` gave as one text.

    A single message by `speaker` is just its words, as if it had come as a text.
    """
    if len(steps) == 1 and isinstance(only := steps[0], Message) and only.role == speaker:
        words = only.content[0] if isinstance(only.content[0], str) else ""
        rest = only.content[bool(words) :]
        if all(isinstance(piece, Picture | Omitted) for piece in rest):
            return attach(words, rest, speaker)
    writer = _Writer()
    for step in steps:
        writer.add_step(step)
    return Transcript("".join(writer.pieces), tuple(writer.parts))


def attach(text: str, attached: Sequence[Content], speaker: Role) -> Transcript:
    """A text that stays exactly as it is, followed by pictures and by what cannot be shown."""
    parts = [Part("message", 1, speaker, 0, len(text))] if text and attached else []
    has_words = bool(text)
    for piece in attached:
        if isinstance(piece, Picture):
            # Without words, it needs a range for a tag to sit on.
            mark = "" if has_words else _PICTURE
            text += ("\n" if text and mark else "") + mark
            parts.append(Part("picture", 1, speaker, len(text) - len(mark), len(text), digest=piece.source))
        elif isinstance(piece, Omitted):
            text += ("\n" if text else "") + NOT_SHOWN + piece.what
            parts.append(Part("omitted", 1, speaker, len(text) - len(piece.what), len(text), digest=piece.digest))
    return Transcript(text, tuple(parts))


def tools_words(text: str) -> Iterator[tuple[int, int]]:
    """The stretches of a text that its tool may have written: in a conversation, each part but the user's."""
    if not _HEADING.match(text):
        yield 0, len(text)
        return
    for heading, following in pairwise([*_HEADING.finditer(text), None]):
        if heading and heading[1] != "User":
            yield heading.end(), following.start() - 1 if following else len(text)


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.parts: list[Part] = []
        self._length = self._step = 0

    def add_step(self, step: Turn) -> None:
        self._write("\n\n" if self._step else "")
        self._step += 1
        if isinstance(step, Call):
            name = self._write(step.name, "[Call] ")
            self._add("call", "assistant", self._write(step.arguments, "\n"), name=name)
            if step.result is not None:
                self._write("\n[Result]")
                self._add_content(step.result, "function")
        elif isinstance(step, Result):
            self._write("[Result]")
            self._add_content(step.content, "function")
        elif step.role in (USER, ASSISTANT):
            self._write(f"[{step.role.title()}]")
            self._add_content(step.content, "user" if step.role == USER else "assistant")
        else:
            self._add_content(step.content, "other", self._write(step.role, "[Speaker] "))

    def _add_content(self, content: Sequence[Content], role: Role, speaker: tuple[int, int] | None = None) -> None:
        kind: Kind = "result" if role == "function" else "message"
        # A result, and a speaker's name, always have a part, even with no words.
        if (kind == "result" or speaker) and not (content and isinstance(content[0], str)):
            self._add(kind, role, self._write(""), name=speaker)
        for piece in content:
            if isinstance(piece, str):
                failed = kind == "result" and bool(FAILURE.match(piece))
                self._add(kind, role, self._write(piece, "\n"), name=speaker, failed=failed)
            elif isinstance(piece, Passage):
                self._write("\n[Passage]")
                title = self._write(piece.title, " ") if piece.title else None
                self._add("passage", role, self._write(piece.text, "\n"), name=title)
            elif isinstance(piece, Picture):
                self._add("picture", role, self._write(_PICTURE, "\n"), digest=piece.source)
            else:
                self._add("omitted", role, self._write(piece.what.value, f"\n{NOT_SHOWN}"), digest=piece.digest)

    def _add(self, kind: Kind, role: Role, place: tuple[int, int], **more: Any) -> None:
        self.parts.append(Part(kind, self._step, role, *place, **more))

    def _write(self, words: str, before: str = "") -> tuple[int, int]:
        self.pieces += (before, words)
        self._length += len(before) + len(words)
        return self._length - len(words), self._length
