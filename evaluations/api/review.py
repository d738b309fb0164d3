"""A reviewer's routes. They send the frozen values of `blinding.values` and nothing else."""

from uuid import UUID

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import membership, own_assignment
from evaluations.api.pagination import Numbered, Page, numbered_page, page_number
from evaluations.api.routing import caller, described, read_body, route
from evaluations.blinding.values import NoWork, OwnWork, Reveal, Sheet, WorkLine
from evaluations.inputs.bodies import Skip
from evaluations.review import blind_answers, flow, history, reveal, revisions
from evaluations.schemes.answers import Submission


class Locked(BaseModel):
    id: UUID
    locked: bool = True
    next: Sheet | None = Field(None, description="Present if the request asked for it.")


class Changed(BaseModel):
    stage: str = Field(description='"blind" or "revised".')


@described({200: Sheet, 204: None})
def next_assignment(request: Request, slug: str) -> Response:
    """Your open assignment, or a new one. 204 if there is none, with Retry-After if others still hold some."""
    work = flow.next_assignment(membership(caller(request), slug))
    if not isinstance(work, NoWork):
        return Response(work)
    retry = {"Retry-After": str(work.retry_after)} if work.retry_after else {}
    return Response(status=204, headers={"Blindreview-Reason": work.reason, **retry})


@described({200: Page[WorkLine]}, query=[Numbered])
def list_assignments(request: Request, slug: str) -> Response:
    """Your own assignments, newest first."""
    page = page_number(request)
    lines, more = history.work_lines(membership(caller(request), slug), page)
    return Response(numbered_page(request, lines, count=None, pages=page + more))


@described({200: OwnWork})
def get_assignment(request: Request, assignment: UUID) -> Response:
    """An assignment of yours, with your answers."""
    return Response(history.open_work(own_assignment(caller(request), assignment)))


@described({204: None}, Submission)
def save_draft(request: Request, assignment: UUID) -> Response:
    """Keep unfinished answers and renew the lease."""
    blind_answers.save_draft(own_assignment(caller(request), assignment), read_body(request, Submission))
    return Response(status=204)


@described({200: Locked}, Submission)
def lock(request: Request, assignment: UUID) -> Response:
    """Store your blind answers. The same answers again give 200, and others 409."""
    own, submission = own_assignment(caller(request), assignment), read_body(request, Submission)
    if not submission.next:
        blind_answers.lock(own, submission)
        return Response({"id": own.uid, "locked": True})
    work = flow.next_assignment(own.reviewer, flow.Lock(own, submission))
    return Response(Locked(id=own.uid, next=None if isinstance(work, NoWork) else work))


@described({204: None}, Skip)
def skip(request: Request, assignment: UUID) -> Response:
    """Give the seat to someone else."""
    blind_answers.skip(own_assignment(caller(request), assignment), read_body(request, Skip).reason)
    return Response(status=204)


@described({200: Sheet})
def take_back(request: Request, assignment: UUID) -> Response:
    """Return to a skipped assignment, if its seat is still free."""
    own = own_assignment(caller(request), assignment)
    blind_answers.take_back(own)
    return Response(history.open_work(own_assignment(caller(request), assignment)).sheet)


@described({200: Reveal})
def get_suggestions(request: Request, assignment: UUID) -> Response:
    """403 until you have locked this case and the rest of its family. Seeing them ends your blind work there."""
    return Response(reveal.reveal(own_assignment(caller(request), assignment)))


@described({200: Changed}, Submission)
def revise(request: Request, assignment: UUID) -> Response:
    """Keep the answers that change beside your blind ones."""
    revisions.revise(own_assignment(caller(request), assignment), read_body(request, Submission))
    return Response(Changed(stage="revised"))


@described({200: Changed}, Submission)
def amend(request: Request, assignment: UUID) -> Response:
    """Correct a slip: a new blind answer while you have seen nothing hidden, and else a revision."""
    stage = revisions.amend(own_assignment(caller(request), assignment), read_body(request, Submission))
    return Response(Changed(stage=stage))


urlpatterns = [
    route("studies/<slug:slug>/next", "next", post=next_assignment),
    route("studies/<slug:slug>/assignments", "assignments", get=list_assignments),
    route("assignments/<uuid:assignment>", "assignment", get=get_assignment),
    route("assignments/<uuid:assignment>/draft", "draft", put=save_draft),
    route("assignments/<uuid:assignment>/lock", "lock", post=lock),
    route("assignments/<uuid:assignment>/skip", "skip", post=skip),
    route("assignments/<uuid:assignment>/take-back", "take-back", post=take_back),
    route("assignments/<uuid:assignment>/suggestions", "suggestions", get=get_suggestions),
    route("assignments/<uuid:assignment>/revise", "revise", post=revise),
    route("assignments/<uuid:assignment>/amend", "amend", post=amend),
]
