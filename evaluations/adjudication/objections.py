"""Objections to a ruling, and the rest of an item's thread. None of it changes a label or an answer."""

from uuid import UUID

from pydantic import Field

from evaluations.adjudication.disputes import require_adjudicated
from evaluations.blinding import exposures
from evaluations.blinding.disputes import build_disputes
from evaluations.blinding.ruling_feedback import find_opened_item, show_feedback
from evaluations.blinding.values import Dispute, RulingFeedback
from evaluations.corpus.item_status import recompute
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Item, Remark, Reviewer
from evaluations.review.transactions import require_not_closed, reviewer_transaction
from evaluations.schemes.answers import Note
from evaluations.schemes.status import Status
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed

# One reviewer's remarks on one item. Every reading of the item carries them all.
MOST_REMARKS = 50


class Comment(Strict):
    text: Note


class Reply(Comment):
    uphold: bool = Field(False, description="End the open objections, and leave the ruling as it is.")
    version: Text | None = Field(None, description="The item's `version`. Upholding is refused if that has changed.")


def object_to_ruling(reviewer: Reviewer, uid: UUID, text: str) -> RulingFeedback:
    """Put an item back in the leads' queue. Each reviewer can do so once for a ruling."""
    with reviewer_transaction(reviewer):
        item = find_opened_item(reviewer, uid)
        if item.status != Status.ADJUDICATED:
            raise Conflict("A lead has taken this ruling back, so there is nothing to object to.")
        if not next(show_feedback(reviewer, [item])).can_object:
            raise Conflict("You have objected to this ruling already. You can add to the discussion.")
        _set_objection(item, _add_remark(reviewer, item, Remark.Kind.OBJECTION, text))
        emit(reviewer.study, reviewer, EventKey.OBJECTION_MADE, item=str(item.uid))
        return next(show_feedback(reviewer, [item]))


def add_comment(reviewer: Reviewer, uid: UUID, text: str) -> RulingFeedback:
    """Add to the discussion of one's own objection. The item's place in the queue stays as it is."""
    with reviewer_transaction(reviewer):
        item = find_opened_item(reviewer, uid)
        if not _has_objected(reviewer, item):
            raise Conflict("A discussion starts with an objection.")
        _add_remark(reviewer, item, Remark.Kind.COMMENT, text)
        return next(show_feedback(reviewer, [item]))


def add_reply(lead: Reviewer, item: Item, reply: Reply) -> Dispute:
    """Write in an item's thread as a lead, and give the item as it then stands."""
    require_adjudicated(item)
    with reviewer_transaction(lead):
        item.refresh_from_db()
        exposures.log_answers_seen(lead, [item])
        [dispute] = build_disputes(lead, [item])
        if reply.uphold and not dispute.objected:
            raise Conflict("No objection to this ruling is open.")
        if reply.uphold and reply.version not in (None, dispute.version):
            raise Conflict("Something was added after you opened this question. Read it, then decide again.")
        # An unchanged output shares its source's rulings, and so their thread.
        source = item.source or item
        _add_remark(lead, source, Remark.Kind.UPHELD if reply.uphold else Remark.Kind.REPLY, reply.text)
        if reply.uphold:
            _set_objection(source, None)
            item.refresh_from_db()
        return build_disputes(lead, [item])[0]


def _has_objected(reviewer: Reviewer, item: Item) -> bool:
    return Remark.objects.filter(item=item, reviewer=reviewer, kind=Remark.Kind.OBJECTION).exists()


def _add_remark(author: Reviewer, item: Item, kind: str, text: str) -> Remark:
    require_not_closed(author.study)
    if not text.strip():
        raise Invalid(Problem("write something first", field="text"))
    if kind == Remark.Kind.COMMENT and Remark.objects.filter(item=item, reviewer=author).count() >= MOST_REMARKS:
        raise Conflict(f"A reviewer can write at most {MOST_REMARKS} times about one ruling.")
    mark_changed(author.study)
    return Remark.objects.create(study=author.study, item=item, reviewer=author, kind=kind, text=text.strip())


def _set_objection(item: Item, objection: Remark | None) -> None:
    Item.everything.filter(pk=item.pk).update(objected_at=objection and objection.at)
    recompute(item.study, [item.pk])
