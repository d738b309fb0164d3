"""How much a reviewer may be given: their quota, the practice round, and what the lines hold for them."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from evaluations.models import Assignment, Reviewer, Role, Task
from evaluations.models.statements import Prepared

Practice = Reviewer.Practice


class WaitingScreens(NamedTuple):
    """The screens that wait for one reviewer, without practice and undealt checks."""

    held: int
    # Their lease ended and the seat is still free, or they parked it.
    lapsed: int
    reserved: int
    named: int
    shared: int
    # Whether a colleague's lease has run out, whose seat dealing would first reclaim.
    overdue: bool

    @property
    def promised(self) -> int:
        """The number of screens that come whatever the quota, and count towards it."""
        return self.lapsed + self.reserved + self.named


def count_waiting_screens(reviewer: Reviewer) -> WaitingScreens:
    """Count the screens that wait for a reviewer, in one query of the stored counts and their unfinished work."""
    return WaitingScreens._make(_lines(reviewer, timezone.now())[0])


@Prepared
def _lines(reviewer: Reviewer, now: datetime) -> QuerySet[Reviewer, Any]:
    own = Assignment.objects.filter(reviewer=reviewer).exclude(task__purpose=Task.Purpose.PRACTICE)
    leases = Assignment.objects.filter(study=OuterRef("study"), state=Assignment.State.OPEN)
    returning = Q(task__vacant=True) | Q(~Q(parking=""), task__closed=False)
    return Reviewer.objects.filter(pk=reviewer.pk).values_list(
        _number_of(own.filter(state=Assignment.State.OPEN, task__closed=False)),
        _number_of(own.filter(returning, state=Assignment.State.EXPIRED)),
        "reserved_left",
        "named_left",
        F("study__vacant_count") - F("shut_out_count"),
        Exists(leases.filter(expires_at__lte=now).exclude(reviewer=reviewer)),
    )


def _number_of(assignments: QuerySet[Assignment]) -> Subquery:
    return Subquery(assignments.values(number=Func("pk", function="COUNT")))


def quota(reviewer: Reviewer) -> int | None:
    return reviewer.study.protocol.quota if reviewer.quota is None else reviewer.quota


def screens_done(reviewer: Reviewer) -> int:
    """Their locks, without those that an edit has voided."""
    return reviewer.locked_count - reviewer.voided_count


def must_practise(reviewer: Reviewer) -> bool:
    """Whether practice comes before their next real task.

    Practice that is added later does not interrupt those who have begun real work.
    """
    new = not reviewer.practice and not reviewer.dealt_count and reviewer.study.practice_count > 0
    return reviewer.role == Role.ANNOTATOR and (new or reviewer.practice == Practice.PRACTISING)


def failed_practice(reviewer: Reviewer) -> bool:
    return reviewer.role == Role.ANNOTATOR and reviewer.practice == Practice.FAILED


def is_held_back(reviewer: Reviewer) -> bool:
    return must_practise(reviewer) or failed_practice(reviewer)


def has_room(reviewer: Reviewer) -> bool:
    """Whether they may be given shared work or a check."""
    return not is_held_back(reviewer) and is_below_quota(reviewer)


def is_below_quota(reviewer: Reviewer) -> bool:
    most = quota(reviewer)
    return most is None or screens_done(reviewer) + count_waiting_screens(reviewer).promised < most
