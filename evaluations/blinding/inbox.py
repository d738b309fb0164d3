"""Reviewers' messages as a lead sees them: with nobody named, and unread while the lead could still answer blind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluations.assignment.seats import still_blind_tasks
from evaluations.blinding import exposures
from evaluations.blinding.layout import Layout
from evaluations.blinding.masking import Masker, study_names
from evaluations.blinding.shown_values import excerpt, show_case
from evaluations.blinding.threads import ProseMasker
from evaluations.blinding.values import ShownCase, ShownOutput
from evaluations.models import Assignment, Document, Message, Reviewer, Task
from evaluations.schemes.messages import Attachment
from evaluations.studies.questions import question_wordings


@dataclass(frozen=True)
class MessageBody:
    text: str
    about: Attachment
    # The wording of the question that a note is on.
    question: str
    reply: str
    # The version of the guidance that the reply made, if any.
    guidance_version: int | None


@dataclass(frozen=True)
class InboxLine:
    """`body` is null while reading it would end your blind work in its family."""

    id: UUID
    kind: str
    excerpt: str
    # No time of day, which would tell who was at work.
    on: date
    waiting: bool
    own: bool
    # "practice" or "check" for such a case.
    exercise: str
    body: MessageBody | None


@dataclass(frozen=True)
class OpenedMessage:
    """A message with the screen that its writer had: outputs are masked, and under the letters that they saw."""

    message: InboxLine
    case: ShownCase
    outputs: tuple[ShownOutput, ...]


def blind_work(lead: Reviewer) -> QuerySet[Task]:
    """The tasks that a lead has yet to answer, and could still answer blind."""
    locked = Assignment.objects.filter(task=OuterRef("pk"), reviewer=lead, state=Assignment.State.LOCKED)
    theirs = Q(reserved_for=None) | Q(reserved_for=lead)
    return still_blind_tasks(lead).filter(theirs, ~Exists(locked), study=lead.study_id, closed=False)


def free_to_read(lead: Reviewer, messages: Sequence[Message]) -> list[Message]:
    """The messages whose reading takes no blind work from this lead."""
    tasks = blind_work(lead).filter(family__in={each.case.family for each in messages})
    at_stake = set(tasks.values_list("family", flat=True))
    costly = {each for each in exposures.unseen_messages(lead, messages) if each.case.family in at_stake}
    return [each for each in messages if each not in costly]


def build_lines(lead: Reviewer, messages: Sequence[Message], read: Sequence[Message]) -> list[InboxLine]:
    """Give those in `read` their body. Callers log the exposure first."""
    names, wordings = study_names(lead.study), question_wordings(lead.study.slug)
    prose = ProseMasker(lead.study, lead, blind=True)
    listed = Message.objects.filter(pk__in=[each.pk for each in messages])
    openings = dict(listed.values_list("pk", excerpt("case__")))
    return [
        InboxLine(
            id=each.uid,
            kind=each.kind,
            excerpt=openings[each.pk],
            on=each.at.date(),
            waiting=each.waiting,
            own=each.reviewer_id == lead.pk,
            exercise=each.case.exercise,
            body=_body(each, Masker(names, each.case), prose, wordings) if each in read else None,
        )
        for each in messages
    ]


def _body(message: Message, hide: Masker, prose: ProseMasker, wordings: dict[str, str]) -> MessageBody:
    about = Attachment.model_validate(message.about)
    if about.slot:
        # The list of names may have grown since.
        about = about.model_copy(update={"quote": hide(about.quote).text})
    question = wordings.get(about.question, "")
    return MessageBody(prose(message.text, hide), about, question, message.reply, message.guidance_version)


def show_message(lead: Reviewer, message: Message) -> OpenedMessage:
    """Callers log the exposure first."""
    [line] = build_lines(lead, [message], [message])
    if message.assignment is None:
        return OpenedMessage(line, show_case(message.case, message.case.document), ())
    layout, body = Layout(message.assignment), line.body
    assert body
    about, in_context = body.about, body.about.within == "context"
    asked_on = (layout.contexts if in_context else layout.texts).get(about.slot)
    layout.mask_anew()
    if asked_on and about.span:
        shown = (layout.contexts if in_context else layout.texts)[about.slot]
        [span] = shown.to_shown(asked_on.to_original([about.span]))
        line = replace(line, body=replace(body, about=about.model_copy(update={"span": span})))
    return OpenedMessage(line, layout.case, tuple(map(layout.show_output, layout.texts)))


def message_document(message: Message) -> Document | None:
    return message.assignment.task.document if message.assignment else message.case.document
