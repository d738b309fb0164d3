"""One item of the Disagreements tab: the answers side by side, and the lead's decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Json

from evaluations.adjudication import disputes, examples, objections, rulings
from evaluations.adjudication.exclusions import exclude_case
from evaluations.adjudication.queue import items_after, items_before
from evaluations.blinding import exposures
from evaluations.blinding.disputes import subject
from evaluations.blinding.pointed_steps import list_pointed_steps
from evaluations.blinding.shown_values import show_question
from evaluations.blinding.values import ShownQuestion
from evaluations.inputs.bodies import Exclusion
from evaluations.inputs.forms import read_form
from evaluations.models import Item, Reviewer, Study
from evaluations.schemes.questions import EVIDENCE_STATES, TYPES
from evaluations.web.forms import read_query
from evaluations.web.guards import item_page
from evaluations.web.queue import Filters, last_decided
from evaluations.web.refusals import Attempt
from evaluations.web.review import come_back_after
from evaluations.web.review_cards import scale_points
from evaluations.web.unblinding import ask_before_results

# In the session: the studies in which this lead has asked not to be offered "Answer blind first".
NO_OFFERS = "no-blind-offers"
DONE = {
    "rule": "Your ruling is stored.",
    "keep": "It is kept pending.",
    "ask": "One more reviewer will get that case.",
    "reply": "Added to the discussion.",
    "uphold": "The ruling is upheld.",
    "exclude": "The case is excluded. You can restore it under Cases.",
}


class RulingForm(BaseModel):
    """What the page sends in another way than the API takes it."""

    action: str
    version: str
    reason: str
    spans: Json[Any] = ()
    regions: Json[Sequence[Any]] = ()
    page: str
    words: str


class NoMoreOffers(BaseModel):
    always: bool = False


@dataclass(frozen=True)
class QueuePlace:
    """Where an item stands in the filtered queue. `number` is None if it is not in it."""

    number: int | None
    count: int
    previous: UUID | None
    next: UUID | None


@item_page
def item_screen(request: HttpRequest, lead: Reviewer, item: Item) -> HttpResponse:
    disputes.require_viewable(item)
    filters = read_query(request, Filters)
    attempt = Attempt(request)
    if request.method == "POST":
        with attempt:
            messages.success(request, DONE[action := _decide(request, lead, item)])
            if action == "reply":
                return redirect(_address(item.uid, filters))
            request.session[last_decided(lead)] = str(item.uid)
            return redirect(_onward(lead, item, filters))
        item.refresh_from_db()
        return _dispute(attempt, lead, item, filters)
    if lead.study.slug not in request.session.get(NO_OFFERS, ()) and disputes.can_answer_first(lead, item):
        context = {"item": item.uid, "question": show_question(item.question.scheme), "filters": filters}
        ends_amending = lead.last_locked_at is not None and not exposures.results_are_open(lead)
        return render(request, "queue/offer.html", context | {"ends_amending": ends_amending})
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    return _dispute(attempt, lead, item, filters)


@require_POST
@item_page
def open_answers(request: HttpRequest, lead: Reviewer, item: Item) -> HttpResponse:
    disputes.open_disputes(lead, [item])
    if read_form(request, NoMoreOffers).always:
        request.session[NO_OFFERS] = [*request.session.get(NO_OFFERS, ()), lead.study.slug]
    return redirect(_address(item.uid, read_query(request, Filters)))


@require_POST
@item_page
def answer_first(request: HttpRequest, lead: Reviewer, item: Item) -> HttpResponse:
    back = _address(item.uid, read_query(request, Filters))
    assignment = disputes.answer_first(lead, item)
    come_back_after(request, assignment, back)
    return redirect("work-item", assignment)


@require_POST
@item_page
def suggestions(request: HttpRequest, lead: Reviewer, item: Item) -> HttpResponse:
    return render(request, "queue/suggestions.html", {"shown": disputes.show_suggestions(lead, item)})


def _decide(request: HttpRequest, lead: Reviewer, item: Item) -> str:
    form = read_form(request, RulingForm)
    if form.action == "exclude":
        exclude_case(lead, item.case, read_form(request, Exclusion).reason)
        return "exclude"
    if form.action in ("reply", "uphold"):
        said = {"text": form.reason, "uphold": form.action == "uphold", "version": form.version}
        objections.add_reply(lead, item, read_form(request, objections.Reply, said))
        return form.action
    page, words = form.page, form.words.strip()
    typed = [{"page": int(page) if page.isdecimal() and len(page) < 9 else None, "text": words}] if words else []
    quotes = [*form.regions, *typed]
    known = {"action": form.action, "version": form.version, "spans": form.spans, "page_quotes": quotes}
    verdict = read_form(request, rulings.Verdict, known)
    rulings.store_ruling(lead, item, verdict)
    return verdict.action


def _dispute(attempt: Attempt, lead: Reviewer, item: Item, filters: Filters) -> HttpResponse:
    """Draw an item's answers and the ruling form.

    After a refusal the item is shown as it now stands, with what the lead had typed.
    """
    [dispute] = disputes.open_disputes(lead, [item])
    context = {
        "dispute": dispute,
        "subject": subject(item),
        "pointed": list_pointed_steps(lead, item),
        "counted": not item.question.scheme.adjudicated,
        "choices": _choices(dispute.question),
        "place": _place(lead, item, filters),
        "filters": filters,
        "decided": attempt.request.session.get(last_decided(lead)),
        "evidence_states": EVIDENCE_STATES if TYPES[dispute.question.type].cites_evidence else {},
        "closed": _why_closed(lead.study, item),
        "can_ask": rulings.can_ask_another(lead, item),
        "is_example": examples.is_example(lead, item),
        "has_suggestions": lead.study.protocol.suggestions != "never",
        "unblinded": exposures.is_unblinded(lead),
    }
    return attempt.render("queue/item.html", context)


def _why_closed(study: Study, item: Item) -> str:
    if not item.question.scheme.adjudicated:
        return "Tags are counted, not ruled on."
    if item.case.exclusion:
        return "This case is excluded. Restore it on its page to decide on it."
    if item.retired:
        return "This no longer counts, because its question or document has a newer version."
    return "This study is closed, so it takes no more decisions." if study.state == Study.State.CLOSED else ""


def _choices(question: ShownQuestion) -> list[tuple[str, str]]:
    """Each label with its key, if it has one. Empty for a scale whose value is typed."""
    if points := scale_points(question):
        return [(str(point), str(point) if 0 <= point <= 9 else "") for point in points]
    return [(label, "1234567890"[index : index + 1]) for index, label in enumerate(question.labels)]


def _place(lead: Reviewer, item: Item, filters: Filters) -> QueuePlace:
    items = filters.select(lead)
    before, after = (part(items, item).values_list("uid", flat=True) for part in (items_before, items_after))
    number = before.count() + 1 if items.filter(pk=item.pk).exists() else None
    return QueuePlace(number, items.count(), before.last(), after.first())


def _onward(lead: Reviewer, item: Item, filters: Filters) -> str:
    """The next item, then any that were passed over, then the list."""
    if filters.show == "case":
        return reverse("cases-case", args=[item.case.uid])
    others = filters.select(lead).exclude(pk=item.pk)
    if found := items_after(others, item).first() or others.first():
        return _address(found.uid, filters)
    return reverse("queue", args=[lead.study.slug]) + filters.query


def _address(item: UUID, filters: Filters) -> str:
    return reverse("queue-item", args=[item]) + filters.query


urlpatterns = [
    path("items/<uuid:item>/", item_screen, name="queue-item"),
    path("items/<uuid:item>/open", open_answers, name="queue-open"),
    path("items/<uuid:item>/answer-first", answer_first, name="queue-answer-first"),
    path("items/<uuid:item>/suggestions", suggestions, name="queue-suggestions"),
]
