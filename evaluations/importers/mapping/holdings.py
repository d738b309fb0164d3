"""What a study holds already, by which cells are recognised as its cases, files, tools or questions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any

from evaluations.blinding.masking import tool_names
from evaluations.corpus.paged_reads import read_pages
from evaluations.formats import cells
from evaluations.importers.mapping.headers import words_of
from evaluations.importers.mapping.start import Kind
from evaluations.importers.sorted_files import without_suffix
from evaluations.models import Case, Study
from evaluations.schemes.questions import Scheme, fold

MOST_ALIKE = 1_000


def content_key(values: Iterable[Any]) -> str:
    """An id made from a case's content, which stays the same when rows are sorted, added or imported again."""
    said = [" ".join((cells.key(value) or "").split()) for value in values]
    return sha256(ascii(said).encode()).hexdigest()[:12]


class Holdings:
    """Each index is built when it is first needed. `learn` adds a case that another file of the same import brings."""

    def __init__(self, study: Study | None, questions: Sequence[Scheme], start: Kind | None = None) -> None:
        self.study, self.questions = study, list(questions)
        # What the files were said to be, if the study begins with them.
        self.start = start
        # Whether a question that the files name is made unasked.
        self.takes_questions = start in ("documents", "ratings")
        self._cases = Case.with_exercises.filter(study=study) if study else Case.with_exercises.none()
        self._learnt: dict[str, set[str]] = defaultdict(set)
        # The file that brings each case that is not stored yet.
        self.coming: dict[str, str] = {}
        # Those of the questions that this import makes.
        self.new: list[Scheme] = []
        self._by_first_wording: dict[str, Scheme] = {}

    def question(self, name: str) -> Scheme | None:
        """The question that has this key or this wording."""
        if fold(name) in self._by_first_wording:
            return self._by_first_wording[fold(name)]
        for spelled in (fold, words_of):
            for own in ("key", "prompt"):
                found = [each for each in self.questions if spelled(getattr(each, own)) == spelled(name)]
                if len(found) == 1 and spelled(name):
                    return found[0]
        return None

    def add_question(self, scheme: Scheme, wording: str) -> None:
        """Add a question that the files call `wording`, whatever it has been reworded to."""
        self._by_first_wording[fold(wording)] = scheme
        self.questions.append(scheme)
        self.new.append(scheme)

    @cached_property
    def tools(self) -> set[str]:
        return set(tool_names(self.study)) if self.study else set()

    @cached_property
    def keys(self) -> set[str]:
        return set(self._cases.values_list("key", flat=True).iterator())

    def has_case(self, key: str) -> bool:
        return key in self.keys or key in self.coming

    def learn(self, source: str, key: str, file: str, digests: Iterable[str] = ()) -> None:
        self.coming.setdefault(key, source)
        for spelling in (*self._file_spellings(file), *digests):
            self._learnt[spelling].add(key)

    def case_named(self, name: str) -> str | None:
        """The case that has this key, or else the one whose document has this name."""
        # A column of whole numbers with gaps is often saved as 1.0, 2.0.
        whole = name[:-2] if name.endswith(".0") and name[:-2].isdigit() else name
        return next(filter(self.has_case, (name, whole)), None) or self.case_of_file(name)

    def case_of_file(self, name: str, learnt: bool = True) -> str | None:
        """The one case whose document has this name, in any letter case, with or without its folders or its suffix."""
        if not (self._by_file or self._learnt):
            return None
        parts = cells.folded(name).replace("\\", "/").split("/")
        for start in range(len(parts)):
            for spelling in dict.fromkeys((rest := "/".join(parts[start:]), without_suffix(rest))):
                if found := self._by_file.get(spelling) or (learnt and self._learnt.get(spelling)):
                    found = {key for key in found if not self._is_elsewhere(key, parts)}
                    return next(iter(found)) if len(found) == 1 else None
        return None

    def is_named_after_file(self, key: str, name: str) -> bool:
        """Whether a case has no key of its own, but that which a document of this name is given."""
        last = [without_suffix(cells.folded(each).replace("\\", "/").rpartition("/")[2]) for each in (key, name)]
        return last[0] == last[1]

    def _is_elsewhere(self, key: str, parts: Sequence[str]) -> bool:
        """Whether a case is named after a document of this name in another folder."""
        folders = zip(cells.folded(key).split("/")[-2::-1], parts[-2::-1], strict=False)
        return self.is_named_after_file(key, parts[-1]) and any(own != other for own, other in folders)

    def case_with_texts(self, texts: Iterable[Any]) -> str | None:
        """The one case that has each of these as its text or its prompt, whatever their spacing."""
        found = self.cases_with_texts(texts)
        return found[0] if len(found) == 1 else None

    def has_texts(self, key: str, texts: Iterable[Any]) -> bool:
        return bool(sets := self._with_each(texts)) and all(key in each for each in sets)

    def cases_with_texts(self, texts: Iterable[Any]) -> list[str]:
        """The cases that have each of these texts, unless they are too many to tell apart."""
        sets = self._with_each(texts)
        return sorted(set.intersection(*sets)) if sets and len(sets[0]) <= MOST_ALIKE else []

    def _with_each(self, texts: Iterable[Any]) -> list[set[str]]:
        """For each text the cases that have it, the fewest first."""
        given = filter(None, map(cells.key, texts)) if self.keys or self._learnt else ()
        found = (
            self._by_text.get(content_key([cells.composed(text)])) or self._learnt.get(content_key([text]), set())
            for text in given
        )
        return sorted(found, key=len)

    @cached_property
    def _by_file(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for key, name in self._cases.exclude(document=None).values_list("key", "file_name").iterator():
            # A case that was stored without its file's name may have it as its key.
            own = [cells.folded(key)] if not name or self.is_named_after_file(key, name) else []
            for spelling in (*self._file_spellings(name), *own):
                found[spelling].add(key)
        return found

    @cached_property
    def _by_text(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for page in read_pages(self._cases, "key", "prompt", "document__text"):
            for _, key, *texts in page:
                for text in filter(None, texts):
                    found[content_key([cells.composed(text)])].add(key)
        return found

    @staticmethod
    def _file_spellings(name: str) -> set[str]:
        last = cells.folded(name).replace("\\", "/").rpartition("/")[2]
        return {last, without_suffix(last)} - {""}
