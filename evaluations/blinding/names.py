"""Finds the names in a text that would give a tool away, and maps spans between the text and its masked form."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from evaluations.blinding import vocabulary
from evaluations.conversations.plain_form import PlainForm
from evaluations.conversations.rewriting import carry_span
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
# What stands before a name that signs a text, and what must then follow it.
_SIGNING = re.compile(
    r"(?:(?P<thanks>\b(?i:for (?:using|choosing|contacting|chatting with)) )"
    r"|(?:^|[\n.!?]|\\n)\s*(?:[\u2013\u2014~]|--) ?|[.!?] - |\n\n-"
    r"|\b(?i:regards|sincerely|best|cheers|thanks|yours|wishes),(?:\s|\\n)+)[*_]*$"
)
_LINE_END = re.compile(r"[^\w\n]{0,6}(?:$|\n|\\n)|[*_]*(?:, | \(|\")")
_NEXT_NAME = re.compile(rf" ([{CAPITAL}][a-z]+){END}")
_HUMP_EDGE = r"(?-i:(?<=[a-z])(?=[A-Z]))"
# A model's name that is too short to be a word: o3, 4o, r1.
CODE = r"(?:[a-uw-z]\d{1,2}|\d(?:\.\d)?o)"
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_ACCENTS = r"[\u0300-\u036f]"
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
    # A word of a tool's name that the study is about.
    is_subject: bool = False

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        *first, last = _words(self.spelling)
        stem = _singular(last)
        words = f"{_JOIN}?".join(map(_spelled, (*first, stem)))
        ending = "(?P<number>es|s)?" if stem == last else "(?:s|(?P<number>))"
        if re.search("[\u0430-\u044f]$", last):
            ending = "(?:[\u0430\u0435\u0438\u043e\u0443\u044b\u044e\u044f][\u0439\u043c]?)?(?P<number>(?!))?"
        start, end = START, END
        if self.rule in (Rule.ANYWHERE, Rule.WITH_A_CAPITAL):
            start, end = f"(?:{start}|{_HUMP_EDGE})", f"(?:{end}|{_HUMP_EDGE})"
        if self.rule == Rule.ANYWHERE and len(self.spelling) > 5:
            # Handles and web addresses run words together: "#asklarkspur", "larkspurhq.com".
            start = f"(?:{start}|(?<=[#@])[a-z]{{1,8}}?)"
            end = rf"(?:{end}|[a-z]{{1,8}}(?=\.(?:com|ai|io|org|net|app)\b))"
        start, end = (edge if self.spelling[at] < "\u2e80" else "" for edge, at in ((start, 0), (end, -1)))
        return re.compile(f"{start}{words}{ending}{VERSION}{{0,6}}{end}", re.IGNORECASE)

    @cached_property
    def opening(self) -> str:
        """The start of the name, squeezed.

        Most names are absent from most texts, which looking for this in `squeeze(text)` tells far sooner.
        """
        return squeeze(_singular(_words(self.spelling)[0]))

    def uses(self, text: str) -> Iterator[re.Match[str]]:
        """Each place where it is written, whether or not it is hidden there."""
        return self._pattern.finditer(fold(text))

    def find(self, text: str) -> Iterator[Span]:
        return (found.span() for found in self.uses(text) if self._applies(found) and not self._names_another(found))

    def is_used_in(self, text: str) -> bool:
        if self.is_subject:
            return False
        if self.rule == Rule.IN_AN_INTRODUCTION:
            return any(found[0] != found[0].lower() and not _opens(found) for found in self.uses(text))
        return any(map(self._applies, self.uses(text)))

    def _names_another(self, found: re.Match[str]) -> bool:
        """Whether it opens the name of someone or something else: Claude Monet, Google Maps."""
        following = _NEXT_NAME.match(found.string, found.end())
        if self.rule != Rule.WITH_A_CAPITAL or not following or (word := following[1].casefold()) in _OF_A_MODEL:
            return False
        is_person = found[0] in vocabulary.FIRST_NAMES and not vocabulary.is_everyday(word)
        is_own = _INTRODUCTION.search(_before(found)) or is_signed(found.string, found.start(), following.end())
        return (is_person or found[0] in vocabulary.FIRMS) and not is_own

    def _applies(self, found: re.Match[str]) -> bool:
        if self.is_subject:
            return is_own_name(found)
        written = found[0]
        # "Quills" may be the tool, but "quills" and "I am Humans" are not.
        if found["number"] is not None and (written.islower() or self.rule == Rule.IN_AN_INTRODUCTION):
            return self.rule == Rule.ANYWHERE and len(_words(self.spelling)) > 1
        # "model_b" and "llama3" are no ordinary words, though "model b" and "llama" are.
        if self.rule == Rule.ANYWHERE or re.fullmatch(r"[^ ]{3,}[_\d][^ ]*", written):
            return True
        if written == written.lower():
            is_word = (_is_plain(self.spelling) or written in vocabulary.DESCRIPTIONS) and not re.match(CODE, written)
            return bool(re.match(r"o\d|\do", written)) or (is_own_name(found) and not is_word)
        if self.rule == Rule.AS_A_NAME:
            capitals = sum(not word.islower() for word in _words(written))
            if capitals >= len(_words(self.spelling)) and (capitals > 1 or not _opens(found)):
                return True
        return self.rule == Rule.WITH_A_CAPITAL or is_own_name(found)


_OF_A_MODEL = frozenset(
    word.casefold()
    for words in (
        vocabulary.MODEL_WORDS,
        vocabulary.SMALL_WORDS,
        vocabulary.VENDORS,
        vocabulary.VENDORS_WITH_A_CAPITAL,
        vocabulary.VENDORS_THAT_ARE_WORDS,
    )
    for word in words
)


def fold(text: str) -> str:
    """The text with plain letters for accented, full-width and styled ones. Nothing changes its place."""
    return text if text.isascii() else re.sub(r"[^\x00-\x7f]", lambda found: _plain_letter(found[0]), text)


@lru_cache(maxsize=10_000)
def _plain_letter(letter: str) -> str:
    plain = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", letter))
    return plain if re.fullmatch(r"[-\w]", plain, re.ASCII) else letter


def squeeze(text: str) -> str:
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    if not text.isascii():
        text = re.sub(_ACCENTS, "", fold(text).casefold())
    return text.lower().replace(" ", "").replace("-", "")


def _singular(word: str) -> str:
    """A word without its plural ending, or without the vowel that Russian's cases replace."""
    return word[:-1] if re.fullmatch(r".{3,}(?:[^aiosu]s|[\u0430\u044f])", word, re.IGNORECASE) else word


