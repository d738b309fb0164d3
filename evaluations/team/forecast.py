"""When review will end, at the pace by the calendar at which each person has really been locking cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from math import ceil
from typing import NamedTuple

from django.db import connection
from django.db.models import Count, Min
from django.utils import timezone

from evaluations.access.scope import require_role
from evaluations.assignment import exercises, workload
from evaluations.assignment.work_left import count_reviews_left, count_work_left
from evaluations.editing.members import team
from evaluations.models import Assignment, JoinLink, Reviewer, Role, Study, Task, Worker
from evaluations.models.bulk import among
from evaluations.studies.stopping import is_decided
from evaluations.studies.work_counts import SHUT_OUT
from evaluations.team.join_links import count_open_places

# Whole weeks, so that weekends weigh what they should.
WINDOW = timedelta(days=14)
# A first sitting says nothing about the rest of the day, so it is taken to be the day's work.
DAY = timedelta(days=1)
FEWEST_LOCKS = 10
LONGEST_DAYS = 3_650

# The free seats beyond the number of these people who could still take each task. A lapsed lease can be taken up again.
_SEATS_WITHOUT_TAKERS = f"""
WITH chosen AS (
    SELECT * FROM evaluations_task WHERE study_id = %s AND vacant AND reserved_for_id IS NULL),
barred AS (
    SELECT task, COUNT(*) AS people FROM ({SHUT_OUT}) shut WHERE reviewer IN ({{people}}) AND NOT EXISTS (
        SELECT 1 FROM evaluations_assignment own
        WHERE own.task_id = shut.task AND own.reviewer_id = shut.reviewer AND own.state = 'expired')
    GROUP BY task)
SELECT COALESCE(SUM(lacking), 0) FROM (
    SELECT seats + extra_seats - taken - %s + COALESCE(people, 0) AS lacking
    FROM chosen LEFT JOIN barred ON barred.task = chosen.id) tasks WHERE lacking > 0"""


@dataclass(frozen=True)
class Forecast:
    """`state` says why there is no `ends_on`, or else is "forecast".

    It is "finished", "decided", "not_open", "too_early" with under 10 recent reviews, "short_of_people" while some
    work has nobody to take it, or "waits_for_idle" while some can go only to people with no recent review.
    """

    state: str
    due: date | None
    reviews_left: int
    ends_on: date | None = None
    # After `due`; 0 if it is in time.
    days_late: int | None = None
    # The basis: so many reviews by so many people, over so many calendar days.
    reviews: int = 0
    people: int = 0
    days: float = 0
    # The daily pace of those who can take more, and what the due date asks for.
    per_day: float | None = None
    needed_per_day: float | None = None
    # Of the reviews left: those that no member can take, and those that only idle members can.
    nobody_can_take: int = 0
    only_idle_can_take: int = 0
    # On join links.
    open_places: int = 0


class Pace(NamedTuple):
    """One member's pace or, with a `reviewer` of 0, that of the `people` who can still come by a join link."""

    reviewer: int
    # The most reviews that they can still be dealt.
    room: int
    per_day: float
    people: int = 1


