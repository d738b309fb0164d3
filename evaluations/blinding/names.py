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
LETTER = r"0-9A-Za-z\u00c0-\u024f\u0370-\u052f"
CAPITAL = "".join(filter(str.isupper, map(chr, range(0x530))))
# JSON may write a new line as \n and a quotation mark as \u201c, which are no part of the word after them.
START = rf"(?:(?<![{LETTER}])|(?<=\\[nrt])|(?<=\\u[0-9a-f]{{4}}))"
END = rf"(?![{LETTER}])"
# Markdown and JSON drop a backslash before these, so "model\_b" is shown as "model_b".
_JOIN = r"(?:\\{0,2}[-_ /.:\u00a0\u2010\u2011]|\\u(?:00a0|201[01]))"
_EDITION = f"{_JOIN}(?:{'|'.join(vocabulary.EDITIONS)})"
VERSION = rf"(?:[-_\u2010\u2011]?v?\d[0-9a-z]*+(?:\.\d+)*| v?\d(?!\d)(?:\.\d+)*o?| \d+b|{_EDITION})"
# Where "HelpBot" and "XMLHelper" have a word's edge.
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_DESCRIBING = "|".join((*vocabulary.DESCRIPTIONS, "answer", "new", "old", "output", "response"))
_DESCRIPTION = re.compile(rf"(?:{_JOIN}(?:{_DESCRIBING})|{VERSION}| ?\([^()]*\)){{1,6}}$", re.IGNORECASE)
_INTRODUCTION = re.compile(
    rf"{START}(?:[Ii] am|[Ii](?:['\u2019]|\\u2019)m|[Mm]y name is|[Cc]all me"
    r"|(?:[Mm]ade|[Bb]uilt|[Cc]reated|[Dd]eveloped|[Tt]rained|[Pp]owered) by) [*_]*$"
)
_AS = re.compile(rf"{START}[Aa]s [*_]*$")
_SPEAKING = re.compile(r"[*_]*,? (?:I|an?)\b")


class Rule(StrEnum):
    """Where a name is hidden."""

    ANYWHERE = "anywhere"
    WITH_A_CAPITAL = "with_a_capital"
    # With a capital on each word, where a single word does not open a sentence.
    AS_A_NAME = "as_a_name"
    IN_AN_INTRODUCTION = "in_an_introduction"


@dataclass(frozen=True)
class Name:
    spelling: str
    rule: Rule

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        *first, last = _words(self.spelling)
        stem = _singular(last)
        words = f"{_JOIN}?".join(map(_spelled, (*first, stem)))
        ending = "(?P<number>es|s)?" if stem == last else "(?:s|(?P<number>))"
        return re.compile(f"{START}{words}{ending}{VERSION}{{0,6}}{END}", re.IGNORECASE)

    @cached_property
    def opening(self) -> str:
        """Most names are absent from most texts, which looking for this in `squeeze(text)` tells far sooner."""
        return squeeze("".join(takewhile(str.isascii, _singular(_words(self.spelling)[0]))))

    def find(self, text: str) -> Iterator[Span]:
        return (found.span() for found in self._pattern.finditer(text) if self._applies(found))

    def is_used_in(self, text: str) -> bool:
        if self.rule == Rule.IN_AN_INTRODUCTION:
            return any(found[0] != found[0].lower() and not _opens(found) for found in self._pattern.finditer(text))
        return any(self.find(text))

    def _applies(self, found: re.Match[str]) -> bool:
        written = found[0]
        # "Quills" may be the tool, but "quills" and "I am Humans" are not.
        if found["number"] is not None and (written.islower() or self.rule == Rule.IN_AN_INTRODUCTION):
            return self.rule == Rule.ANYWHERE and len(_words(self.spelling)) > 1
        # "model_b" and "llama3" are no ordinary words, though "model b" and "llama" are.
        if self.rule == Rule.ANYWHERE or re.fullmatch(r"[^ ]{3,}[_\d][^ ]*", written):
            return True
        if written == written.lower():
            return _is_introduced(found) and not _is_plain(self.spelling)
        if self.rule == Rule.AS_A_NAME:
            capitals = sum(not word.islower() for word in _words(written))
            if capitals >= len(_words(self.spelling)) and (capitals > 1 or not _opens(found)):
                return True
        return self.rule == Rule.WITH_A_CAPITAL or _is_introduced(found)


def squeeze(text: str) -> str:
    return text.casefold().replace(" ", "").replace("-", "")


def _singular(word: str) -> str:
    return word[:-1] if re.fullmatch(r".{3,}[^aiosu]s", word, re.IGNORECASE) else word


