"""Finds the names in a text that would give a tool away, and maps spans between the text and its masked form."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from evaluations.blinding import vocabulary
from evaluations.schemes.answers import Span

MARK = "[name hidden]"

# Scripts that are written without spaces are left out, so that a name is found in the middle of one.
_LETTER = r"0-9A-Za-z\u00c0-\u024f\u0370-\u052f"
# JSON may write a new line as \n and a quotation mark as \u201c, which are no part of the word after them.
_START = rf"(?:(?<![{_LETTER}])|(?<=\\[nrt])|(?<=\\u[0-9a-f]{{4}}))"
_END = rf"(?![{_LETTER}])"
# Markdown and JSON drop a backslash before these, so "model\_b" is shown as "model_b".
_JOIN = r"(?:\\{0,2}[-_ /.:\u00a0\u2010\u2011]|\\u(?:00a0|201[01]))"
_EDITION = f"{_JOIN}(?:{'|'.join(vocabulary.EDITIONS)})"
_VERSION = rf"(?:[-_\u2010\u2011]?v?\d[0-9a-z]*+(?:\.\d+)*| v?\d(?!\d)(?:\.\d+)*o?| \d+b|{_EDITION})"
_INTRODUCTION = re.compile(
    rf"{_START}(?:[Ii] am|[Ii](?:['\u2019]|\\u2019)m|[Mm]y name is"
    r"|(?:[Mm]ade|[Bb]uilt|[Cc]reated|[Dd]eveloped|[Tt]rained|[Pp]owered) by) [*_]*$"
)
_AS = re.compile(rf"{_START}[Aa]s [*_]*$")
_SPEAKING = re.compile(r"[*_]*,? (?:I|an?)\b")


class Rule(StrEnum):
    """Where a name is hidden."""

    ANYWHERE = "anywhere"
    WITH_A_CAPITAL = "with_a_capital"
    IN_AN_INTRODUCTION = "in_an_introduction"


@dataclass(frozen=True)
class Name:
    spelling: str
    rule: Rule

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        words = f"{_JOIN}?".join(map(_plain_or_escaped, _words(self.spelling)))
        return re.compile(f"{_START}{words}{_VERSION}{{0,6}}{_END}", re.IGNORECASE)

    @cached_property
    def opening(self) -> str:
        """Most names are absent from most texts, which looking for this tells far sooner than `find` does."""
        return "".join(takewhile(str.isascii, _words(self.spelling)[0])).casefold()

    def find(self, text: str) -> Iterator[Span]:
        return (found.span() for found in self._pattern.finditer(text) if self._applies(found))

    def is_used_in(self, text: str) -> bool:
        if self.rule == Rule.IN_AN_INTRODUCTION:
            return any(found[0] != found[0].lower() and not _opens(found) for found in self._pattern.finditer(text))
        return any(self.find(text))

    def _applies(self, found: re.Match[str]) -> bool:
        # "model_b" and "llama3" are no ordinary words, though "model b" and "llama" are.
        if self.rule == Rule.ANYWHERE or re.fullmatch(r"[^ ]{3,}[_\d][^ ]*", found[0]):
            return True
        if found[0] == found[0].lower():
            return _is_introduced(found) and not _is_plain(self.spelling)
        return self.rule == Rule.WITH_A_CAPITAL or _is_introduced(found)


def _plain_or_escaped(word: str) -> str:
    """A pattern for a word, also as JSON may spell it."""
    return f"(?:{re.escape(word)}|{re.escape(json.dumps(word)[1:-1])})"


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 20, 0) : found.start()]


def _opens(found: re.Match[str]) -> bool:
    """Whether it starts a sentence, where any word has a capital."""
    return _before(found).rstrip(" ")[-1:] in ".!?\n"


def _is_introduced(found: re.Match[str]) -> bool:
    before = _before(found)
    return bool(_INTRODUCTION.search(before) or (_AS.search(before) and _SPEAKING.match(found.string, found.end())))


def _words(spelling: str) -> list[str]:
    return [word for word in re.split(_JOIN, spelling) if word] or [spelling]


def _key(spelling: str) -> str:
    return "".join(_words(spelling)).casefold()


def name_list(tools: Iterable[str], added: Iterable[str], ordinary: Iterable[str]) -> tuple[Name, ...]:
    """Well-known vendors, the tools' names and aliases, and an admin's changes. The later wins.

    Calling a tool's name ordinary frees only its uses in small letters, or a blind admin could uncover that tool.
    """
    own = [form for tool in sorted(tools) for form in sorted(_forms(tool))]
    guarded = {_key(form) for form in own if not _is_plain(form)}
    known = (
        (Rule.ANYWHERE, vocabulary.VENDORS),
        (Rule.WITH_A_CAPITAL, vocabulary.VENDORS_WITH_A_CAPITAL),
        (Rule.IN_AN_INTRODUCTION, vocabulary.VENDORS_THAT_ARE_WORDS),
    )
    names = [
        *(Name(form, Rule.IN_AN_INTRODUCTION if _is_plain(form) else Rule.ANYWHERE) for form in own),
        *(Name(spelling, rule) for rule, spellings in known for spelling in spellings),
        *(Name(spelling, Rule.ANYWHERE) for spelling in added),
    ]
    listed = {_key(name.spelling): name for name in names}
    for key in listed.keys() & set(map(_key, ordinary)):
        if listed[key].rule != Rule.IN_AN_INTRODUCTION:
            listed[key] = Name(listed[key].spelling, Rule.WITH_A_CAPITAL if key in guarded else Rule.IN_AN_INTRODUCTION)
    return tuple(listed.values())


def _forms(tool: str) -> set[str]:
    """An output of "acme/quill-v2" may call itself Quill, or say that Acme made it."""
    parts = {part.strip() for part in (tool, *tool.split("/"))}
    stems = {re.sub(f"{_VERSION}{{1,6}}$", "", part, flags=re.IGNORECASE) for part in parts}
    return {form for form in parts | stems if any(letter.isalpha() for letter in form)}


def _is_plain(spelling: str) -> bool:
    words = [word for word in _words(spelling.casefold()) if len(word) > 2 or not word.isascii()]
    return all(word in vocabulary.ORDINARY_WORDS or word.isdigit() for word in words)


class Masked(NamedTuple):
    """A text and its hidden spans, which are in order and apart. A span that touches a name takes in all of it."""

    original: str
    hidden: Sequence[Sequence[int]] = ()

    @property
    def text(self) -> str:
        edges = [0, *(edge for span in self.hidden for edge in span), len(self.original)]
        return MARK.join(self.original[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))

    def to_shown(self, spans: Iterable[Sequence[int]]) -> tuple[Span, ...]:
        return _carry(spans, self.hidden, self.marks)

    def to_original(self, spans: Iterable[Sequence[int]]) -> tuple[Span, ...]:
        return _carry(spans, self.marks, self.hidden)

    @property
    def marks(self) -> list[Span]:
        """Where each mark stands in the masked text."""
        places, shift = [], 0
        for start, end in self.hidden:
            places.append((start + shift, start + shift + len(MARK)))
            shift += len(MARK) - (end - start)
        return places


def _carry(
    spans: Iterable[Sequence[int]], source: Sequence[Sequence[int]], target: Sequence[Sequence[int]]
) -> tuple[Span, ...]:
    def carry(offset: int, side: int) -> int:
        shift = 0
        for (start, end), there in zip(source, target, strict=True):
            if offset <= start:
                break
            if offset < end:
                return there[side]
            shift = there[1] - end
        return offset + shift

    return tuple(dict.fromkeys((carry(start, 0), carry(end, 1)) for start, end in spans))


def mask(text: str, found: Iterable[Span]) -> Masked:
    """Names that overlap or follow one another, as in "Google's Gemini", share a mark."""
    hidden: list[list[int]] = []
    for start, end in sorted(found):
        if hidden and text[hidden[-1][1] : start] in ("", " ", "-", "/", "'s ", "\u2019s "):
            hidden[-1][1] = max(end, hidden[-1][1])
        else:
            hidden.append([start, end])
    return Masked(text, hidden)
