"""A conversation as any provider's messages are read into it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from hashlib import sha256
from typing import Self

USER, ASSISTANT = "user", "assistant"


@dataclass(frozen=True)
class Passage:
    """Text that was retrieved or attached."""

    text: str
    title: str = ""


@dataclass(frozen=True)
class Picture:
    # A data URL, an address or a path. Once the picture is stored, its digest.
    source: str

    @property
    def is_stored(self) -> bool:
        return bool(re.fullmatch("[0-9a-f]{64}", self.source))


class Unshown(StrEnum):
    """What cannot be shown, in words that fit every provider."""

    RECORDING = "a recording"
    VIDEO = "a video"
    FILE = "a file"
    PICTURE = "a picture"
    UNKNOWN = "a part of an unknown kind"


@dataclass(frozen=True)
class Omitted:
    """Stands where a part cannot be shown. The digest keeps outputs that differ only here from counting as one."""

    what: Unshown
    digest: str

    @classmethod
    def of(cls, what: Unshown, original: str) -> Self:
        return cls(what, sha256(original.encode(errors="replace")).hexdigest())


Content = str | Passage | Picture | Omitted


@dataclass(frozen=True)
class Message:
    # `USER`, `ASSISTANT`, or what another speaker is called.
    role: str
    content: tuple[Content, ...]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    id: str = ""
    # None if it was not answered, or if its `Result` is still a turn of its own.
    result: tuple[Content, ...] | None = None


@dataclass(frozen=True)
class Result:
    """What a function returned. It is tied to its call by the id or, without one, by the name and the order."""

    content: tuple[Content, ...]
    call_id: str = ""
    name: str = ""


Turn = Message | Call | Result


@dataclass
class Conversation:
    turns: list[Turn] = field(default_factory=list)
    # Its system and developer messages, which are settings of its tool.
    instructions: list[str] = field(default_factory=list)
    # What reviewers will not see, in words for the import's summary, which may name a provider's own terms.
    left_out: Counter[str] = field(default_factory=Counter)


def map_content(turns: Iterable[Turn], change: Callable[[tuple[Content, ...]], tuple[Content, ...]]) -> list[Turn]:
    """Change the content of every message and result."""

    def changed(turn: Turn) -> Turn:
        if isinstance(turn, Call):
            return turn if turn.result is None else replace(turn, result=change(turn.result))
        return replace(turn, content=change(turn.content))

    return list(map(changed, turns))
