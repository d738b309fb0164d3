"""The Disagreements tab: the list of items that need a lead."""

from typing import Literal, NamedTuple
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe
from pydantic import BaseModel

from evaluations.access.scope import find_item_as_lead
from evaluations.adjudication.queue import TO_DO, first_items, items_after, queue_counts, queued_items
from evaluations.assignment.work_left import count_reviews_left
from evaluations.blinding import exposures
from evaluations.blinding.disputes import queue_lines
from evaluations.blinding.shown_values import show_question
from evaluations.models import Item, Reviewer, Role
from evaluations.schemes.status import Queue
from evaluations.schemes.validation import Text
from evaluations.studies.questions import current_questions
from evaluations.web.forms import read_query
from evaluations.web.guards import study_page, visitor
from evaluations.web.unblinding import ask_before_results

PAGE = 50


class View(NamedTuple):
    words: str
    queues: tuple[Queue, ...]
    meaning: str


VIEWS = {
    "todo": View("To do", TO_DO, "Where reviewers differ, a lead rules. A majority settles nothing."),
    "dispute": View("Disputes", (Queue.DISPUTE,), "Blind answers conflict, or a reviewer could not judge."),
    "challenge": View("Challenged", (Queue.CHALLENGE,), "A revision or a late answer contradicts a settled label."),
    "objection": View("Objections", (Queue.OBJECTION,), "A reviewer objects to a ruling. Rule again, or uphold it."),
    "asked": View("Waiting for a reviewer", (Queue.ASKED,), "A lead asked for one more blind answer."),
    "kept": View("Kept pending", (Queue.KEPT,), "A lead left these without a label, and said why."),
}


class Filters(BaseModel):
    """The list's filters.

    They travel from the list to each item, so that "next" stays within them. "case" means from a case's page.
    """

    show: Literal["todo", "dispute", "challenge", "objection", "asked", "kept", "case"] = "todo"
    question: Text = ""
    after: UUID | None = None

    @property
    def query(self) -> str:
        chosen = urlencode(self.model_dump(exclude={"after"}, exclude_defaults=True))
        return chosen and f"?{chosen}"

    def select(self, lead: Reviewer) -> QuerySet[Item]:
        return queued_items(lead, () if self.show == "case" else VIEWS[self.show].queues, self.question)


@require_safe
@study_page(Role.LEAD)
def queue(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    filters = read_query(request, Filters)
    items = filters.select(lead)
    rest = items_after(items, find_item_as_lead(visitor(request), filters.after)[1]) if filters.after else items
    lines = queue_lines(lead, first_items(rest, PAGE + 1))
    context = {
        "filters": filters,
        "views": _worth_offering(queue_counts(lead, filters.question), filters.show),
        "decided": request.session.get(last_decided(lead)),
        "view": VIEWS.get(filters.show),
        "reviews_left": count_reviews_left(lead.study),
        "questions": [show_question(each.scheme) for each in current_questions(lead.study) if each.scheme.adjudicated],
        "lines": lines[:PAGE],
        "more": len(lines) > PAGE,
    }
    return render(request, "queue/list.html", context)


def last_decided(lead: Reviewer) -> str:
    """The session's key for the item that this lead decided last, which has usually left the queue."""
    return f"decided-{lead.study.slug}"


def _worth_offering(counts: dict[str, int], shown: str) -> list[tuple[str, View, int]]:
    """Filters with their counts, less the empty ones, and less Disputes while it is all of To do."""
    sizes = {name: sum(counts[each] for each in view.queues) for name, view in VIEWS.items()}
    idle = {name for name, size in sizes.items() if not size} | (
        {"dispute"} if sizes["dispute"] == sizes["todo"] else set()
    )
    return [(name, view, sizes[name]) for name, view in VIEWS.items() if name in ("todo", shown) or name not in idle]


urlpatterns = [path("s/<slug:slug>/disagreements/", queue, name="queue")]
