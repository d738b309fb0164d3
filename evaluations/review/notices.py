"""Tells a reviewer that the case which they have open has changed under them."""

from evaluations.models import Assignment, Item, Study

OUTDATED = (
    "A question or the document of this case has changed since you opened it. "
    "Go on to get it as it is now; your answers to unchanged questions are kept."
)
ENDED = {
    Assignment.State.LOCKED: "These answers are already locked.",
    Assignment.State.SKIPPED: "You skipped this case.",
    Assignment.State.WITHDRAWN: "This case was withdrawn: you saw something hidden about it, or a lead took it back.",
}


def is_outdated(assignment: Assignment) -> bool:
    """Whether an edit has retired something that this assignment asks."""
    return Item.everything.filter(pk__in=assignment.item_ids, retired=True).exists()


def can_lock(assignment: Assignment) -> bool:
    """Whether a lock of this assignment would still be taken."""
    return not (assignment.state in ENDED or assignment.study.state == Study.State.CLOSED or is_outdated(assignment))


def find_notice(assignment: Assignment) -> str:
    """What someone who is answering this assignment should know now, or "". It reads the same for a hidden check."""
    if assignment.state in ENDED:
        return ENDED[Assignment.State(assignment.state)]
    if assignment.study.state == Study.State.CLOSED:
        return "This study has been closed, so it takes no more answers."
    if is_outdated(assignment):
        return OUTDATED
    if assignment.task.closed:
        return "This case has been taken out of review, so you need not finish it. Go on to your next case."
    if assignment.state == Assignment.State.EXPIRED:
        return (
            "This case is no longer kept for you, and a colleague may take it. You can still lock your answers. "
            "Or go on: you get this case back if it is still free, and otherwise your next one."
        )
    return ""
