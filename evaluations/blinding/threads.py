"""An item's thread as it is shown: with nobody named, and to a reviewer only their own part of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property

from evaluations.blinding.masking import Masker, tool_names
from evaluations.blinding.names import mask
from evaluations.blinding.values import ShownRemark
from evaluations.models import ModelRun, Remark, Reviewer

BY_REVIEWERS = (Remark.Kind.OBJECTION, Remark.Kind.COMMENT)
# A name this short is hidden only as it is spelt, or "A" would hide every "a".
SHORT_NAME = 2


class ProseMasker:
    """Hides tools, models and the reader's colleagues in what a person wrote, who may have known them all."""

    def __init__(self, reader: Reviewer) -> None:
        self._reader = reader

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        reader = self._reader
        study, protocol = reader.study, reader.study.protocol
        people = Reviewer.objects.filter(study=study).exclude(pk=reader.pk).values_list("name", flat=True)
        names = {
            *tool_names(study),
            *protocol.tools,
            *(alias for facts in protocol.tools.values() for alias in facts.aliases or ()),
            *ModelRun.objects.filter(study=study).values_list("model", flat=True),
            *(part for name in people for part in (name, *_parts(name))),
        }
        spellings = map(_spelling, sorted(filter(str.strip, names), key=len, reverse=True))
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(spellings) or '(?!)'})(?![^\W_])")

    def __call__(self, text: str, hide: Masker) -> str:
        named = (found.span() for found in self._pattern.finditer(text))
        return mask(text, [*named, *(span for _, span in hide.matches(text))]).text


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
