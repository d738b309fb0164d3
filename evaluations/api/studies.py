"""The caller's studies."""

from typing import Self

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership, memberships
from evaluations.api.routing import caller, described, route
from evaluations.blinding.layout import progress
from evaluations.blinding.values import Progress
from evaluations.models import Reviewer


class StudySummary(BaseModel):
    slug: str
    title: str
    state: str
    guidance: str
    role: str
    progress: Progress

    @classmethod
    def of(cls, member: Reviewer) -> Self:
        study = member.study
        return cls(
            slug=study.slug,
            title=study.title,
            state=study.state,
            guidance=study.protocol.guidance,
            role=member.role,
            progress=progress(member),
        )


class StudyList(BaseModel):
    results: list[StudySummary]


@described({200: StudyList})
def list_studies(request: Request) -> Response:
    """The studies that you are a member of."""
    members = memberships(caller(request)).order_by("study__slug")
    return Response(StudyList(results=[StudySummary.of(member) for member in members]))


@described({200: StudySummary})
def get_study(request: Request, slug: str) -> Response:
    """A study's guidance, with your role and progress."""
    return Response(StudySummary.of(membership(caller(request), slug)))


urlpatterns = [
    route("studies", "studies", get=list_studies),
    route("studies/<slug:slug>", "study", get=get_study),
]
