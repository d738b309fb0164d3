"""What a reviewer is told with a case: how the guidance has changed, and the replies to their messages."""

from django.db.models import Q, QuerySet

from evaluations.blinding.shown_values import excerpt
from evaluations.blinding.values import GuidanceChange, OwnMessage
from evaluations.models import Assignment, Message, Reviewer
from evaluations.schemes.guidance_changes import find_differences
from evaluations.schemes.messages import Attachment
from evaluations.studies.guidance import read_guidance

MOST_SHOWN = 20


def guidance_change(assignment: Assignment) -> GuidanceChange | None:
    before, now = assignment.guidance_before, assignment.reviewer.guidance_version
    if before is None or now is None or assignment.state == Assignment.State.LOCKED:
        return None
    differences = find_differences(read_guidance(assignment.study, before), read_guidance(assignment.study, now))
    return GuidanceChange(before, now, differences) if differences else None


def own_messages(reviewer: Reviewer) -> QuerySet[Message]:
    """Their questions, and whatever else of theirs has a reply. The newest come first."""
    own = Message.objects.filter(reviewer=reviewer, case__batch__undone_at=None)
    return own.filter(Q(kind=Message.Kind.QUESTION) | ~Q(reply="")).order_by("-pk")


def unread_replies(reviewer: Reviewer) -> QuerySet[Message]:
    return own_messages(reviewer).filter(shown_with=None).exclude(reply="")


def messages_with(assignment: Assignment, case_id: int) -> tuple[tuple[OwnMessage, ...], tuple[OwnMessage, ...]]:
    """A reviewer's messages about this case, and the replies about others that come with it."""
    if not assignment.reviewer.has_messages:
        return (), ()
    own = own_messages(assignment.reviewer)
    others = own.filter(shown_with=assignment.pk).exclude(case=case_id)
    return show_messages(own.filter(case=case_id)[:MOST_SHOWN])[::-1], show_messages(others[:MOST_SHOWN])


def show_messages(messages: QuerySet[Message]) -> tuple[OwnMessage, ...]:
    columns = ("about", "uid", "assignment__uid", excerpt("case__"), "text", "reply", "waiting", "guidance_version")
    return tuple(
        OwnMessage(uid, assignment, opening, text, reply, waiting, version, about.place, about.quote)
        for stored, uid, assignment, opening, text, reply, waiting, version in messages.values_list(*columns)
        for about in [Attachment.model_validate(stored)]
    )
