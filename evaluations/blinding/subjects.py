"""Tells which words of tools' names are what a study is about, as "invoice" may be for `invoice_extractor`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from evaluations.blinding import vocabulary
from evaluations.blinding.introductions import find_introductions
from evaluations.blinding.names import Name, Rule, is_own_name, name_parts, squeeze

# Before a word in small letters, these make it a common noun, unless what follows makes it a brand.
_BEFORE_A_NOUN = re.compile(r"\b(?:an?|the|this|these|each|every|any|no|my|your|our|their|\d+) $", re.IGNORECASE)
_AFTER_A_BRAND = re.compile(r"[-_./@]\w| (?:account|ai|app|assistant|bot|help|model|platform|site|support|team|web)")
_COMMAND = re.compile(r" -{1,2}[a-z]")
_WITHIN_A_SENTENCE = re.compile(r"(?:\b[a-z]+,?|\bAsk) [*_]*$")


@dataclass
class _Evidence:
    name: Name
    owners: set[str] = field(default_factory=set)
    # The cases whose own words have it, and each tool's outputs that do.
    cases: int = 0
    outputs: Counter[str] = field(default_factory=Counter)
    # Its uses in outputs, by how they stand.
    own_name: int = 0
    noun: int = 0
    small: int = 0
    capital: int = 0
    proper: int = 0

    def add(self, text: str) -> bool:
        uses = list(self.name.uses(text))
        introduced = set(find_introductions(text)) if uses else set()
        for found in uses:
            self.own_name += found.span() in introduced or (is_own_name(found) and not introduced)
            start, end = found.span()
            before, after = found.string[max(start - 20, 0) : start], found.string[end : end + 20]
            if found[0].islower():
                is_noun = _BEFORE_A_NOUN.search(before) and not _AFTER_A_BRAND.match(after)
                self.small += 1
                self.noun += bool(is_noun or _COMMAND.match(after) or vocabulary.is_everyday(found[0]))
            else:
                self.capital += 1
                self.proper += bool(_WITHIN_A_SENTENCE.search(before))
        return bool(uses)

    def is_used_by_others(self) -> bool:
        return bool(self.cases or self.outputs.keys() - self.owners)


class SubjectTally:
    """Weighs how the cases and each tool's outputs use the words of tools' names."""

    def __init__(self, tools: Iterable[str]) -> None:
        self.words: dict[str, _Evidence] = {}
        for tool in tools:
            for part in name_parts(tool):
                self.words.setdefault(part, _Evidence(Name(part, Rule.AS_A_NAME))).owners.add(tool)
        self._cases = 0
        self._outputs: dict[str, int] = defaultdict(int)

    def add_case(self, own_words: str) -> None:
        self._cases += 1
        for word in self._words_in(own_words):
            word.cases += any(word.name.uses(own_words))

    def add_output(self, tool: str, text: str) -> None:
        self._outputs[tool] += 1
        for word in self._words_in(text):
            if word.add(text):
                word.outputs[tool] += 1

    def subjects(self) -> tuple[str, ...]:
        return tuple(sorted(part for part, word in self.words.items() if self._is_subject(word)))

    def doubtful(self) -> list[Name]:
        """The subjects that neither a case nor another tool uses, which an admin should see."""
        return [word.name for word in self.words.values() if self._is_subject(word) and not word.is_used_by_others()]

    def _words_in(self, text: str) -> list[_Evidence]:
        squeezed = squeeze(text)
        return [word for word in self.words.values() if word.name.opening in squeezed]

    def _is_subject(self, word: _Evidence) -> bool:
        # A tool that calls itself by the word, more than by accident, owns it.
        if not word.outputs or word.own_name * 20 > word.outputs.total():
            return False
        shares = {tool: word.outputs[tool] / count for tool, count in self._outputs.items()}
        own = max(shares.get(tool, 0) for tool in word.owners)
        least = 1 if word.small > word.capital else 2
        others = [share for tool, share in shares.items() if tool not in word.owners and word.outputs[tool] >= least]
        if len(shares) > 1 and word.owners >= shares.keys():
            others = [min(shares.values())]
        if word.cases >= max(least, self._cases / 5):
            others.append(word.cases / self._cases)
        if any(share * 2 >= own for share in others):
            return True
        if word.is_used_by_others():
            return word.noun > 0 and word.small * 3 >= word.capital
        return word.noun > 0 and word.small >= word.capital and not word.proper
