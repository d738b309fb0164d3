"""Running a team: progress, quotas, named cases, practice, checks and the log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_case_as_lead, memberships, own_assignment
from evaluations.api.pagination import After, Page, cursor_page, single_page
from evaluations.api.routing import as_admin, as_lead, caller, described, read_body, read_query, route
from evaluations.api.schema import FILE
from evaluations.blinding.feedback import Feedback
from evaluations.errors import NotFound
from evaluations.inputs.bodies import ExerciseKind, MemberName
from evaluations.models import Case
from evaluations.review import exercise_scores
from evaluations.team import activity, allocation, log, practice_and_checks


@dataclass(frozen=True)
class LogEntry:
    """`who` is null for the operator at the command line. The words of `sentence` may change."""

    at: datetime
    who: str | None
    kind: log.Kind
    sentence: str


class Assigned(BaseModel):
    cases: int


class Freed(BaseModel):
    freed: bool


class PracticeDecision(MemberName):
    decision: Literal["practise", "excuse"]


class Unmarked(BaseModel):
    ordinary: bool


@described({200: Page[activity.Activity]})
def get_team_progress(request: Request, slug: str) -> Response:
    """For leads: who is done, stuck or implausibly fast."""
    return Response(single_page(activity.activities(as_lead(request, slug))))


@described({200: Page[activity.Scores]})
def get_team_scores(request: Request, slug: str) -> Response:
    """For leads: practice and check scores. They are results, so asking is logged."""
    return Response(single_page(activity.scores(as_lead(request, slug))))


@described({200: allocation.TeamRules})
def get_team_rules(request: Request, slug: str) -> Response:
    """For leads: the study's quota, pass mark and rate of checks."""
    return Response(allocation.team_rules(as_lead(request, slug)))


@described({200: allocation.TeamRules}, allocation.TeamRules)
def change_team_rules(request: Request, slug: str) -> Response:
    """For admins. What you leave out stays as it is."""
    admin = as_admin(request, slug)
    allocation.set_rules(admin, read_body(request, allocation.TeamRules))
    return Response(allocation.team_rules(admin))


@described({204: None}, allocation.OwnQuota)
def set_quota(request: Request, slug: str) -> Response:
    """For leads: a member's own quota, or null to follow the study's."""
    allocation.set_quota(as_lead(request, slug), read_body(request, allocation.OwnQuota))
    return Response(status=204)


@described({200: Assigned}, allocation.Naming)
def assign_cases(request: Request, slug: str) -> Response:
    """For leads: keep a seat on each of these cases for a member. `keys` is for admins who have unblinded."""
    return Response(
        Assigned(cases=allocation.assign_cases(as_lead(request, slug), read_body(request, allocation.Naming)))
    )


@described({204: None}, MemberName)
def take_cases_back(request: Request, slug: str) -> Response:
    """For leads: free the assigned cases that a member has yet to open."""
    allocation.take_cases_back(as_lead(request, slug), read_body(request, MemberName).name)
    return Response(status=204)


@described({200: Freed}, allocation.HeldSeat)
def free_held_seat(request: Request, slug: str) -> Response:
    """For leads: end the lease on the case that a member holds, so that a colleague can take it."""
    lead = as_lead(request, slug)
    return Response(Freed(freed=allocation.free_held_seat(lead, read_body(request, allocation.HeldSeat))))


@described({204: None}, PracticeDecision)
def decide_practice(request: Request, slug: str) -> Response:
    """For leads: have an annotator take a new practice round, or let them start without passing one."""
    lead, body = as_lead(request, slug), read_body(request, PracticeDecision)
    practice_and_checks.decide_practice(lead, body.name, again=body.decision == "practise")
    return Response(status=204)


@described({200: Page[practice_and_checks.ExerciseLine]}, query=[After])
def list_exercises(request: Request, slug: str) -> Response:
    """For leads: the practice and check cases."""
    page = practice_and_checks.list_exercises(as_lead(request, slug), read_query(request, After).after)
    return Response(cursor_page(request, page.results, page.results[-1].id if page.more else None))


@described({204: None}, ExerciseKind)
def mark_exercise(request: Request, case: UUID) -> Response:
    """For leads: take a case with right answers out of the results, for practice or as a check."""
    practice_and_checks.mark_case(*find_case_as_lead(caller(request), case), read_body(request, ExerciseKind).kind)
    return Response(status=204)


@described({200: Unmarked})
def unmark_exercise(request: Request, case: UUID) -> Response:
    """For leads: stop using a case. It is ordinary again only if nobody was dealt it."""
    # `find_case_as_lead` finds no practice or check case.
    study = Case.with_exercises.filter(uid=case).values("study")
    if (member := memberships(caller(request)).filter(study__in=study).first()) is None:
        raise NotFound("There is no such case.")
    return Response(Unmarked(ordinary=practice_and_checks.unmark_case(member, case)))


@described({200: Feedback})
def get_feedback(request: Request, assignment: UUID) -> Response:
    """The right answers to a practice case of yours. 403 before the lock, and for any other case."""
    return Response(exercise_scores.feedback(own_assignment(caller(request), assignment)))


@described({200: Page[LogEntry]}, query=[log.LogFilters])
def read_log(request: Request, slug: str) -> Response:
    """For admins: who saw, changed and exported what, newest first."""
    page = log.read_log(as_admin(request, slug), read_query(request, log.LogFilters))
    entries = [LogEntry(line.at, line.who, line.kind, line.sentence) for line in page.results]
    return Response(cursor_page(request, entries, page.results[-1].id if page.more else None))


@described({(200, "text/csv"): FILE}, query=[log.LogChoice])
def download_log(request: Request, slug: str) -> StreamingHttpResponse:
    """For admins who have unblinded."""
    return log.download_log(as_admin(request, slug), read_query(request, log.LogChoice))


urlpatterns = [
    route("studies/<slug:slug>/team", "team", get=get_team_progress),
    route("studies/<slug:slug>/team/scores", "team-scores", get=get_team_scores),
    route("studies/<slug:slug>/team/rules", "team-rules", get=get_team_rules, patch=change_team_rules),
    route("studies/<slug:slug>/team/quota", "team-quota", put=set_quota),
    route("studies/<slug:slug>/team/assign", "team-assign", post=assign_cases),
    route("studies/<slug:slug>/team/take-back", "team-take-back", post=take_cases_back),
    route("studies/<slug:slug>/team/free-seat", "team-free-seat", post=free_held_seat),
    route("studies/<slug:slug>/team/practice", "team-practice", post=decide_practice),
    route("studies/<slug:slug>/exercises", "exercises", get=list_exercises),
    route("cases/<uuid:case>/exercise", "case-exercise", put=mark_exercise, delete=unmark_exercise),
    route("assignments/<uuid:assignment>/feedback", "feedback", get=get_feedback),
    route("studies/<slug:slug>/log", "log", get=read_log),
    route("studies/<slug:slug>/log.csv", "log-download", get=download_log),
]
