"""Setting a study up: its protocol, questions, preview and state. All of it is for admins."""

from dataclasses import dataclass
from typing import Any, Literal, Union

from django.urls import include, path
from pydantic import BaseModel, Field, create_model
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.pagination import Page, single_page
from evaluations.api.routing import as_admin, described, read_body, read_object, read_query, route
from evaluations.api.studies import StudySummary
from evaluations.blinding.values import Sheet
from evaluations.editing import new_studies, questions, states
from evaluations.editing.preview import preview
from evaluations.editing.protocol import NAMELESS, NAMING, change_protocol, editable_protocol
from evaluations.editing.readiness import Readiness, readiness
from evaluations.inputs.bodies import NewState
from evaluations.models import Question, Reviewer
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import TYPES, read_scheme
from evaluations.studies.questions import current_questions

# An entry of study.toml's `[[questions]]`.
AnyQuestion: Any = Union[*TYPES.values()]
Settings = create_model(  # type: ignore[call-overload]
    "Settings",
    __doc__="The title, and keys of study.toml. `suggest_from` takes unblinding.",
    title=(str, ""),
    **{name: (field.annotation, field) for name, field in Protocol.model_fields.items() if name in NAMELESS + NAMING},
)


class KindOfChange(BaseModel):
    change: Literal["wording", "meaning"] | None = Field(None, description="Needed if the question has answers.")


@dataclass(frozen=True)
class QuestionLine:
    question: AnyQuestion
    version: int
    has_answers: bool


def _line(admin: Reviewer, question: Question) -> QuestionLine:
    return QuestionLine(
        question.written.definition(), question.version, questions.has_answers(admin.study, question.key)
    )


def _current(admin: Reviewer, key: str) -> QuestionLine:
    return next(_line(admin, each) for each in current_questions(admin.study) if each.key == key)


@described({200: Settings})
def get_protocol(request: Request, slug: str) -> Response:
    """The title, guidance, examples and rules."""
    return Response(editable_protocol(as_admin(request, slug)))


@described({200: Settings}, Settings)
def update_protocol(request: Request, slug: str) -> Response:
    """What is left out stays as it is. Statuses and seats follow `reviewers` and `model_reviewers`."""
    admin = as_admin(request, slug)
    change_protocol(admin, read_object(request))
    return Response(editable_protocol(admin))


@described({200: Page[QuestionLine]})
def list_questions(request: Request, slug: str) -> Response:
    """The current questions, in order."""
    admin = as_admin(request, slug)
    return Response(single_page(_line(admin, each) for each in current_questions(admin.study)))


@described({201: QuestionLine}, AnyQuestion)
def add_question(request: Request, slug: str) -> Response:
    """The body is an entry of study.toml's `[[questions]]`. It is asked of every case, even those already reviewed."""
    admin = as_admin(request, slug)
    scheme = read_scheme(read_object(request))
    questions.add_question(admin, scheme)
    return Response(_current(admin, scheme.key), status=201)


@described({200: QuestionLine}, AnyQuestion, query=[KindOfChange])
def change_question(request: Request, slug: str, name: str) -> Response:
    """A change of wording keeps the answers. A change of meaning makes a new version, which is asked again."""
    admin = as_admin(request, slug)
    scheme = read_scheme(read_object(request) | {"key": name})
    stored = questions.current_question(admin.study, name).scheme
    questions.revise_question(admin, scheme.with_defaults_from(stored), read_query(request, KindOfChange).change)
    return Response(_current(admin, scheme.key))


@described({204: None})
def remove_question(request: Request, slug: str, name: str) -> Response:
    """Its answers are kept in the history, and count for nothing."""
    questions.remove_question(as_admin(request, slug), name)
    return Response(status=204)


@described({200: Readiness})
def get_readiness(request: Request, slug: str) -> Response:
    """What is missing before a launch, and how much work is left."""
    return Response(readiness(as_admin(request, slug).study))


@described({200: Sheet})
def preview_assignment(request: Request, slug: str, task: int) -> Response:
    """A task as a reviewer would get it, counted from 1. It stores nothing, and you stay blind."""
    return Response(preview(as_admin(request, slug), task))


@described({200: StudySummary}, NewState)
def change_state(request: Request, slug: str) -> Response:
    """Launch, pause, resume, close or reopen the study. "open" also resumes a review that has ended as decided."""
    admin = as_admin(request, slug)
    states.change_state(admin, read_body(request, NewState).state)
    return Response(StudySummary.of(admin))


@described({201: StudySummary}, new_studies.NewCopy)
def copy_study(request: Request, slug: str) -> Response:
    """A draft with the same protocol and questions. Copying the cases takes unblinding, and a job."""
    owner = new_studies.copy_study(as_admin(request, slug), read_body(request, new_studies.NewCopy))
    return Response(StudySummary.of(owner), status=201)


urlpatterns = [
    path("", include("evaluations.api.imports")),
    route("studies/<slug:slug>/protocol", "protocol", get=get_protocol, patch=update_protocol),
    route("studies/<slug:slug>/questions", "questions", get=list_questions, post=add_question),
    route("studies/<slug:slug>/questions/<path:name>", "question", put=change_question, delete=remove_question),
    route("studies/<slug:slug>/readiness", "readiness", get=get_readiness),
    route("studies/<slug:slug>/preview/<int:task>", "preview", get=preview_assignment),
    route("studies/<slug:slug>/state", "state", post=change_state),
    route("studies/<slug:slug>/copies", "copies", post=copy_study),
]