def _spelled(word: str) -> str:
    """A pattern for a word, also as JSON may spell it, and parted before a capital: "Help Bot" for "helpbot"."""
    letters = [f"{re.escape(letter)}{_ACCENTS}?" for letter in fold(unicodedata.normalize("NFC", word))]
    parted = "".join(letters[:2]) + "".join(f"(?:[- ](?=(?-i:[A-Z])))?{letter}" for letter in letters[2:-1])
    return f"(?:{parted + letters[-1] if len(letters) > 4 else ''.join(letters)}|{re.escape(json.dumps(word)[1:-1])})"


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 20, 0) : found.start()]


def _opens(found: re.Match[str]) -> bool:
    """Whether it starts a sentence, where any word has a capital."""
    return _before(found).rstrip(" ")[-1:] in ".!?\n"


def is_own_name(found: re.Match[str]) -> bool:
    """Whether the writer introduces itself by it, or signs with it."""
    before = _before(found)
    is_speaking = _AS.search(before) and _SPEAKING.match(found.string, found.end())
    return bool(_INTRODUCTION.search(before) or is_speaking) or is_signed(found.string, *found.span())


def is_signed(text: str, start: int, end: int) -> bool:
    signing = _SIGNING.search(text, max(start - 30, 0), start)
    return bool(signing and (signing["thanks"] or _LINE_END.match(text, end)))


def _words(spelling: str) -> list[str]:
    return [word for word in re.split(_JOIN, _HUMP.sub(" ", spelling)) if word] or [spelling]


def _key(spelling: str) -> str:
    return "".join(_words(spelling)).casefold()


def name_parts(tool: str) -> set[str]:
    """The words and shorter forms of a tool's name, any of which may turn out to be the study's subject."""
    forms = _forms(tool)
    parts = forms | {word for form in forms for word in _distinctive_words(form)}
    return {part.casefold() for part in parts if _key(part) != _key(tool) and not _is_plain(part)}


