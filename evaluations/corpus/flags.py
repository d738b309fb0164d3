"""The error tags that reviewers gave, and which of them would trip a gate."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

from django.db.models import Q, QuerySet

from evaluations.corpus.carried_items import Sharing
from evaluations.corpus.item_status import is_latest_answer
from evaluations.models import Answer, Item, Study, TagCheck
from evaluations.models.bulk import among
from evaluations.schemes.answers import SEVERITIES
from evaluations.schemes.decision import TagGate
from evaluations.schemes.questions import NON_ANSWERS

State = Literal["waiting", "confirmed", "dismissed"]


@dataclass(frozen=True)
class Flag:
    """An item that could trip a gate, with the answers that give the tag or abstain, and the check that stands."""

    gate: TagGate
    item_id: int
    answers: list[Answer]
    check: TagCheck | None
    # The answers that had given the tag when a lead confirmed it, whatever has become of them since.
    earlier: list[Answer]

    @property
    def state(self) -> State:
        return "waiting" if self.check is None else "confirmed" if self.check.confirmed else "dismissed"


def read_given_tags(study: Study, question: str) -> Iterator[tuple[Any, ...]]:
    """The item, label and marks of each reviewer's latest answer at each stage that gives a tag, carried or not."""
    tagging = _latest_answers(study, question, (), {}).filter(label__startswith='["').order_by("item", "pk")
    given = list(tagging.values_list("item", "label", "marks"))
    return Sharing({item_id for item_id, *_ in given}).spread(given)


def severity_of(marks: list[dict[str, Any]], tag: str) -> str | None:
    """The highest that an answer gave to a tag, if it gave any."""
    given = [mark["severity"] for mark in marks if mark["tag"] == tag and mark.get("severity")]
    return max(given, key=SEVERITIES.index, default=None)


def judged_text(item: Item) -> tuple[int, str, str]:
    """What a check is about. Items of one question for which this is equal share their checks."""
    assert item.output
    retrieval = item.question.scheme.judges == "retrieval"
    # Different pictures have the same text.
    digests = "".join(part.get("digest", "") for part in item.output.parts)
    return item.case_id, item.field, item.output.context if retrieval else item.output.text + digests


def flags(
    study: Study,
    gate: TagGate,
    *,
    without: Q | None = None,
    restored: Collection[int] = (),
    discarded: Mapping[int, bool] | None = None,
) -> Iterator[Flag]:
    """The current items on which a tag would trip the gate, or on which a lead once confirmed that it does.

    An output that a reviewer could not judge might have the error, so it waits for a lead too.
    Only a lead can withdraw a confirmation. A dismissal lasts until the tag is given again.
    It ignores the checks that match `without`, and the cases in `restored` count although they are excluded.
    `discarded` overrules whether some reviewers, by id, are discarded.
    """
    tagged = defaultdict(list)
    latest = _latest_answers(study, gate.question, restored, discarded or {})
    given = [*_giving_tag(latest, gate), *latest.filter(label__in=NON_ANSWERS).order_by("pk")]
    for item_id, answer in Sharing({each.item_id for each in given}).spread((each.item_id, each) for each in given):
        tagged[item_id].append(answer)
    checks = TagCheck.objects.filter(study=study, tag=gate.tag, item__question__key=gate.question).order_by("pk")
    live = _live_items(study, gate.question, restored)
    for item_ids, said in _checks_by_text(list(checks.exclude(without) if without else checks), live):
        check, confirmed = _check_in_force(said, gate), [each for each in said if each.confirmed]
        earlier = []
        if confirmed:
            before = Answer.with_discarded.filter(
                item__in={each.item_id for each in confirmed}, at__lte=confirmed[-1].at
            )
            earlier = _giving_tag(before, gate)
        # Confirmed at a lower severity than a reviewer gave, it waits for a lead's word on the gate's severity.
        stays = bool(earlier) or any(_reaches(each.severity, gate.severity) for each in confirmed)
        for item_id in item_ids:
            if (answers := tagged.pop(item_id, [])) or stays:
                overtaken = check and not check.confirmed and any(answer.at > check.at for answer in answers)
                yield Flag(gate, item_id, answers, None if overtaken else check, earlier)
    for item_id, answers in tagged.items():
        yield Flag(gate, item_id, answers, None, [])


