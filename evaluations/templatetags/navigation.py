"""Where a member can go in a study: the simple path as tabs, and the rest in a menu until it is in use."""

from dataclasses import dataclass

from django import template
from django.db.models import Exists, Func, OuterRef, Subquery
from django.template import RequestContext
from django.urls import reverse

from evaluations.adjudication.inbox import waiting_questions
from evaluations.decisions.terms import compares_tools
from evaluations.models import Audit, ModelRun, Output, Question, ReferenceSet, Scorer, Study, Terms, Trial
from evaluations.schemes.scorers import is_pass_fail, takes_evidence
from evaluations.web.guards import Place

register = template.Library()

# By route name, in the order of the work.
PAGES = {
    "overview": ("Overview", "Progress, and what to do next"),
    "setup": ("Set-up", "Questions, files and guidance"),
    "people": ("People", "Invite reviewers and follow their progress"),
    "review": ("Review", "Answer the next case, blind"),
    "work": ("My work", "Look back over your answers, or amend a slip"),
    "queue": ("Disagreements", "Rule where reviewers differ"),
    "inbox": ("Inbox", "Reply to reviewers' questions, and read their notes"),
    "cases": ("Results", "Every case with its labels: filter, download, assign or exclude"),
    "report": ("Report", "Agreement and scores, once you unblind"),
    "references": ("Reference sets", "Freeze the settled labels, and export"),
    "masking": ("Masking", "Check that no output gives its tool away"),
    "decision": ("Decision", "Set the bar that a tool must clear, and sign off"),
    "scorers": ("Scorers", "Find out whether an automatic judge can be trusted"),
    "audit": ("Audit", "Look for copies and leaks among the cases"),
    "trial": ("Trial", "Measure whether suggestions help reviewers"),
    "notifications": ("Notifications", "Be told by mail or webhook"),
}


@dataclass(frozen=True)
class Destination:
    route: str
    url: str
    name: str
    purpose: str
    is_current: bool
    is_tab: bool
    # How many things wait there.
    waiting: int = 0


@register.simple_tag(takes_context=True)
def destinations(context: RequestContext) -> list[Destination]:
    """List the tabs and the menu's entries.

    A page belongs to the destination whose route name starts its own: `queue-item` is under `queue`.
    """
    request = context["request"]
    here = (request.resolver_match.url_name or "").split("-")[0]
    has, questions = _read_use(request.place.slug) if request.place.is_lead else (set(), 0)
    offered, waiting = _offered(request.place, has, questions), {"inbox": questions}
    urls = {route: reverse(route, args=[request.place.slug]) for route in PAGES if route in offered}
    return [
        Destination(route, url, *PAGES[route], route == here, offered[route], waiting.get(route, 0))
        for route, url in urls.items()
    ]


def _offered(place: Place, has: set[type], questions: int) -> dict[str, bool]:
    """The routes that apply, each with whether it has a tab. An annotator's depend on nothing in the study."""
    if place.is_viewer:
        return {"cases": True, "report": True}
    offered = {"overview": True, "review": True, "work": not place.is_lead}
    if not place.is_lead:
        return offered
    offered |= {"people": True, "queue": True, "cases": True, "references": ReferenceSet in has, "audit": Audit in has}
    offered["inbox"] = questions > 0
    offered["notifications"] = False
    if Output in has and compares_tools(place.slug):
        offered["decision"] = Terms in has
    if Trial in has or {ReferenceSet, ModelRun} <= has:
        offered["trial"] = Trial in has
    if place.is_admin:
        offered |= {"setup": True, "report": True}
        if Output in has:
            offered["masking"] = False
        if Scorer in has or _can_be_scored(place.slug):
            offered["scorers"] = Scorer in has
    return offered


def _read_use(slug: str) -> tuple[set[type], int]:
    """The tables in which a study has rows, and the number of questions that wait for a reply."""
    tables = (Audit, ModelRun, Output, ReferenceSet, Scorer, Terms, Trial)
    tests = (Exists(table.objects.filter(study=OuterRef("pk"))) for table in tables)
    asked = waiting_questions().filter(study=OuterRef("pk")).values(number=Func("pk", function="COUNT"))
    questions, *found = Study.objects.filter(slug=slug).values_list(Subquery(asked), *tests).first() or (0,)
    return {table for table, has_rows in zip(tables, found, strict=False) if has_rows}, questions


def _can_be_scored(slug: str) -> bool:
    schemes = (question.scheme for question in Question.objects.filter(study__slug=slug, current=True))
    return any(is_pass_fail(scheme) or takes_evidence(scheme) for scheme in schemes)
