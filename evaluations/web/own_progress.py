"""What the home page and the Overview say of a member's own work."""

from dataclasses import dataclass

from evaluations.assignment import workload
from evaluations.assignment.next_task import seconds_until_a_lease_ends
from evaluations.assignment.work_left import WorkLeft, count_work_left
from evaluations.models import Reviewer, Study


@dataclass(frozen=True)
class OwnProgress:
    left: WorkLeft
    can_review: bool
    # Why nothing is waiting, where that may change: "practice" or "held", as dealing would say.
    hindrance: str


def own_progress(member: Reviewer) -> OwnProgress:
    left, is_open, hindrance = count_work_left(member), member.study.state == Study.State.OPEN, ""
    if is_open and not left.any:
        if workload.failed_practice(member):
            hindrance = "practice"
        elif seconds_until_a_lease_ends(member):
            hindrance = "held"
    return OwnProgress(left, is_open and left.any, hindrance)
