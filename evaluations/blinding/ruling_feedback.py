"""Where a ruling differs from a reviewer's own answer, once they have no blind work left in its family.

Even a count of such rulings would tell them which answers to amend. So nothing is counted until they ask, asking ends
the amendment of all that they have locked, and they are then shown only what they have been barred from.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from evaluations.assignment import workload
from evaluations.assignment.next_task import has_work_in
from evaluations.assignment.output_order import slot_name
from evaluations.assignment.seats import unfinished_assignments
from evaluations.blinding import exposures
from evaluations.blinding.disputes import subject
from evaluations.blinding.masking import cited_text, masker
from evaluations.blinding.sealed_looks import sealed_cases
from evaluations.blinding.shown_values import excerpt, show_question
from evaluations.blinding.threads import ProseMasker, own_part, read_remarks, show_thread
from evaluations.blinding.values import RulingFeedback
from evaluations.errors import Conflict, Forbidden, NotFound
from evaluations.models import Answer, Exposure, Item, Remark, Reviewer, Ruling, Study, Trial
from evaluations.models.bulk import among
from evaluations.models.statements import reread
from evaluations.schemes.answers import as_quotes
from evaluations.schemes.questions import NON_ANSWERS
from evaluations.schemes.status import Status
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.questions import questions_by_id
from evaluations.studies.transactions import study_transaction

PAGE = 20
FAMILIES_AT_ONCE = 20
STAGES = (Answer.Stage.BLIND, Answer.Stage.REVISED)


@dataclass(frozen=True)
class Opened:
    """How many rulings were opened, and whether asking again would open more."""

    opened: int
    more: bool


def find_obstacle(study: Study) -> str:
    """Why this study shows no rulings to reviewers at present, or ""."""
    if not study.protocol.feedback:
        return "This study does not show rulings to reviewers."
    if Trial.objects.filter(study=study, finished_at=None, ended_at=None, batch=None).exists():
        return "Rulings are not shown while a trial is running."
    return ""


def require_feedback(study: Study) -> None:
    if obstacle := find_obstacle(study):
        raise Forbidden(obstacle)


def open_feedback(reviewer: Reviewer) -> Opened:
    """Let a reviewer see the next rulings that differ from their answers. It is logged, and bars them there."""
    study = reviewer.study
    require_feedback(study)
    # The search can be long, and so holds nobody up. What it finds is checked again.
    ready = (each for each in _unopened(reviewer).items() if _is_finished(reviewer, each[0]))
    found = list(islice(ready, FAMILIES_AT_ONCE + 1))
    with study_transaction(study):
        reread(reviewer)
        reviewer.study, opened = study, 0
        require_feedback(study)
        if is_half_applied(study):
            raise Conflict("This study is being updated. Try again in a moment.")
        _end_amending(reviewer)
        for family, item_ids in found[:FAMILIES_AT_ONCE]:
            items = list(_showable(study).filter(pk__in=among(item_ids), case__family=family).order_by("uid"))
            if items and _is_finished(reviewer, family):
                seen = {"study": study, "reviewer": reviewer, "kind": Exposure.Kind.RULING}
                Exposure.objects.bulk_create(Exposure(**seen, case_id=item.case_id, item=item) for item in items)
                exposures.bar_from_family(reviewer, family)
                opened += len(items)
    return Opened(opened, len(found) > FAMILIES_AT_ONCE)


def _end_amending(reviewer: Reviewer) -> None:
    seen, locked = reviewer.rulings_seen_at, reviewer.last_locked_at
    if seen is None or (locked and locked >= seen):
        reviewer.rulings_seen_at = timezone.now()
        reviewer.save(update_fields=["rulings_seen_at"])
        Exposure.objects.create(study=reviewer.study, reviewer=reviewer, kind=Exposure.Kind.RULING)


def _is_finished(reviewer: Reviewer, family: str) -> bool:
    if reviewer.study.state == Study.State.CLOSED:
        return True
    if reviewer.study.decided_at:
        # Nothing more is dealt, but what they hold can still be locked.
        return not unfinished_assignments(reviewer).filter(task__family=family, task__closed=False).exists()
    # Practice only puts their work off.
    return not (workload.is_held_back(reviewer) or has_work_in(reviewer, family))


def _showable(study: Study) -> QuerySet[Item]:
    """The items that count. A sealed one is left out as if nobody had ruled on it."""
    items = Item.objects.filter(study=study, retired=False, source=None, case__exclusion="")
    return items.exclude(case__in=sealed_cases(study)) if study.protocol.sealed else items


def _looks(reviewer: Reviewer) -> QuerySet[Exposure]:
    return Exposure.objects.filter(reviewer=reviewer, kind=Exposure.Kind.RULING, item=OuterRef("pk"))


def _last_rulings() -> QuerySet[Ruling]:
    return Ruling.objects.filter(item=OuterRef("pk")).exclude(action=Ruling.Action.ASK).order_by("-pk")


def _unopened(reviewer: Reviewer) -> dict[str, list[int]]:
    """By family, the items on which another lead's ruling differs from what they said."""
    ruled = _showable(reviewer.study).filter(~Exists(_looks(reviewer)), status=Status.ADJUDICATED)
    ruled = ruled.alias(lead=Subquery(_last_rulings().values("reviewer")[:1])).exclude(lead=reviewer.pk)
    # By the cases' random ids, since the order of import often follows the split.
    answers = Answer.objects.filter(item__in=ruled, reviewer=reviewer, stage__in=STAGES).order_by(
        "item__case__uid", "pk"
    )
    columns = ("item", "stage", "label", "item__label", "item__question", "item__case__family")
    latest = {(item, stage): rest for item, stage, *rest in answers.values_list(*columns)}
    questions, found = questions_by_id(reviewer.study_id), defaultdict(list)
    for (item, _), (said, label, question, family) in latest.items():
        if said in NON_ANSWERS or questions[question].scheme.consensus([label, said]) is None:
            found[family].append(item)
    return found


