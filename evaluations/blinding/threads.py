"""An item's thread as it is shown: with nobody named, and to a reviewer only their own part of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property

from evaluations.blinding.masking import Masker, tool_names
from evaluations.blinding.names import mask
from evaluations.blinding.values import ShownRemark
from evaluations.models import ModelRun, Remark, Reviewer, Study

BY_REVIEWERS = (Remark.Kind.OBJECTION, Remark.Kind.COMMENT)
# A name this short is hidden only as it is spelt, or "A" would hide every "a".
SHORT_NAME = 2
# Parts of people's names that name nobody, and those that name somebody only with a capital.
ROLE_WORDS = frozenset({"admin", "annotator", "expert", "judge", "lead", "rater", "reviewer", "user", "worker"})
EVERYDAY_WORDS = frozenset({"bill", "case", "grant", "long", "mark", "max", "may", "page", "price", "test", "will"})


class ProseMasker:
    """Hides tools, models and colleagues in what a person wrote. Without a `reader`, it is for everyone to read.

    A writer who is `blind` cannot have meant a tool by a plain word such as "new", so that stays.
    """

    def __init__(self, study: Study, reader: Reviewer | None = None, blind: bool = False) -> None:
        self._study, self._reader, self._blind = study, reader, blind

    @cached_property
    def _tools(self) -> re.Pattern[str]:
        study, protocol = self._study, self._study.protocol
        aliases = (alias for facts in protocol.tools.values() for alias in facts.aliases or ())
        models = ModelRun.objects.filter(study=study).values_list("model", flat=True)
        names = {*tool_names(study), *protocol.tools, *aliases, *models}
        return _any_of(name for name in names if not (self._blind and name.isalpha()))

    @cached_property
    def _people(self) -> re.Pattern[str]:
        others = Reviewer.objects.filter(study=self._study).exclude(pk=self._reader.pk if self._reader else 0)
        names = {part for name in others.values_list("name", flat=True) for part in (name, *_parts(name))}
        return _any_of(name for name in names if name.lower() not in ROLE_WORDS)

    def __call__(self, text: str, hide: Masker) -> str:
        people = (found for found in self._people.finditer(text) if not _is_a_word(found[0], hide))
        named = (found.span() for found in (*self._tools.finditer(text), *people))
        return mask(text, [*named, *(span for _, span in hide.matches(text))]).text


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    spellings = map(_spelling, sorted(filter(str.strip, names), key=len, reverse=True))
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(spellings) or '(?!)'})(?![^\W_])")


def _is_a_word(name: str, hide: Masker) -> bool:
    """Whether a colleague's name is also needed to speak of the case, as "May" is if its text has that month."""
    return name in EVERYDAY_WORDS or bool(re.search(rf"\b{re.escape(name)}\b", hide.own_words))


def _parts(name: str) -> list[str]:
    """The words by which colleagues call "ann.lee@example.org"."""
    return [word for word in re.findall(r"[^\W\d_]+", name.partition("@")[0]) if len(word) > SHORT_NAME]


def _spelling(name: str) -> str:
    if len(name) <= SHORT_NAME and name.isalpha():
        return f"{re.escape(name)}|{re.escape(name.capitalize())}" if len(name) > 1 else re.escape(name)
    return "(?i:" + r"[\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", name.strip()))) + ")"


def read_remarks(item_ids: Collection[int]) -> Mapping[int, list[Remark]]:
    """Each item's remarks by its id, the oldest first."""
    remarks = defaultdict(list)
    for remark in Remark.objects.filter(item__in=item_ids).order_by("at", "pk"):
        remarks[remark.item_id].append(remark)
    return remarks


def show_thread(
    reader: Reviewer, remarks: Iterable[Remark], hide: Callable[[str], str], numbers: Mapping[int, str]
) -> tuple[ShownRemark, ...]:
    """`numbers` gives, by id, what the reviewers are called beside their answers."""
    return tuple(
        ShownRemark(
            kind=each.kind,
            by=numbers.get(each.reviewer_id, "A reviewer") if each.kind in BY_REVIEWERS else "A lead",
            own=each.reviewer_id == reader.pk,
            text=hide(each.text),
            at=each.at,
        )
        for each in remarks
    )


def own_part(reviewer: Reviewer, remarks: Sequence[Remark]) -> list[Remark]:
    """What they wrote, and what leads have answered since. A colleague's remark would give that one's answer away."""
    part: list[Remark] = []
    for each in remarks:
        own = each.reviewer_id == reviewer.pk
        if own if each.kind in BY_REVIEWERS else part and each.kind != Remark.Kind.SENT_BACK:
            part.append(each)
    return part
