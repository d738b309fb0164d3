"""The caller's studies."""

from typing import Self

from django.urls import include, path
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership, memberships
from evaluations.api.routing import caller, described, read_body, read_query, route
from evaluations.blinding.layout import progress
from evaluations.blinding.values import Progress
from evaluations.editing import starting, states
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Example


class StudySummary(BaseModel):
    slug: str
    title: str
    state: str
    guidance: str
    examples: tuple[Example, ...]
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
            examples=study.protocol.examples,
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


@described({201: StudySummary}, starting.NewStudy)
def create_study(request: Request) -> Response:
    """For those who run the site: a draft with a template's questions, and you as its admin."""
    admin = starting.start_study(caller(request), read_body(request, starting.NewStudy))
    return Response(StudySummary.of(admin), status=201)


class Deletion(BaseModel):
    confirm: str


@described({204: None}, query=[OpenApiParameter("confirm", required=True, description="The study's slug again.")])
def delete_study(request: Request, slug: str) -> Response:
    """For admins: delete the study with all its answers and files, for good."""
    admin = membership(caller(request), slug, Role.ADMIN)
    states.delete(admin, read_query(request, Deletion).confirm)
    return Response(status=204)


urlpatterns = [
    path("", include("evaluations.api.setup")),
    route("studies", "studies", get=list_studies, post=create_study),
    route("studies/<slug:slug>", "study", get=get_study, delete=delete_study),
]
