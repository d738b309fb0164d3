"""The error tags that reviewers gave, and which of them would trip a gate."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Q, QuerySet

from evaluations.corpus.latest import is_latest_answer
from evaluations.models import Answer, Item, Study, TagCheck
from evaluations.schemes.answers import SEVERITIES
from evaluations.schemes.decision import TagGate

State = Literal["waiting", "confirmed", "dismissed"]


@dataclass(frozen=True)
class Flag:
    """An item whose tag would trip a gate, with the answers that gave the tag and the check that stands."""

    gate: TagGate
    item_id: int
    answers: list[Answer]
    check: TagCheck | None

    @property
    def state(self) -> State:
        return "waiting" if self.check is None else "confirmed" if self.check.confirmed else "dismissed"


def tag_answers(study: Study, question: str) -> QuerySet[Answer]:
    """Each reviewer's latest answer at each stage, where it gives a tag."""
    counted = Q(origin__in=study.protocol.counted_origins) | Q(stage=Answer.Stage.REFERENCE)
    live = Item.objects.filter(study=study, question__key=question, retired=False, case__exclusion="")
    return Answer.objects.filter(
        counted, is_latest_answer(), ~Q(item__output=None), study=study, label__startswith='["', item__in=live
    )


def severity_of(marks: list[dict[str, Any]], tag: str) -> str | None:
    """The highest that an answer gave to a tag, if it gave any."""
    given = [mark["severity"] for mark in marks if mark["tag"] == tag and mark.get("severity")]
    return max(given, key=SEVERITIES.index, default=None)


def flags(study: Study, gate: TagGate) -> Iterator[Flag]:
    """A tag without a severity could have any, so it is flagged. A tag given after a dismissal reopens it."""
    tagged = defaultdict(list)
    found = tag_answers(study, gate.question).filter(label__contains=json.dumps(gate.tag, ensure_ascii=False))
    for answer in found.order_by("pk"):
        severity = severity_of(answer.marks, gate.tag) or SEVERITIES[-1]
        if gate.tag in json.loads(answer.label) and SEVERITIES.index(severity) >= SEVERITIES.index(gate.severity):
            tagged[answer.item_id].append(answer)
    checks = TagCheck.objects.filter(study=study, tag=gate.tag, severity=gate.severity).order_by("pk")
    newest = {check.item_id: check for check in checks}
    for item_id, answers in tagged.items():
        check = newest.get(item_id)
        overtaken = check and not check.confirmed and any(answer.at > check.at for answer in answers)
        yield Flag(gate, item_id, answers, None if overtaken else check)
