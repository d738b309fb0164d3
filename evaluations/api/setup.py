"""Setting a study up: its protocol, questions, preview and state. All of it is for admins."""

from dataclasses import dataclass
from typing import Any, Literal

from django.urls import include, path
from pydantic import BaseModel, Field, RootModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership
from evaluations.api.routing import caller, described, read_body, route
from evaluations.api.studies import StudySummary
from evaluations.blinding.values import Sheet
from evaluations.editing import questions, starting, states
from evaluations.editing.preview import preview
from evaluations.editing.protocol import change_protocol, editable
from evaluations.editing.readiness import Readiness, readiness
from evaluations.editing.templates import TEMPLATES, Template
from evaluations.models import Reviewer, Role
from evaluations.schemes.questions import read_scheme
from evaluations.schemes.validation import Strict
from evaluations.studies.questions import current_questions


class Settings(RootModel[dict[str, Any]]):
    """The title and the keys of study.toml. `suggest_from` takes unblinding."""


class QuestionBody(Strict):
    # An entry of study.toml's `[[questions]]`.
    question: dict[str, Any]
    # Needed to change a question that has answers.
    change: Literal["wording", "meaning"] | None = None


class NewState(BaseModel):
    state: str = Field(description="open, paused or closed")


@dataclass(frozen=True)
class QuestionLine:
    question: dict[str, Any]
    version: int
    has_answers: bool


@dataclass(frozen=True)
class QuestionList:
    results: list[QuestionLine]


@dataclass(frozen=True)
class TemplateList:
    templates: dict[str, Template]


def _admin(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.ADMIN)


def _listed(admin: Reviewer, status: int = 200) -> Response:
    study = admin.study
    lines = [
        QuestionLine(each.definition, each.version, questions.has_answers(study, each.key))
        for each in current_questions(study)
    ]
    return Response(QuestionList(lines), status=status)


@described({200: TemplateList})
def list_templates(request: Request) -> Response:
    """What a new study can start from."""
    return Response(TemplateList(TEMPLATES))


@described({200: Settings})
def get_protocol(request: Request, slug: str) -> Response:
    """The title, guidance, examples and rules."""
    return Response(editable(_admin(request, slug)))


@described({200: Settings}, Settings)
def update_protocol(request: Request, slug: str) -> Response:
    """What is left out stays as it is. Statuses and seats follow `reviewers` and `model_reviewers`."""
    admin = _admin(request, slug)
    change_protocol(admin, read_body(request, Settings).root)
    return Response(editable(admin))


@described({200: QuestionList})
def list_questions(request: Request, slug: str) -> Response:
    """The current questions, in order."""
    return _listed(_admin(request, slug))


@described({201: QuestionList}, QuestionBody)
def add_question(request: Request, slug: str) -> Response:
    """It is asked of every case, those already reviewed included."""
    admin = _admin(request, slug)
    questions.add_question(admin, read_scheme(read_body(request, QuestionBody).question))
    return _listed(admin, 201)


@described({200: QuestionList}, QuestionBody)
def change_question(request: Request, slug: str, name: str) -> Response:
    """A change of wording keeps the answers. A change of meaning makes a new version, which is asked again."""
    admin, body = _admin(request, slug), read_body(request, QuestionBody)
    questions.revise_question(admin, read_scheme(body.question | {"key": name}), body.change)
    return _listed(admin)


@described({200: QuestionList})
def remove_question(request: Request, slug: str, name: str) -> Response:
    """Its answers are kept in the history, and count for nothing."""
    admin = _admin(request, slug)
    questions.remove_question(admin, name)
    return _listed(admin)


@described({200: Readiness})
def check_study(request: Request, slug: str) -> Response:
    """What is missing before a launch, and how much work is left."""
    return Response(readiness(_admin(request, slug).study))


@described({200: Sheet})
def preview_assignment(request: Request, slug: str, number: int) -> Response:
    """A task as a reviewer would get it, counted from 1. It stores nothing, and you stay blind."""
    return Response(preview(_admin(request, slug), number))


@described({200: StudySummary}, NewState)
def set_state(request: Request, slug: str) -> Response:
    """Launch, pause, resume, close or reopen the study."""
    admin = _admin(request, slug)
    states.change_state(admin, read_body(request, NewState).state)
    return Response(StudySummary.of(admin))


@described({201: StudySummary}, starting.NewCopy)
def copy_study(request: Request, slug: str) -> Response:
    """A draft with the same protocol and questions. Copying the cases takes unblinding, and a job."""
    owner = starting.copy_study(_admin(request, slug), read_body(request, starting.NewCopy))
    return Response(StudySummary.of(owner), status=201)


urlpatterns = [
    path("", include("evaluations.api.uploads")),
    path("", include("evaluations.api.documents")),
    route("templates", "templates", get=list_templates),
    route("studies/<slug:slug>/protocol", "protocol", get=get_protocol, patch=update_protocol),
    route("studies/<slug:slug>/questions", "questions", get=list_questions, post=add_question),
    route("studies/<slug:slug>/questions/<path:name>", "question", put=change_question, delete=remove_question),
    route("studies/<slug:slug>/check", "check", get=check_study),
    route("studies/<slug:slug>/preview/<int:number>", "preview", get=preview_assignment),
    route("studies/<slug:slug>/state", "state", post=set_state),
    route("studies/<slug:slug>/copies", "copies", post=copy_study),
]
