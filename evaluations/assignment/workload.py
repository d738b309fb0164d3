"""How much work a reviewer has left, from counters alone: it is on every screen, so it can afford no query.

Checks are planned in blocks of `check_every` screens, one in each, and are counted in the total from the start.
Locking one therefore moves the progress bar exactly as locking any other case does.
"""

from math import ceil
from random import Random

from evaluations.models import Reviewer, Role

Practice = Reviewer.Practice


def quota(reviewer: Reviewer) -> int | None:
    return reviewer.study.protocol.quota if reviewer.quota is None else reviewer.quota


def must_practise(reviewer: Reviewer) -> bool:
    """Practice that is added later does not interrupt those who have begun real work."""
    new = not reviewer.practice and not reviewer.dealt_count and reviewer.study.practice_count > 0
    return reviewer.role == Role.ANNOTATOR and (new or reviewer.practice == Practice.PRACTISING)


def failed_practice(reviewer: Reviewer) -> bool:
    return reviewer.role == Role.ANNOTATOR and reviewer.practice == Practice.FAILED


def is_held_back(reviewer: Reviewer) -> bool:
    return must_practise(reviewer) or failed_practice(reviewer)


def has_room(reviewer: Reviewer) -> bool:
    """Whether they may be given shared work. Cases named for them come whatever their quota, and count towards it."""
    return not is_held_back(reviewer) and is_below_quota(reviewer)


def is_below_quota(reviewer: Reviewer) -> bool:
    most = quota(reviewer)
    return most is None or reviewer.locked_count + reviewer.named_left < most


def screens_left(reviewer: Reviewer, holding: bool = False) -> int:
    """The most that they could still lock, with the one that they hold."""
    left, most = _real_left(reviewer) + checks_left(reviewer), quota(reviewer)
    return max(left if most is None else min(left, most - reviewer.locked_count), reviewer.named_left + holding)


def checks_left(reviewer: Reviewer) -> int:
    """Leads choose the checks, so only annotators get any."""
    unused = reviewer.study.check_count - reviewer.checks_locked
    if unused <= 0 or reviewer.role != Role.ANNOTATOR:
        return 0
    return min(unused, ceil(_unchecked(reviewer) / real_per_check(reviewer)))


def check_is_due(reviewer: Reviewer) -> bool:
    """Each block's check stands at a place that the study's secret seed picks for this reviewer."""
    if not (checks_left(reviewer) and has_room(reviewer)):
        return False
    random = Random(f"{reviewer.study.seed}:{reviewer.name}:check:{reviewer.checks_locked}")
    place = int(random.random() * (min(real_per_check(reviewer), _unchecked(reviewer)) + 1))
    return _real_done(reviewer) >= reviewer.checked_through + place


def real_per_check(reviewer: Reviewer) -> int:
    return reviewer.study.protocol.check_every - 1


def _real_done(reviewer: Reviewer) -> int:
    return reviewer.locked_count - reviewer.checks_locked


def _real_left(reviewer: Reviewer) -> int:
    return max(min(reviewer.study.task_count - _real_done(reviewer), reviewer.study.seats_left), 0)


def _unchecked(reviewer: Reviewer) -> int:
    """Their real screens, past and to come, in blocks whose check is still to be locked."""
    return max(_real_done(reviewer) + _real_left(reviewer) - reviewer.checked_through, 0)
