"""The caller's studies."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import ANY_ROLE, membership, memberships
from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_admin, caller, described, read_body, read_query, route
from evaluations.blinding.layout import progress
from evaluations.blinding.values import Progress
from evaluations.editing import new_studies, states
from evaluations.editing.new_studies import require_may_create
from evaluations.editing.templates import TEMPLATES
from evaluations.importers.examples import examples, start_example
from evaluations.inputs.bodies import Deletion
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Example
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.stopping import is_decided


class StudySummary(BaseModel):
    slug: str
    title: str
    state: str
    guidance: str
    examples: tuple[Example, ...]
    role: Role
    progress: Progress
    decided: bool = Field(False, description="The review has ended because its result is decided.")
    catching_up: bool = Field(description="A change is still being applied, so counts and lists may be behind.")

    @classmethod
    def of(cls, member: Reviewer) -> Self:
        study = member.study
        return cls(
            slug=study.slug,
            title=study.title,
            state=study.state,
            guidance=study.protocol.guidance,
            examples=study.protocol.examples,
            role=Role(member.role),
            progress=progress(member),
            decided=is_decided(study),
            catching_up=is_half_applied(study),
        )


@dataclass(frozen=True)
class StudyTemplate:
    """`name` is what a new study gives as its `template`. `questions` are entries of study.toml's `[[questions]]`."""

    name: str
    title: str
    purpose: str
    guidance: str
    questions: tuple[dict[str, Any], ...]


@dataclass(frozen=True)
class ExampleStudy:
    name: str
    title: str


@described({200: Page[StudySummary]})
def list_studies(request: Request) -> Response:
    """The studies that you are a member of."""
    members = memberships(caller(request)).order_by("study__slug")
    return Response(single_page(map(StudySummary.of, members)))


@described({200: StudySummary})
def get_study(request: Request, slug: str) -> Response:
    """A study's guidance, with your role and progress."""
    return Response(StudySummary.of(membership(caller(request), slug, *ANY_ROLE)))


@described({201: StudySummary}, new_studies.NewStudy)
def create_study(request: Request) -> Response:
    """For those who may create studies: a draft with a template's questions, and you as its admin."""
    admin = new_studies.start_study(caller(request), read_body(request, new_studies.NewStudy))
    return Response(StudySummary.of(admin), status=201)


@described({204: None}, query=[Deletion])
def delete_study(request: Request, slug: str) -> Response:
    """For admins: delete the study with all its answers and files, for good."""
    admin = as_admin(request, slug)
    states.confirm_deletion(admin, read_query(request, Deletion).confirm)
    return Response(status=204)


@described({200: Page[StudyTemplate]})
def list_templates(request: Request) -> Response:
    """What a new study can start from."""
    return Response(
        single_page(
            StudyTemplate(name, each.title, each.purpose, each.guidance, each.definitions)
            for name, each in TEMPLATES.items()
        )
    )


@described({200: Page[ExampleStudy]})
def list_examples(request: Request) -> Response:
    """The example studies that come with Blindreview."""
    return Response(single_page(ExampleStudy(each.name, each.title) for each in examples()))


@described({201: StudySummary})
def copy_example(request: Request, name: str) -> Response:
    """For those who may create studies: a fresh copy of an example."""
    require_may_create(caller(request))
    study = start_example(caller(request), name)
    return Response(StudySummary.of(membership(caller(request), study.slug)), status=201)


urlpatterns = [
    route("templates", "templates", get=list_templates),
    route("examples", "examples", get=list_examples),
    route("examples/<slug:name>/start", "example-start", post=copy_example),
    route("studies", "studies", get=list_studies, post=create_study),
    route("studies/<slug:slug>", "study", get=get_study, delete=delete_study),
]
