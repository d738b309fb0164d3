"""Finds likely misses: names that masking leaves in view, and that only one tool's outputs use."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice

from evaluations.blinding import vocabulary
from evaluations.blinding.names import CAPITAL, LETTER, Name, is_signed

AROUND = 70
LONGEST = 100

_WORD = rf"[{CAPITAL}](?:[{LETTER}]|[-_](?=[{CAPITAL}\d]))++"
_CANDIDATE = re.compile(
    rf"(?<![{LETTER}])(?:[a-z]{{0,2}}{_WORD}(?: {_WORD}){{0,3}}|[a-z][a-z\d-]{{2,40}}+\.(?:com|ai|io|org|net|app)\b)"
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-cA-Cef][0-9a-fA-F]{3})|([nrt]))")
# A capital shows a name within a sentence, after a dash, or under "Regards,".
_WITHIN_A_SENTENCE = re.compile(
    r"(?:[^\W\d_][,;]? \(?|\d,? |,\s+|[\u2013\u2014~] ?|--? ?(?<!\n- )|[^\x00-\u2e7f])[*_]*$"
)
_PRESENTING = re.compile(r"(?:\b[Aa]sk|[Mm]y name is|[Ww]elcome to|[Pp]owered by|brought to you by) [*_]*$")


@dataclass(slots=True)
class Use:
    """What is known of one name. The words around it are those of its first use."""

    name: str
    tool: str
    before: str
    after: str
    first_import: int
    first_family: str
    last_case: int = 0
    cases: int = 0
    recurs: bool = False
    # Whether a capital marked it as a name, and whether it stood where a product's does, such as under a reply.
    is_name: bool = False
    is_signed: bool = False


@dataclass
class _Case:
    pk: int
    family: str
    # Casefolded.
    own_words: str

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        by_initial: dict[str, set[str]] = {}
        for word in set(re.findall(r"[^\W_]+", self.own_words)):
            by_initial.setdefault(word[0], set()).add(word)
        return by_initial

    def nearly_has(self, name: str) -> bool:
        """Whether each word of a name is in the case, or is a misspelling of one that is."""
        for word in re.findall(r"[^\W_]+", name):
            known = self._words.get(word[0], set())
            if word not in known and not get_close_matches(word, known, 1, 0.8):
                return False
        return True


class NameTally:
    """Counts the names in masked outputs, case by case. `doubtful` words are listed however they are written."""

    def __init__(self, doubtful: Iterable[Name] = ()) -> None:
        self._doubtful = list(doubtful)
        self._uses: dict[str, Use] = {}
        # The one tool that uses a name or a word of one, or None once several do.
        self._users: dict[str, str | None] = {}
        # The first family in which a name was the case's own, or None once there are several.
        self._echoed: dict[str, str | None] = {}
        self._case = _Case(0, "", "")
        self._families: set[str] = set()

    def start_case(self, pk: int, family: str, own_words: str) -> None:
        """A name in the case's `own_words` gives nothing away."""
        self._case = _Case(pk, family, own_words.casefold())
        self._families.add(family)

    def add(self, shown: str, tool: str, batch: int) -> None:
        text, case = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\n", shown), self._case
        doubtful = [found.span() for word in self._doubtful for found in islice(word.uses(text), 1)]
        for start, end in (*_candidates(text), *doubtful):
            name = text[start:end]
            key = name.casefold()
            if self._users.get(key, tool) is None:
                continue
            if _is_among(key, case.own_words):
                for part in {key, *key.split()}:
                    self._echoed[part] = case.family if self._echoed.get(part, case.family) == case.family else None
                continue
            for part in {key, *key.split()}:
                self._users[part] = tool if self._users.get(part, tool) == tool else None
            before = text[max(start - AROUND, 0) : start]
            signed = is_signed(text, start, end) or (start, end) in doubtful
            if not signed and case.nearly_has(key):
                continue
            use = self._uses.setdefault(key, Use(name, tool, before, text[end : end + AROUND], batch, case.family))
            use.cases += use.last_case != case.pk
            use.last_case, use.first_import = case.pk, min(use.first_import, batch)
            use.recurs |= case.family != use.first_family
            humped = any(word[1:] != word[1:].lower() and not word.isupper() for word in name.split())
            # "Claude Monet" was left in view on a guess.
            use.is_signed |= signed or name.split()[0] in vocabulary.FIRST_NAMES
            use.is_signed |= bool(_PRESENTING.search(before[-20:]))
            use.is_name |= humped or " " in name or "." in name or bool(_WITHIN_A_SENTENCE.search(before[-8:]))

    def likely_misses(self) -> list[Use]:
        """The names that are signed or that recur across families, the likeliest first."""
        alone = [use for key, use in self._uses.items() if self._users[key] is not None]
        found = [use for use in alone if use.is_signed or self._recurs(use)]
        return sorted(found, key=lambda use: (-use.cases * (3 if use.is_signed else 1), use.name))

    def _recurs(self, use: Use) -> bool:
        recurs = use.recurs if len(self._families) > 1 else use.cases > 1
        is_common = self._echoed.get(use.name.casefold(), "") is None
        return recurs and not is_common and (use.is_name or not _is_a_word(use.name))


def _candidates(text: str) -> Iterator[tuple[int, int]]:
    for found in _CANDIDATE.finditer(text):
        words, start = found[0].split(" "), found.start()
        while words and words[0].casefold() in _NEVER:
            start += len(words.pop(0)) + 1
        if words and 2 < found.end() - start <= LONGEST and not all(word.casefold() in _PLAIN for word in words):
            yield start, found.end()


_NEVER = frozenset((*vocabulary.SMALL_WORDS, *vocabulary.ORDERS))
_PLAIN = _NEVER | frozenset(vocabulary.NOT_NAMES)


def _is_a_word(name: str) -> bool:
    return vocabulary.is_everyday(name) or name.endswith(("ly", "ing", "ed", "tion"))


def _is_among(key: str, own_words: str) -> bool:
    """Whether the case has the name, in the singular or the plural, as whole words."""
    stem = key.removesuffix("s")
    at = own_words.find(stem)
    while at >= 0:
        end = at + len(stem) + own_words.startswith("s", at + len(stem))
        if not (own_words[at - 1 : at].isalpha() or own_words[end : end + 1].isalpha()):
            return True
        at = own_words.find(stem, at + 1)
    return False
