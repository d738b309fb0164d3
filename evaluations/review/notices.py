"""Tells a reviewer that the case which they have open has changed under them."""

from evaluations.blinding.news import unread_replies
from evaluations.corpus.example_cases import is_closed_by_example
from evaluations.models import Assignment, Item, Study

OUTDATED = (
    "A question or the document of this case has changed since you opened it. "
    "Go on to get it as it is now; your answers to unchanged questions are kept."
)
EXAMPLE = "This case or a related one has become an example in the guidance, so it can no longer be answered blind."
ENDED = {
    Assignment.State.LOCKED: "These answers are already locked.",
    Assignment.State.SKIPPED: "You skipped this case.",
    Assignment.State.WITHDRAWN: "This case was withdrawn: you saw something hidden about it, or a lead took it back.",
}


def why_ended(assignment: Assignment) -> str:
    if assignment.state == Assignment.State.WITHDRAWN and is_closed_by_example(assignment.task):
        return EXAMPLE
    return ENDED[Assignment.State(assignment.state)]


def is_outdated(assignment: Assignment) -> bool:
    """Whether an edit has retired something that this assignment asks."""
    return Item.everything.filter(pk__in=assignment.item_ids, retired=True).exists()


def can_lock(assignment: Assignment) -> bool:
    """Whether a lock of this assignment would still be taken."""
    return not (assignment.state in ENDED or assignment.study.state == Study.State.CLOSED or is_outdated(assignment))


def find_notice(assignment: Assignment) -> str:
    """What someone who is answering this assignment should know now, or "". It reads the same for a hidden check."""
    if assignment.state in ENDED:
        return why_ended(assignment)
    if assignment.study.state == Study.State.CLOSED:
        return "This study has been closed, so it takes no more answers."
    if is_outdated(assignment):
        return OUTDATED
    if assignment.task.closed:
        return "This case has been taken out of review, so you need not finish it. Go on to your next case."
    replies = unread_replies(assignment.reviewer).filter(case=assignment.task.case_id)
    if assignment.reviewer.has_messages and (message := replies.first()):
        return f"A lead replied about this case: {message.reply}"
    if assignment.state == Assignment.State.EXPIRED and not assignment.parking:
        return (
            "This case is no longer kept for you, and a colleague may take it. You can still lock your answers. "
            "Or go on: you get this case back if it is still free, and otherwise your next one."
        )
    return ""