def name_list(
    tools: Iterable[str], added: Iterable[str], ordinary: Iterable[str], subjects: Iterable[str] = ()
) -> tuple[Name, ...]:
    """List the names to hide: well-known vendors, the tools' names and aliases, and an admin's changes. The later wins.

    Calling a tool's name ordinary frees only its uses in small letters, or a blind admin could uncover that tool.
    """
    tools = sorted(tools)
    forms = [form for tool in tools for form in sorted(_forms(tool))]
    words = sorted({word for form in forms for word in _distinctive_words(form)})
    freed = set(map(_key, subjects)) - set(map(_key, tools))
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
        *(Name(each, Rule.IN_AN_INTRODUCTION, is_subject=True) for each in (*words, *forms) if _key(each) in freed),
        *(Name(spelling, rule) for rule, spellings in known for spelling in spellings),
        *(Name(spelling, Rule.ANYWHERE) for spelling in added),
    ]
    listed = {_key(name.spelling): name for name in names}
    for key in listed.keys() & set(map(_key, ordinary)):
        if listed[key].rule in (Rule.ANYWHERE, Rule.WITH_A_CAPITAL):
            listed[key] = Name(listed[key].spelling, Rule.WITH_A_CAPITAL if key in guarded else Rule.IN_AN_INTRODUCTION)
    return tuple(listed.values())


def _forms(tool: str) -> set[str]:
    """The spellings by which a tool may be named.

    An output of "acme/quill-v2" may call itself Quill, or say that Acme made it.
    """
    parts = {part.strip() for part in (tool, *tool.split("/"))}
    stems = {re.sub(f"{VERSION}{{1,6}}$", "", part, flags=re.IGNORECASE) for part in parts}
    cores = {core for stem in stems if len(_long_words(core := _DESCRIPTION.sub("", stem))) > 1}
    # "gpt-4o-mini" is also "4o-mini" and "4o".
    codes = {code for part in parts for both in re.findall(rf"[-_ ](?=(({CODE})(?:[-_ ].*)?)$)", part) for code in both}
    return {form for form in parts | stems | cores | codes if any(letter.isalpha() for letter in form)}


def _distinctive_words(form: str) -> Iterator[str]:
    """The words that alone give a tool away: Larkspur of "Larkspur answer", and Sonnet of "claude-3-5-sonnet".

    "DeepSeek" is one word.
    """
    for word in re.findall(r"(?<![^\W_])[^\W\d_]+", form):
        if not (_is_plain(word) or _is_lettered(word)) and word.casefold() not in (
            *vocabulary.DESCRIPTIONS,
            *vocabulary.SMALL_WORDS,
        ):
            yield word


def _rule_for(form: str) -> Rule:
    if not {form.casefold(), form.casefold().rstrip("-_ .0123456789")}.isdisjoint(vocabulary.DESCRIPTIONS):
        return Rule.IN_AN_INTRODUCTION
    if re.match(rf"{CODE}[-_ ][a-z]{{3}}", form):
        return Rule.ANYWHERE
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
    # If the original is a conversation in JSON: what is shown instead, and what `hidden` then points into.
    form: PlainForm | None = None

    @property
    def unmasked(self) -> str:
        """The text as it is shown, but with its names."""
        return self.form.transcript.text if self.form else self.original

    @property
    def text(self) -> str:
        words = self.unmasked
        edges = [0, *(edge for span in self.hidden for edge in span), len(words)]
        return MARK.join(words[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))

    def to_shown(self, spans: Iterable[Sequence[int]]) -> tuple[Span, ...]:
        marks = self.marks
        plain = (self.form.to_plain((start, end)) for start, end in spans) if self.form else spans
        return tuple(dict.fromkeys(carry_span(span, self.hidden, marks) for span in plain))

    def to_original(self, spans: Iterable[Sequence[int]]) -> tuple[Span, ...]:
        marks = self.marks
        plain = (carry_span(span, marks, self.hidden) for span in spans)
        return tuple(dict.fromkeys(map(self.form.to_stored, plain) if self.form else plain))

    @property
    def marks(self) -> list[Span]:
        """Where each mark stands in the masked text."""
        places, shift = [], 0
        for start, end in self.hidden:
            places.append((start + shift, start + shift + len(MARK)))
            shift += len(MARK) - (end - start)
        return places


def mask(text: str, found: Iterable[Span]) -> Masked:
    """Hide these spans of a text. Names that overlap or follow one another, as in "Google's Gemini", share a mark."""
    hidden: list[list[int]] = []
    for start, end in sorted(found):
        if hidden and text[hidden[-1][1] : start] in ("", " ", "-", "/", "'s ", "\u2019s "):
            hidden[-1][1] = max(end, hidden[-1][1])
        else:
            hidden.append([start, end])
    return Masked(text, hidden)
