"""A lead's routes: the queue, rulings and exclusions."""

from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_case_as_lead, find_item_as_lead, own_assignment
from evaluations.adjudication import disputes, exclusions, objections, queue, rulings
from evaluations.api.pagination import After, Page, cursor_page
from evaluations.api.routing import as_lead, caller, described, read_body, read_query, route
from evaluations.blinding.disputes import subject
from evaluations.blinding.pointed_steps import PointedSteps, list_pointed_steps
from evaluations.blinding.values import Dispute, Reveal, Sheet, ShownQuestion, Subject
from evaluations.inputs.bodies import Exclusion
from evaluations.review.history import open_work
from evaluations.schemes.status import Queue
from evaluations.schemes.validation import Text

PAGE = 100


@dataclass(frozen=True)
class QueuedItem(Dispute):
    """Send `version` with a ruling, which is then refused if the item has changed."""

    # Its key, where the pages need all of it.
    question: str  # type: ignore[assignment]

    @classmethod
    def of(cls, dispute: Dispute, **more: Any) -> Self:
        fields: dict[str, Any] = vars(dispute) | {"question": dispute.question.key}
        return cls(**fields, **more)


@dataclass(frozen=True)
class OpenedItem(QueuedItem):
    """`asked` is the question in full, with its labels."""

    asked: ShownQuestion
    subject: Subject
    can_ask_another: bool
    # For an output that has steps.
    pointed_at: PointedSteps | None


class Filters(After):
    queue: Queue | None = None
    question: Text = ""


@described({200: Page[QueuedItem]}, query=[Filters])
def list_pending(request: Request, slug: str) -> Response:
    """Pending items, and settled ones that are challenged or objected to. It ends your blind work in their families."""
    lead, filters = as_lead(request, slug), read_query(request, Filters)
    items = queue.queued_items(lead, [filters.queue] if filters.queue else list(Queue), filters.question)
    rest = queue.items_after(items, find_item_as_lead(caller(request), filters.after)[1]) if filters.after else items
    page = list(queue.first_items(rest, PAGE + 1))
    results = [QueuedItem.of(dispute) for dispute in disputes.open_disputes(lead, page[:PAGE])]
    return Response(cursor_page(request, results, results[-1].id if page[PAGE:] else None, items.count()))


@described({200: OpenedItem})
def get_item(request: Request, item: UUID) -> Response:
    """An item with its text and answers. It ends your blind work in its family."""
    lead, found = find_item_as_lead(caller(request), item)
    [dispute] = disputes.open_disputes(lead, [found])
    can_ask = rulings.can_ask_another(lead, found)
    shown = {"subject": subject(found), "pointed_at": list_pointed_steps(lead, found)}
    return Response(OpenedItem.of(dispute, asked=dispute.question, can_ask_another=can_ask, **shown))


@described({201: QueuedItem}, rulings.Verdict)
def rule_on_item(request: Request, item: UUID) -> Response:
    """Rule, keep the item pending, or ask one more reviewer. 409 if another lead decided and you have not seen it."""
    lead, found = find_item_as_lead(caller(request), item)
    return Response(QueuedItem.of(rulings.store_ruling(lead, found, read_body(request, rulings.Verdict))), status=201)


@described({201: QueuedItem}, objections.Reply)
def reply_on_item(request: Request, item: UUID) -> Response:
    """Write in an item's thread, which those who objected read. With `uphold`, it also ends their objections."""
    lead, found = find_item_as_lead(caller(request), item)
    return Response(QueuedItem.of(objections.add_reply(lead, found, read_body(request, objections.Reply))), status=201)


@described({200: Sheet})
def answer_first(request: Request, item: UUID) -> Response:
    """Answer an item's case blind before you see the dispute."""
    assignment = disputes.answer_first(*find_item_as_lead(caller(request), item))
    return Response(open_work(own_assignment(caller(request), assignment)).sheet)


@described({200: Reveal})
def show_item_suggestions(request: Request, item: UUID) -> Response:
    """Your rulings on this case are then marked as made after seeing suggestions."""
    return Response(disputes.show_suggestions(*find_item_as_lead(caller(request), item)))


@described({204: None}, Exclusion)
def exclude_case(request: Request, case: UUID) -> Response:
    """Take a case out of the results. Its answers are kept."""
    exclusions.exclude_case(*find_case_as_lead(caller(request), case), read_body(request, Exclusion).reason)
    return Response(status=204)


@described({204: None})
def restore_case(request: Request, case: UUID) -> Response:
    """Put an excluded case back."""
    exclusions.restore_case(*find_case_as_lead(caller(request), case))
    return Response(status=204)


urlpatterns = [
    route("studies/<slug:slug>/pending", "pending", get=list_pending),
    route("items/<uuid:item>", "item", get=get_item),
    route("items/<uuid:item>/rulings", "rulings", post=rule_on_item),
    route("items/<uuid:item>/replies", "item-replies", post=reply_on_item),
    route("items/<uuid:item>/answer-first", "answer-first", post=answer_first),
    route("items/<uuid:item>/suggestions", "item-suggestions", post=show_item_suggestions),
    route("cases/<uuid:case>/exclusion", "exclusion", put=exclude_case, delete=restore_case),
]
