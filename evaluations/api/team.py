"""Running a team: progress, quotas, named cases, practice, checks and the log."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import led_case, membership, own_assignment
from evaluations.api.people import MemberName
from evaluations.api.routing import caller, described, read_body, read_query, route
from evaluations.blinding.feedback import Feedback
from evaluations.models import Reviewer, Role
from evaluations.review import grading
from evaluations.team import activity, assigning, log, marking

LOG_QUERY = [OpenApiParameter(name, str) for name in log.LogFilters.model_fields]


@dataclass(frozen=True)
class TeamProgress:
    results: list[activity.Activity]


@dataclass(frozen=True)
class TeamScores:
    results: list[activity.Scores]


class Assigned(BaseModel):
    cases: int


class PracticeDecision(MemberName):
    decision: Literal["practise", "excuse"]


class ExerciseKind(BaseModel, extra="forbid"):
    kind: Literal["practice", "check"]


class Unmarked(BaseModel):
    ordinary: bool


class AfterCase(BaseModel):
    after: UUID | None = None


def _lead(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.LEAD)


def _admin(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.ADMIN)


@described({200: TeamProgress})
def get_team_progress(request: Request, slug: str) -> Response:
    """For leads: who is done, stuck or implausibly fast."""
    return Response(TeamProgress(activity.activities(_lead(request, slug))))


@described({200: TeamScores})
def get_team_scores(request: Request, slug: str) -> Response:
    """For leads: practice and check scores. They are results, so asking is logged."""
    return Response(TeamScores(activity.scores(_lead(request, slug))))


@described({200: assigning.Rules})
def get_team_rules(request: Request, slug: str) -> Response:
    """For leads: the study's quota, pass mark and rate of checks."""
    return Response(assigning.rules_of(_lead(request, slug)))


@described({200: assigning.Rules}, assigning.Rules)
def change_team_rules(request: Request, slug: str) -> Response:
    """For admins. What you leave out stays as it is."""
    admin = _admin(request, slug)
    assigning.set_rules(admin, read_body(request, assigning.Rules))
    return Response(assigning.rules_of(admin))


@described({204: None}, assigning.OwnQuota)
def set_quota(request: Request, slug: str) -> Response:
    """For leads: a member's own quota, or null to follow the study's."""
    assigning.set_quota(_lead(request, slug), read_body(request, assigning.OwnQuota))
    return Response(status=204)


@described({200: Assigned}, assigning.Naming)
def assign_cases(request: Request, slug: str) -> Response:
    """For leads: keep a seat on each of these cases for a member. `keys` is for admins who have unblinded."""
    return Response(Assigned(cases=assigning.assign_cases(_lead(request, slug), read_body(request, assigning.Naming))))


@described({204: None}, MemberName)
def take_cases_back(request: Request, slug: str) -> Response:
    """For leads: free the assigned cases that a member has yet to open."""
    assigning.take_cases_back(_lead(request, slug), read_body(request, MemberName).name)
    return Response(status=204)


@described({204: None}, PracticeDecision)
def decide_practice(request: Request, slug: str) -> Response:
    """For leads: have an annotator take a new practice round, or let them start without passing one."""
    lead, body = _lead(request, slug), read_body(request, PracticeDecision)
    marking.decide_practice(lead, body.name, again=body.decision == "practise")
    return Response(status=204)


@described({200: marking.ExercisePage}, query=[OpenApiParameter("after", UUID)])
def list_exercises(request: Request, slug: str) -> Response:
    """For leads: the practice and check cases. `after` is the last id of the page before."""
    return Response(marking.list_exercises(_lead(request, slug), read_query(request, AfterCase).after))


@described({204: None}, ExerciseKind)
def mark_exercise(request: Request, case: UUID) -> Response:
    """For leads: take a case with right answers out of the results, for practice or as a check."""
    marking.mark_case(*led_case(caller(request), case), read_body(request, ExerciseKind).kind)
    return Response(status=204)


@described({200: Unmarked})
def unmark_exercise(request: Request, slug: str, case: UUID) -> Response:
    """For leads: stop using a case. It is ordinary again only if nobody was dealt it."""
    return Response(Unmarked(ordinary=marking.unmark_case(_lead(request, slug), case)))


@described({200: Feedback})
def get_feedback(request: Request, assignment: UUID) -> Response:
    """The right answers to a practice case of yours. 403 before the lock, and for any other case."""
    return Response(grading.feedback(own_assignment(caller(request), assignment)))


@described({200: log.LogPage}, query=LOG_QUERY)
def read_log(request: Request, slug: str) -> Response:
    """For admins: who saw, changed and exported what, newest first. `after` is the last id of the page before."""
    return Response(log.read_log(_admin(request, slug), read_query(request, log.LogFilters)))


@described({(200, "text/csv"): OpenApiTypes.BINARY}, query=LOG_QUERY[:2])
def download_log(request: Request, slug: str) -> StreamingHttpResponse:
    """For admins who have unblinded."""
    chunks = log.log_as_csv(_admin(request, slug), read_query(request, log.LogFilters))
    return StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8")


urlpatterns = [
    route("studies/<slug:slug>/team", "team", get=get_team_progress),
    route("studies/<slug:slug>/team/scores", "team-scores", get=get_team_scores),
    route("studies/<slug:slug>/team/rules", "team-rules", get=get_team_rules, patch=change_team_rules),
    route("studies/<slug:slug>/team/quota", "team-quota", put=set_quota),
    route("studies/<slug:slug>/team/assign", "team-assign", post=assign_cases),
    route("studies/<slug:slug>/team/take-back", "team-take-back", post=take_cases_back),
    route("studies/<slug:slug>/team/practice", "team-practice", post=decide_practice),
    route("studies/<slug:slug>/exercises", "exercises", get=list_exercises),
    route("studies/<slug:slug>/exercises/<uuid:case>", "exercise", delete=unmark_exercise),
    route("cases/<uuid:case>/exercise", "case-exercise", put=mark_exercise),
    route("assignments/<uuid:assignment>/feedback", "feedback", get=get_feedback),
    route("studies/<slug:slug>/log", "log", get=read_log),
    route("studies/<slug:slug>/log.csv", "log-download", get=download_log),
]