def _opened(reviewer: Reviewer) -> QuerySet[Item]:
    require_feedback(reviewer.study)
    looks = Exposure.objects.filter(study=reviewer.study, reviewer=reviewer, kind=Exposure.Kind.RULING)
    items = _showable(reviewer.study).filter(pk__in=looks.values("item"))
    # Undoing an import can take away their answer, or the ruling.
    answered = Exists(Answer.objects.filter(item=OuterRef("pk"), reviewer=reviewer, stage__in=STAGES))
    items = items.filter(answered, Exists(_last_rulings()))
    return items.select_related("case", "question").annotate(opening=excerpt("case__"))


def find_opened_item(reviewer: Reviewer, uid: UUID) -> Item:
    """An item whose ruling they have been shown. Any other is refused as one that does not exist."""
    if item := _opened(reviewer).filter(uid=uid).first():
        return item
    raise NotFound("You have been shown no such ruling.")


def list_feedback(reviewer: Reviewer, page: int = 1) -> tuple[list[RulingFeedback], int]:
    """A page of what they have opened, by the last opening or reply, and how much there is in all."""
    own = Remark.objects.filter(
        item=OuterRef("item"), reviewer=reviewer, kind=Remark.Kind.OBJECTION, at__lt=OuterRef("at")
    )
    replies = Remark.objects.filter(Exists(own), item=OuterRef("pk"), kind__in=(Remark.Kind.REPLY, Remark.Kind.UPHELD))
    news = Coalesce(Subquery(replies.order_by("-at").values("at")[:1]), Subquery(_looks(reviewer).values("at")[:1]))
    items = _opened(reviewer).alias(news=news).order_by("-news", "uid")
    return list(show_feedback(reviewer, list(items[(page - 1) * PAGE : page * PAGE]))), items.count()


def show_feedback(reviewer: Reviewer, items: Sequence[Item]) -> Iterator[RulingFeedback]:
    """Give the shown form of items that they have opened."""
    own = Answer.objects.filter(item__in=items, reviewer=reviewer, stage__in=STAGES).select_related("assignment")
    said: dict[int, dict[str, Answer]] = defaultdict(dict)
    for answer in own.order_by("stage", "pk"):
        said[answer.item_id][answer.stage] = answer
    decided: dict[int, list[Ruling]] = defaultdict(list)
    for each in Ruling.objects.filter(item__in=items).exclude(action=Ruling.Action.ASK).order_by("pk"):
        decided[each.item_id].append(each)
    remarks, prose = read_remarks(said.keys()), ProseMasker(reviewer.study, reviewer)
    for item in items:
        item.study = reviewer.study
        scheme, ruling, hide = item.question.written, decided[item.pk][-1], masker(reviewer.study, item.case)
        answers, thread = list(said[item.pk].values()), own_part(reviewer, remarks[item.pk])
        first, final, text = answers[0], answers[-1], subject(item).citable
        slots = enumerate(first.assignment.slots if first.assignment else ())
        yield RulingFeedback(
            id=item.uid,
            assignment=first.assignment.uid if first.assignment else None,
            excerpt=item.opening,  # type: ignore[attr-defined]
            question=show_question(scheme),
            slot=next((slot_name(index) for index, outputs in slots if item.output_id in outputs), ""),
            field=item.field,
            answer=_spelled(item, first.label),
            revised=_spelled(item, final.label) if final.label != first.label else None,
            label=_spelled(item, ruling.label) if ruling.label else None,
            reason=prose(ruling.reason, hide) if ruling.label else "",
            passages=tuple(text[start:end] for start, end in cited_text(item, hide).to_shown(ruling.spans)),
            page_quotes=as_quotes(ruling.page_quotes),
            ruled_at=ruling.at,
            objection=_objection(ruling, thread),
            can_object=_can_object(decided[item.pk], thread, final.label),
            thread=show_thread(reviewer, thread, partial(prose, hide=hide), {reviewer.pk: "You"}),
        )


def _spelled(item: Item, label: str) -> object:
    return item.question.written.spell(item.question.scheme.typed(label))


def _last_objection(thread: Sequence[Remark]) -> datetime | None:
    return max((each.at for each in thread if each.kind == Remark.Kind.OBJECTION), default=None)


def _objection(ruling: Ruling, thread: Sequence[Remark]) -> str:
    """What became of their own last objection. It does not tell whether a colleague has one open."""
    if (made := _last_objection(thread)) is None:
        return ""
    if ruling.at > made:
        return "decided"
    return "upheld" if any(each.kind == Remark.Kind.UPHELD and each.at > made for each in thread) else "open"


def _can_object(rulings: Sequence[Ruling], thread: Sequence[Remark], own_label: str) -> bool:
    """Once, and again only if a lead has since ruled a label that is neither theirs nor the one they objected to."""
    if not (label := rulings[-1].label) or (made := _last_objection(thread)) is None:
        return bool(label)
    return label not in (own_label, *[each.label for each in rulings if each.at < made][-1:])