def forecast_end(lead: Reviewer) -> Forecast:
    """Forecast the end of review. It is for leads: a count that stood still would tell an annotator of a check."""
    require_role(lead, Role.LEAD)
    study, now = lead.study, timezone.now()
    members = list(team(study))
    for member in members:
        member.study = study
    gone = dict(Worker.objects.filter(study=study).exclude(finished_at=None).values_list("reviewer", "link"))
    rooms = {member.pk: 0 if member.pk in gone else _count_room(member) for member in members}
    left, due = count_reviews_left(study), study.protocol.due
    if is_decided(study):
        return Forecast("decided", due, 0)
    if not left or study.state != Study.State.OPEN:
        return Forecast("not_open" if left or study.state == Study.State.DRAFT else "finished", due, left)
    recent = _read_recent(list(rooms), now)
    able = [Pace(pk, room, recent[pk][0] / recent[pk][1] if pk in recent else 0) for pk, room in rooms.items() if room]
    places = count_open_places(study)
    for link, people in places.items():
        if finished := [recent[pk] for pk in recent if gone.get(pk) == link.pk]:
            able.append(_pace_of_newcomers(study, link, people, finished, left))
    working = [each for each in able if each.per_day]
    nobody = _count_out_of_reach(study, left, able)
    unpaced = nobody if len(working) == len(able) else _count_out_of_reach(study, left, working)
    reviews = sum(count for count, _ in recent.values())
    states = {"short_of_people": nobody, "too_early": reviews < FEWEST_LOCKS, "waits_for_idle": unpaced}
    state = next((name for name, holds in states.items() if holds), "forecast")
    ends_on = (now + DAY * days_to_finish(left, working)).date() if state == "forecast" else None
    days_to_go = (due - now.date()).days + 1 if due else 0
    return Forecast(
        state=state,
        due=due,
        reviews_left=left,
        ends_on=ends_on,
        days_late=max((ends_on - due).days, 0) if ends_on and due else None,
        reviews=reviews,
        people=len(recent),
        days=round(max((days for _, days in recent.values()), default=0), 1),
        per_day=round(sum(each.per_day for each in working), 1) if reviews >= FEWEST_LOCKS else None,
        needed_per_day=round(left / days_to_go, 1) if days_to_go > 0 else None,
        nobody_can_take=nobody,
        only_idle_can_take=max(unpaced - nobody, 0),
        open_places=sum(places.values()),
    )


def days_to_finish(reviews: int, paces: Sequence[Pace]) -> float:
    """The days until these reviews are done, if each person keeps their pace until they have no room left."""
    left, per_day, days = float(reviews), sum(each.per_day for each in paces), 0.0
    for each in sorted(paces, key=lambda each: each.room / each.per_day):
        days = left / per_day
        if days <= each.room / each.per_day:
            break
        left, per_day = left - each.room, per_day - each.per_day
    return min(days, LONGEST_DAYS)


def _count_room(member: Reviewer) -> int:
    """The reviews that a member can still be dealt. Checks use up a quota, and are no reviews."""
    screens, lines = count_work_left(member).screens, workload.count_waiting_screens(member)
    waiting = lines.held + lines.lapsed + lines.named + lines.shared
    checks = exercises.count_checks_left(member, lines) if screens else 0
    if screens < waiting + lines.reserved + checks:
        checks = min(checks, screens // member.study.protocol.check_every)
    return max(min(screens - checks - lines.reserved, waiting), 0)


def _pace_of_newcomers(study: Study, link: JoinLink, people: int, finished: list[tuple[int, float]], left: int) -> Pace:
    """Workers go on coming as those who finished did, until their link is full or expires."""
    per_day = sum(count for count, _ in finished) / max(days for _, days in finished)
    each, until_expiry = link.quota or study.protocol.quota, (link.expires_at - timezone.now()) / DAY
    each = each - min(study.check_count, each // study.protocol.check_every) if each else left
    return Pace(0, min(people * each, ceil(per_day * until_expiry)), per_day, people)


def _read_recent(reviewers: list[int], now: datetime) -> dict[int, tuple[int, float]]:
    """For each person with recent reviews: how many, and over how many days since their first or the window's start."""
    locks = Assignment.objects.filter(reviewer__in=among(reviewers), state=Assignment.State.LOCKED)
    first = dict(locks.values_list("reviewer").annotate(Min("ended_at")))
    recent = locks.filter(ended_at__gt=now - WINDOW, task__purpose__in=(Task.Purpose.REVIEW, *Task.SECOND_REVIEWS))
    return {
        pk: (count, min(max(now - first[pk], DAY), WINDOW) / DAY)
        for pk, count in recent.values_list("reviewer").annotate(Count("pk"))
    }


def _count_out_of_reach(study: Study, left: int, people: Sequence[Pace]) -> int:
    """The fewest reviews that these people must leave: for want of room, or because a case needs someone new."""
    if not people:
        return left
    with connection.cursor() as cursor:
        listed = ",".join(f"{each.reviewer:d}" for each in people)
        cursor.execute(_SEATS_WITHOUT_TAKERS.format(people=listed), [study.pk, sum(each.people for each in people)])
        [lacking] = cursor.fetchone()
    return min(max(int(lacking), left - sum(each.room for each in people)), left)