def _spelled(word: str) -> str:
    """A pattern for a word, also as JSON may spell it, and parted before a capital: "Help Bot" for "helpbot"."""
    letters = [re.escape(letter) for letter in word]
    parted = "".join(letters[:2]) + "".join(f"(?:[- ](?=(?-i:[A-Z])))?{letter}" for letter in letters[2:-1])
    return f"(?:{parted + letters[-1] if len(word) > 4 else re.escape(word)}|{re.escape(json.dumps(word)[1:-1])})"


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 20, 0) : found.start()]


def _opens(found: re.Match[str]) -> bool:
    """Whether it starts a sentence, where any word has a capital."""
    return _before(found).rstrip(" ")[-1:] in ".!?\n"


def _is_introduced(found: re.Match[str]) -> bool:
    before = _before(found)
    return bool(_INTRODUCTION.search(before) or (_AS.search(before) and _SPEAKING.match(found.string, found.end())))


def _words(spelling: str) -> list[str]:
    return [word for word in re.split(_JOIN, _HUMP.sub(" ", spelling)) if word] or [spelling]


def _key(spelling: str) -> str:
    return "".join(_words(spelling)).casefold()


def name_list(tools: Iterable[str], added: Iterable[str], ordinary: Iterable[str]) -> tuple[Name, ...]:
    """Well-known vendors, the tools' names and aliases, and an admin's changes. The later wins.

    Calling a tool's name ordinary frees only its uses in small letters, or a blind admin could uncover that tool.
    """
    forms = [form for tool in sorted(tools) for form in sorted(_forms(tool))]
    words = sorted({word for form in forms for word in _distinctive_words(form)})
    guarded = {_key(each) for each in (*forms, *words) if not _is_plain(each)}
    related = [name for family in vocabulary.FAMILIES if guarded & set(map(_key, family)) for name in family]
    guarded.update(map(_key, related))
    known = (
        (Rule.ANYWHERE, vocabulary.VENDORS),
        (Rule.WITH_A_CAPITAL, vocabulary.VENDORS_WITH_A_CAPITAL),
        (Rule.IN_AN_INTRODUCTION, vocabulary.VENDORS_THAT_ARE_WORDS),
        (Rule.WITH_A_CAPITAL, [name for name in vocabulary.VENDORS_THAT_ARE_WORDS if _key(name) in guarded]),
    )
    names = [
        *(Name(word, Rule.AS_A_NAME if vocabulary.is_everyday(word) else Rule.ANYWHERE) for word in words),
        *(Name(form, _rule_for(form)) for form in forms),
        *(Name(spelling, rule) for rule, spellings in known for spelling in spellings),
        *(Name(spelling, Rule.ANYWHERE) for spelling in added),
    ]
    listed = {_key(name.spelling): name for name in names}
    for key in listed.keys() & set(map(_key, ordinary)):
        if listed[key].rule in (Rule.ANYWHERE, Rule.WITH_A_CAPITAL):
            listed[key] = Name(listed[key].spelling, Rule.WITH_A_CAPITAL if key in guarded else Rule.IN_AN_INTRODUCTION)
    return tuple(listed.values())


def _forms(tool: str) -> set[str]:
    """An output of "acme/quill-v2" may call itself Quill, or say that Acme made it."""
    parts = {part.strip() for part in (tool, *tool.split("/"))}
    stems = {re.sub(f"{VERSION}{{1,6}}$", "", part, flags=re.IGNORECASE) for part in parts}
    cores = {core for stem in stems if len(_long_words(core := _DESCRIPTION.sub("", stem))) > 1}
    return {form for form in parts | stems | cores if any(letter.isalpha() for letter in form)}


def _distinctive_words(form: str) -> Iterator[str]:
    """Larkspur of "Larkspur answer", and Sonnet of "claude-3-5-sonnet". "DeepSeek" is one word."""
    for word in re.findall(r"(?<![^\W_])[^\W\d_]+", form):
        if not (_is_plain(word) or _is_lettered(word)) and word.casefold() not in (
            *vocabulary.DESCRIPTIONS,
            *vocabulary.SMALL_WORDS,
        ):
            yield word


def _rule_for(form: str) -> Rule:
    if not _is_plain(form):
        # Spaced out and in small letters, "ModelA" is plain English.
        return Rule.AS_A_NAME if _is_lettered(form) else Rule.ANYWHERE
    return Rule.AS_A_NAME if len(_long_words(form)) > 1 else Rule.IN_AN_INTRODUCTION


def _is_lettered(name: str) -> bool:
    return bool(re.search("[a-z]{2}[A-Z]$", name)) and _is_plain(name[:-1])


def _long_words(spelling: str) -> list[str]:
    words = re.findall(r"[^\W_]+", spelling.casefold())
    return [word for word in words if (len(word) > 2 or not word.isascii()) and not word.isdigit()]


def _is_plain(spelling: str) -> bool:
    return all(word in vocabulary.ORDINARY_WORDS for word in _long_words(spelling))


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
