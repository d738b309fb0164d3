"""Who is done, stuck or implausibly fast. It reads counters and leases, never the study's locks."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F, Max, Q, Sum
from django.utils import timezone

from evaluations.access.scope import require_role
from evaluations.assignment import exercises, workload
from evaluations.assignment.work_left import WorkLeft, count_work_left
from evaluations.blinding import exposures
from evaluations.editing.members import members, team
from evaluations.models import Assignment, Reviewer, Role

IDLE = timedelta(days=2)
ON_ONE_CASE = timedelta(hours=1)
SKIPS = 3
LOCKS_TO_JUDGE_PACE = 5


@dataclass(frozen=True)
class Activity:
    name: str
    role: str
    # "not_started", "practising", "working", "stuck" or "done".
    state: str
    why: str
    done: int
    total: int
    # Their own, where it replaces the study's.
    quota: int | None
    named_left: int
    # The seat that they hold, and when they opened its case.
    seat: UUID | None
    holding_since: datetime | None
    mean_seconds: float | None
    hurried: int
    too_fast: bool
    last_locked_at: datetime | None
    # "", "practising", "passed", "failed" or "excused".
    practice: str


@dataclass(frozen=True)
class Score:
    right: int
    asked: int


@dataclass(frozen=True)
class Scores:
    """Null where they have locked no such case. Practice is their latest round."""

    name: str
    practice: Score | None
    checks: Score | None


def activities(lead: Reviewer) -> list[Activity]:
    require_role(lead, Role.LEAD)
    study = lead.study
    leases = Assignment.objects.filter(study=study, state=Assignment.State.OPEN, task__closed=False)
    running = leases.filter(expires_at__gt=timezone.now()).values_list("reviewer", "uid", "dealt_at")
    held = {reviewer: (seat, since) for reviewer, seat, since in running}
    working = list(team(study))
    for member in working:
        member.study = study
    return [_activity(member, *held.get(member.pk, (None, None))) for member in working]


def scores(lead: Reviewer) -> list[Scores]:
    exposures.log_results_seen(lead)
    counted = exercises.graded_exercises().filter(
        Q(round=0) | Q(round=F("reviewer__practice_round")), study=lead.study_id
    )
    sums = counted.values_list("reviewer", "round").annotate(got=Sum("right"), of=Sum("asked"))
    found = {(pk, number > 0): Score(right, asked) for pk, number, right, asked in sums if asked}
    scored = members(lead.study).exclude(role=Role.VIEWER, locked_count=0)
    return [Scores(each.name, found.get((each.pk, True)), found.get((each.pk, False))) for each in scored]


def _activity(member: Reviewer, seat: UUID | None, holding_since: datetime | None) -> Activity:
    left, locked = count_work_left(member), member.locked_count
    state, why = _state(member, left, holding_since)
    return Activity(
        name=member.name,
        role=member.role,
        state=state,
        why=why,
        done=left.done,
        total=left.total,
        quota=member.quota,
        named_left=member.named_left,
        seat=seat,
        holding_since=holding_since,
        mean_seconds=member.seconds_total / locked if locked else None,
        hurried=member.hurried_count,
        too_fast=locked >= LOCKS_TO_JUDGE_PACE and 2 * member.hurried_count >= locked,
        last_locked_at=member.last_locked_at,
        practice=member.practice,
    )


def _state(member: Reviewer, left: WorkLeft, holding_since: datetime | None) -> tuple[str, str]:
    now = timezone.now()
    if workload.failed_practice(member):
        return "stuck", "Did not pass the practice round"
    if member.skips_in_a_row >= SKIPS:
        return "stuck", f"Skipped their last {member.skips_in_a_row} cases"
    if not member.dealt_count:
        return "not_started", "" if left.any else "Nothing is waiting for them"
    if not left.any:
        return "done", "" if workload.is_below_quota(member) else "Reached their quota"
    if holding_since and now - holding_since > ON_ONE_CASE:
        return "stuck", "Opened a case over an hour ago and has not locked it"
    if not holding_since and not member.last_locked_at and _let_a_lease_lapse(member, now):
        return "stuck", "Opened a case and has locked none"
    if not holding_since and (idle := now - _last_active(member)) > IDLE:
        return "stuck", f"No lock for {idle.days} days"
    return "practising" if workload.must_practise(member) else "working", ""


def _let_a_lease_lapse(member: Reviewer, now: datetime) -> bool:
    """Whether one of their leases ran out. One that a lead or an edit ended early did not lapse."""
    overdue = Q(state=Assignment.State.OPEN, expires_at__lte=now)
    reclaimed = Q(state=Assignment.State.EXPIRED, expires_at__lte=F("ended_at"))
    return Assignment.objects.filter(overdue | reclaimed, reviewer=member).exists()


def _last_active(member: Reviewer) -> datetime:
    """Their last lock or, before the first, their last deal."""
    dealt = Assignment.objects.filter(reviewer=member)
    return member.last_locked_at or dealt.aggregate(last=Max("dealt_at", default=timezone.now()))["last"]
