"""Records what a reviewer is told with a case. `blinding.news` puts it on their screen."""

from evaluations.assignment.seats import UNFINISHED
from evaluations.blinding import news
from evaluations.models import Assignment, Message
from evaluations.models.statements import write
from evaluations.review.transactions import assignment_transaction


def attach_news(assignment: Assignment) -> None:
    """Give an assignment that is about to be shown whatever its reviewer has yet to be told.

    Call it within `study_transaction`. The news stays with the assignment, so a lost reply or a reload loses none.
    """
    reviewer, current = assignment.reviewer, assignment.study.guidance_version
    if reviewer.guidance_version != current:
        # Someone who began before the guidance had versions knows the first at best.
        known = reviewer.guidance_version or (1 if reviewer.last_locked_at else current)
        if known < current and assignment.guidance_before is None:
            assignment.guidance_before = known
            write(assignment, "guidance_before")
        reviewer.guidance_version = current
        write(reviewer, "guidance_version")
    if reviewer.has_messages:
        # The reply on a parked case comes with that case.
        parked = Assignment.objects.filter(
            reviewer=reviewer, state=Assignment.State.EXPIRED, parking=Assignment.Parking.REPLIED, task__closed=False
        )
        due = news.unread_replies(reviewer).exclude(assignment__in=parked).values_list("pk", flat=True)
        Message.objects.filter(pk__in=list(due[: news.MOST_SHOWN])).update(shown_with=assignment.pk)


def attach_news_on_opening(assignment: Assignment) -> None:
    """As `attach_news`, for an unfinished assignment that its reviewer opens by its address."""
    reviewer = assignment.reviewer
    is_behind = reviewer.guidance_version != assignment.study.guidance_version
    if assignment.state in UNFINISHED and (
        is_behind or (reviewer.has_messages and news.unread_replies(reviewer).exists())
    ):
        with assignment_transaction(assignment):
            attach_news(assignment)
