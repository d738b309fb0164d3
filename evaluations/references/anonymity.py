"""Takes reviewers' names out of the notes and reasons that a reference set copies."""

import re
import unicodedata
from collections.abc import Iterator

from evaluations.models import Reviewer, Study, Worker

MARK = "[reviewer]"

# Scripts that are written without spaces, or whose names take endings: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(f"{_LETTER}+")
_HANDLE = re.compile(f"{_LETTER}+(?:[._@+-]{_LETTER}+)*")
_MARKS = re.compile(rf"{re.escape(MARK)}(?:[ .-]?{re.escape(MARK)})+")
# Parts of names such as `annotator_2`, which name nobody by themselves.
_ROLES = frozenset({"admin", "annotator", "lead", "rater", "reviewer", "user", "worker", "the"})


class NameRemover:
    """Replaces each reviewer's name, account name and e-mail address, and each word of a name, in any letter case."""

    def __init__(self, study: Study) -> None:
        people = Reviewer.objects.filter(study=study).values_list("name", "user__username", "user__email")
        names = {name for person in people for name in person if name}
        self._names = {spelling for name in names for spelling in _spellings(name)}
        ids = Worker.objects.filter(study=study).values_list("platform_id", "submission_id")
        # Whole, since their parts name nobody.
        self._names |= {_fold(each) for both in ids for each in both if _is_distinctive(each)}
        unspaced = {part for name in names for part in re.findall(f"[{_UNSPACED}]{{2,}}", name)}
        self._unspaced = re.compile("|".join(sorted(unspaced, key=len, reverse=True)) or "(?!)")

    def __call__(self, text: str) -> str:
        return text and _MARKS.sub(MARK, self._unspaced.sub(MARK, _HANDLE.sub(self._replace, text)))

    def _replace(self, handle: re.Match[str]) -> str:
        if _fold(handle[0]) in self._names:
            return MARK
        return _WORD.sub(lambda word: MARK if _fold(word[0]) in self._names else word[0], handle[0])


def _is_distinctive(worker_id: str) -> bool:
    """Whether an id is no word or short number. Anyone can type one, and "no" must not vanish from every note."""
    return len(worker_id) > (4 if worker_id.isdigit() else 12 if worker_id.isalpha() else 1)


def _spellings(name: str) -> Iterator[str]:
    """The ways in which a note may name this person.

    A single letter or a bare number is left, since notes are full of them.
    """
    own = name.partition("@")[0]
    words = _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", own))
    letters = (part for word in words for part in re.findall(r"\D{3,}", word))
    for spelling in map(_fold, (name, own, "".join(words), *words, *letters)):
        if len(spelling) > 1 and not spelling.isdigit() and spelling not in _ROLES:
            yield spelling


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word)).casefold()