def newest_checks(study: Study, question: str, case_ids: Collection[int]) -> dict[tuple[int, str], TagCheck]:
    """By item and tag, what a lead last said of these cases' tags."""
    checks = TagCheck.objects.filter(study=study, item__case__in=among(case_ids), item__question__key=question)
    groups = _checks_by_text(list(checks.order_by("pk")), _live_items(study, question, ()))
    return {(item_id, check.tag): check for item_ids, said in groups for item_id in item_ids for check in said}


def _latest_answers(
    study: Study, question: str, restored: Collection[int], discarded: Mapping[int, bool]
) -> QuerySet[Answer]:
    counted = Q(origin__in=study.protocol.counted_origins) | Q(stage=Answer.Stage.REFERENCE)
    counted &= ~Q(stage__in=Answer.REPEATS)
    live = _live_items(study, question, restored)
    return Answer.objects.as_if(discarded).filter(
        counted, is_latest_answer(), ~Q(item__output=None), study=study, item__in=live
    )


def _live_items(study: Study, question: str, restored: Collection[int]) -> QuerySet[Item]:
    counted = Q(case__exclusion="", case__exercise="") | (Q(case__in=among(restored)) if restored else Q())
    return Item.with_exercises.filter(counted, study=study, question__key=question, retired=False)


def _reaches(severity: str, level: str) -> bool:
    return SEVERITIES.index(severity) >= SEVERITIES.index(level)


def _giving_tag(answers: QuerySet[Answer], gate: TagGate) -> list[Answer]:
    """Those that give the gate's tag at its severity or above. A tag without a severity could have any."""
    found = answers.filter(label__startswith='["', label__contains=json.dumps(gate.tag, ensure_ascii=False))
    return [
        answer
        for answer in found.order_by("pk")
        if gate.tag in json.loads(answer.label)
        and _reaches(severity_of(answer.marks, gate.tag) or SEVERITIES[-1], gate.severity)
    ]


def _checks_by_text(checks: list[TagCheck], live: QuerySet[Item]) -> Iterator[tuple[list[int], list[TagCheck]]]:
    """Current items that read the same, with every check of that text, oldest first.

    A check of a retired item passes to the item that asks about the same output now.
    """
    found = Item.with_exercises.filter(pk__in=among({check.item_id for check in checks}), output__isnull=False)
    checked = {item.pk: item for item in found.only("case", "output", "field")}
    near = live.filter(case__in=among({item.case_id for item in checked.values()}), output__isnull=False)
    groups: dict[object, tuple[list[int], list[TagCheck]]] = defaultdict(lambda: ([], []))
    by_output: dict[object, dict[str, object]] = defaultdict(dict)
    for item in near.select_related("output").prefetch_related("question").order_by("pk").iterator(500):
        key = by_output[item.output_id][item.field] = sha256(repr(judged_text(item)).encode()).digest()
        groups[key][0].append(item.pk)
    for check in checks:
        if (then := checked.get(check.item_id)) and (fields := by_output.get(then.output_id)):
            # Where its field is no longer asked about, the output still has the error.
            groups[fields.get(then.field) or next(iter(fields.values()))][1].append(check)
    return (group for group in groups.values() if group[1])


def _check_in_force(checks: list[TagCheck], gate: TagGate) -> TagCheck | None:
    """The newest check that answers the gate's question, and that no later one contradicts.

    A confirmation holds for its severity and lower ones, and a dismissal for its severity and higher ones.
    """

    def holds_for(check: TagCheck, severity: str) -> bool:
        return _reaches(check.severity, severity) if check.confirmed else _reaches(severity, check.severity)

    standing: list[TagCheck] = []
    for new in checks:
        standing = [old for old in standing if old.confirmed == new.confirmed or not holds_for(new, old.severity)]
        standing.append(new)
    return next((check for check in reversed(standing) if holds_for(check, gate.severity)), None)
