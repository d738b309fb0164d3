"""A lead's routes: the queue, rulings and exclusions."""

from typing import Any, Self
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from evaluations.access.scope import led_case, led_item, membership, own_assignment
from evaluations.adjudication import exclusions, opening, queue, rulings
from evaluations.api.routing import caller, described, read_body, read_query, route
from evaluations.blinding.disputes import subject
from evaluations.blinding.values import Dispute, PastRuling, Position, Reveal, Sheet, Subject
from evaluations.models import Role
from evaluations.review.history import own_work
from evaluations.schemes.answers import Note
from evaluations.schemes.status import Queue
from evaluations.schemes.validation import Text

PAGE = 100


class QueuedItem(BaseModel):
    id: UUID
    case: UUID
    question: str
    field: str
    status: str
    label: Any
    queue: str
    answers: tuple[Position, ...]
    rulings: tuple[PastRuling, ...]
    version: str = Field(description="Send it with a ruling, which is then refused if the item has changed.")

    @classmethod
    def of(cls, dispute: Dispute, **more: Any) -> Self:
        return cls(**vars(dispute) | {"question": dispute.question.key}, **more)


class OpenedItem(QueuedItem):
    subject: Subject
    can_ask_another: bool


class Pending(BaseModel):
    count: int
    next: str | None
    results: list[QueuedItem]


class Filters(BaseModel):
    queue: Queue | None = None
    question: Text = ""
    after: UUID | None = None


class Exclusion(BaseModel):
    reason: Note


@described(
    {200: Pending},
    query=[OpenApiParameter("queue", enum=list(Queue)), OpenApiParameter("question"), OpenApiParameter("after", UUID)],
)
def list_pending(request: Request, slug: str) -> Response:
    """Pending items, and settled ones that were challenged. Their answers end your blind work in their families."""
    lead, filters = membership(caller(request), slug, Role.LEAD), read_query(request, Filters)
    items = queue.queued_items(lead, [filters.queue] if filters.queue else list(Queue), filters.question)
    rest = queue.following(items, led_item(caller(request), filters.after)[1]) if filters.after else items
    page = list(queue.leading(rest, PAGE + 1))
    more = replace_query_param(request.build_absolute_uri(), "after", page[PAGE - 1].uid) if page[PAGE:] else None
    results = [QueuedItem.of(dispute) for dispute in opening.open_disputes(lead, page[:PAGE])]
    return Response(Pending(count=items.count(), next=more, results=results))


@described({200: OpenedItem})
def get_item(request: Request, item: UUID) -> Response:
    """An item with its text and answers. It ends your blind work in its family."""
    lead, found = led_item(caller(request), item)
    [dispute] = opening.open_disputes(lead, [found])
    return Response(
        OpenedItem.of(dispute, subject=subject(found), can_ask_another=rulings.can_ask_another(lead, found))
    )


@described({201: QueuedItem}, rulings.Verdict)
def decide(request: Request, item: UUID) -> Response:
    """Rule, keep the item pending, or ask one more reviewer. 409 if another lead decided and you have not seen it."""
    lead, found = led_item(caller(request), item)
    return Response(QueuedItem.of(rulings.decide(lead, found, read_body(request, rulings.Verdict))), status=201)


@described({200: Sheet})
def answer_first(request: Request, item: UUID) -> Response:
    """Answer an item's case blind before you see the dispute."""
    assignment = opening.answer_first(*led_item(caller(request), item))
    return Response(own_work(own_assignment(caller(request), assignment)).sheet)


@described({200: Reveal})
def show_item_suggestions(request: Request, item: UUID) -> Response:
    """Your rulings on this case are then marked as made after seeing suggestions."""
    return Response(opening.show_suggestions(*led_item(caller(request), item)))


@described({204: None}, Exclusion)
def exclude_case(request: Request, case: UUID) -> Response:
    """Take a case out of the results. Its answers are kept."""
    exclusions.exclude_case(*led_case(caller(request), case), read_body(request, Exclusion).reason)
    return Response(status=204)


@described({204: None})
def restore_case(request: Request, case: UUID) -> Response:
    """Put an excluded case back."""
    exclusions.restore_case(*led_case(caller(request), case))
    return Response(status=204)


urlpatterns = [
    route("studies/<slug:slug>/pending", "pending", get=list_pending),
    route("items/<uuid:item>", "item", get=get_item),
    route("items/<uuid:item>/rulings", "rulings", post=decide),
    route("items/<uuid:item>/answer-first", "answer-first", post=answer_first),
    route("items/<uuid:item>/suggestions", "item-suggestions", post=show_item_suggestions),
    route("cases/<uuid:case>/exclusion", "exclusion", put=exclude_case, delete=restore_case),
]
