"""Finds likely misses: names that masking leaves in view, and that only one tool's outputs use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from evaluations.blinding import vocabulary
from evaluations.blinding.names import CAPITAL, LETTER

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
_SIGNATURE = re.compile(r"(?:[\u2013\u2014~-]|,\s*\n|\b(?:using|choosing|contacting|ask|by|from))\s*[*_]*$")


@dataclass(slots=True)
class Use:
    """What is known of one name. The words around it are those of its first use."""

    name: str
    tool: str
    before: str
    after: str
    first_import: int
    last_case: int = 0
    cases: int = 0
    # Whether a capital marked it as a name, and whether it stood as a product's does: signed, or spelled "HelpBot".
    is_name: bool = False
    is_branded: bool = False


class NameTally:
    """Counts the names in masked outputs, which must come case by case."""

    def __init__(self) -> None:
        self._uses: dict[str, Use] = {}
        # The one tool that uses a name or a word of one, or None once several do.
        self._users: dict[str, str | None] = {}

    def add(self, shown: str, tool: str, case: int, batch: int, own_words: str) -> None:
        """A name in the case's `own_words`, which are casefolded, gives nothing away."""
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\n", shown)
        for start, end in _candidates(text):
            name = text[start:end]
            key = name.casefold()
            if self._users.get(key, tool) is None or _is_among(key, own_words):
                continue
            for part in {key, *key.split()}:
                self._users[part] = tool if self._users.get(part, tool) == tool else None
            before = text[max(start - AROUND, 0) : start]
            use = self._uses.setdefault(key, Use(name, tool, before, text[end : end + AROUND], batch))
            use.cases += use.last_case != case
            use.last_case, use.first_import = case, min(use.first_import, batch)
            humped = any(word[1:] != word[1:].lower() and not word.isupper() for word in name.split())
            use.is_branded |= humped or "." in name or bool(_SIGNATURE.search(before[-15:]))
            use.is_name |= humped or " " in name or "." in name or bool(_WITHIN_A_SENTENCE.search(before[-8:]))

    def likely_misses(self) -> list[Use]:
        """The likeliest first. A word that only ever opens a sentence counts once it has done so in two cases."""
        alone = [use for key, use in self._uses.items() if self._users[key] is not None]
        found = [use for use in alone if use.is_name or (use.cases > 1 and not _is_a_word(use.name))]
        return sorted(found, key=lambda use: (-use.cases * (3 if use.is_branded else 1), use.name))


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
