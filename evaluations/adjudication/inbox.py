"""The leads' inbox: listing and reading reviewers' messages, and replying to them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel, Field

from evaluations.assignment import next_task
from evaluations.blinding import exposures
from evaluations.blinding.inbox import InboxLine, OpenedMessage, blind_work, build_lines, free_to_read, show_message
from evaluations.blinding.masking import masker
from evaluations.blinding.threads import ProseMasker
from evaluations.errors import Conflict
from evaluations.models import Assignment, Message, Reviewer, Study, Task
from evaluations.review.advice import record_advice
from evaluations.review.transactions import reviewer_transaction
from evaluations.schemes.messages import NewReply
from evaluations.studies.guidance import Cause, extend_guidance

PAGE = 25


class InboxFilters(BaseModel):
    show: Literal["waiting", "question", "note", "skip", "done"] = Field(
        "waiting", description="All that waits, with questions first; one kind of that; or what is done."
    )
    page: int = Field(1, ge=1, le=1_000_000)


@dataclass(frozen=True)
class InboxPage:
    lines: list[InboxLine]
    # By each value of `InboxFilters.show`.
    counts: dict[str, int]
    more: bool


def waiting_questions() -> QuerySet[Message]:
    """What the navigation counts. That there is a note would tell a lead something of a colleague's answer."""
    return _messages().filter(waiting=True, kind=Message.Kind.QUESTION)


def list_inbox(lead: Reviewer, filters: InboxFilters) -> InboxPage:
    """A page of messages. What waits comes oldest first, and what is done newest first."""
    exposures.log_results_seen(lead)
    every = _messages().filter(study=lead.study_id)
    chosen = {"waiting": Q(waiting=True), "done": Q(waiting=False)}
    chosen |= {kind: Q(waiting=True, kind=kind) for kind in Message.Kind.values}
    counts = every.aggregate(**{f"{name}_count": Count("pk", filter=each) for name, each in chosen.items()})
    found = every.filter(chosen[filters.show]).alias(can_wait=~Q(kind=Message.Kind.QUESTION)).select_related("case")
    ordered = found.order_by("-pk") if filters.show == "done" else found.order_by("can_wait", "pk")
    page = list(ordered[(filters.page - 1) * PAGE : filters.page * PAGE + 1])
    with reviewer_transaction(lead):
        _log_reading(lead, read := free_to_read(lead, page[:PAGE]))
    lines = build_lines(lead, page[:PAGE], read)
    return InboxPage(lines, {name: counts[f"{name}_count"] for name in chosen}, len(page) > PAGE)


def costs_blind_work(lead: Reviewer, message: Message) -> bool:
    return not free_to_read(lead, [message])


def open_message(lead: Reviewer, message: Message) -> OpenedMessage:
    """Show a message, which ends the lead's blind work in its family unless it is their own."""
    with reviewer_transaction(lead):
        message.refresh_from_db()
        _log_reading(lead, [message])
    return show_message(lead, message)


def read_messages(lead: Reviewer, uids: Collection[UUID]) -> None:
    """Give up blind work in these messages' families, so that the inbox shows them."""
    with reviewer_transaction(lead):
        _log_reading(lead, list(_messages().filter(study=lead.study_id, uid__in=uids).select_related("case")))


def can_answer_first(lead: Reviewer, message: Message) -> bool:
    return _task_to_answer(lead, message) is not None


def answer_first(lead: Reviewer, message: Message) -> UUID:
    """Give a lead a task of the message's family to answer blind before they read it. Gives the assignment's id."""
    with reviewer_transaction(lead):
        if (task := _task_to_answer(lead, message)) is None:
            raise Conflict("You have already answered this case, or seen something hidden about it.")
        return next_task.switch_to(lead, task).uid


def reply_to(lead: Reviewer, message: Message, reply: NewReply) -> None:
    """Send a reply to a message's writer, and for "everyone" add it to the guidance. Names are masked."""
    with reviewer_transaction(lead):
        message.refresh_from_db()
        if message.reply:
            raise Conflict("This already has a reply. Yours was not sent.")
        study, writer = lead.study, message.reviewer
        prose = ProseMasker(study, blind=lead.unblinded_through is None)
        message.reply = prose(reply.text, masker(study, message.case))
        if reply.to == "everyone":
            guidance = f"{study.protocol.guidance.rstrip()}\n\n{message.reply}".lstrip()
            extend_guidance(lead, Cause.REPLY, guidance=guidance)
            message.guidance_version = study.guidance_version
        message.replied_by, message.replied_at, message.waiting = lead, timezone.now(), False
        message.save()
        _log_reading(lead, [message])
        record_advice(writer, [message.case_id])
        Reviewer.objects.filter(pk=writer.pk).update(has_messages=True)
        _bring_back(message)


def mark_done(lead: Reviewer, uids: Collection[UUID]) -> None:
    """Take messages off the waiting list without a reply."""
    with reviewer_transaction(lead):
        for message in Message.objects.filter(study=lead.study_id, uid__in=uids, waiting=True):
            message.waiting = False
            message.save(update_fields=["waiting"])
            if message.kind == Message.Kind.QUESTION:
                _bring_back(message)


def _messages() -> QuerySet[Message]:
    return Message.objects.filter(case__batch__undone_at=None, reviewer__discarded_at=None)


def _log_reading(lead: Reviewer, messages: Sequence[Message]) -> None:
    exposures.log_messages_seen(lead, messages)
    record_advice(lead, [each.case_id for each in messages if each.reply])


def _task_to_answer(lead: Reviewer, message: Message) -> Task | None:
    """A task of the message's case, or else of its family."""
    if lead.study.state != Study.State.OPEN:
        return None
    tasks = blind_work(lead).filter(family=message.case.family, purpose=Task.Purpose.REVIEW).order_by("position")
    return tasks.filter(case=message.case_id).first() or tasks.first()


def _bring_back(message: Message) -> None:
    parked = Assignment.objects.filter(pk=message.assignment_id or 0, parking=Assignment.Parking.WAITING)
    parked.update(parking=Assignment.Parking.REPLIED)
