"""The Inbox tab: reviewers' questions, notes and skip reasons, and a lead's replies."""

from typing import Annotated
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel, Field

from evaluations.adjudication import inbox
from evaluations.blinding import exposures
from evaluations.blinding.inbox import OpenedMessage
from evaluations.inputs.forms import read_form
from evaluations.models import Message, Reviewer, Role
from evaluations.schemes.messages import NewReply
from evaluations.web.forms import read_query, return_address
from evaluations.web.guards import message_page, study_page
from evaluations.web.refusals import Attempt
from evaluations.web.review import come_back_after
from evaluations.web.ruling import NO_OFFERS
from evaluations.web.unblinding import ask_before_results

VIEWS = {"waiting": "Waiting", "question": "Questions", "note": "Notes", "skip": "Skips", "done": "Done"}
SENT = {"asker": "Your reply is sent.", "everyone": "Your reply is sent, and is now part of the guidance."}


class Chosen(BaseModel):
    message: Annotated[list[UUID], Field(max_length=inbox.PAGE)]


@require_safe
@study_page(Role.LEAD)
def list_messages(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    if not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    filters = read_query(request, inbox.InboxFilters)
    page = inbox.list_inbox(lead, filters)
    context = {
        "filters": filters,
        "page": page,
        "views": [(name, words, page.counts[name]) for name, words in VIEWS.items()],
        "unread": [line for line in page.lines if line.body is None],
        "read_notes": [line for line in page.lines if line.body and line.waiting and line.kind != "question"],
    }
    return render(request, "inbox/list.html", context)


@require_POST
@study_page(Role.LEAD)
def read(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    inbox.read_messages(lead, read_form(request, Chosen).message)
    return redirect(return_address(request, reverse("inbox", args=[lead.study.slug])))


@require_POST
@study_page(Role.LEAD)
def done(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    inbox.mark_done(lead, read_form(request, Chosen).message)
    return redirect(return_address(request, reverse("inbox", args=[lead.study.slug])))


@message_page
def message_screen(request: HttpRequest, lead: Reviewer, message: Message) -> HttpResponse:
    attempt = Attempt(request)
    if request.method == "POST":
        with attempt:
            inbox.reply_to(lead, message, reply := read_form(request, NewReply))
            messages.success(request, SENT[reply.to])
            return redirect("inbox", lead.study.slug)
    elif lead.study.slug not in request.session.get(NO_OFFERS, ()) and inbox.costs_blind_work(lead, message):
        context = {"id": message.uid, "can_answer": inbox.can_answer_first(lead, message)}
        ends_amending = lead.last_locked_at is not None and not exposures.results_are_open(lead)
        return render(request, "inbox/offer.html", context | {"ends_amending": ends_amending})
    elif not exposures.results_are_open(lead):
        return ask_before_results(request, lead)
    opened = inbox.open_message(lead, message)
    return attempt.render(
        "inbox/message.html", {"opened": opened, "line": opened.message, "passage_in": _text_name(opened, message)}
    )


@require_POST
@message_page
def answer_first(request: HttpRequest, lead: Reviewer, message: Message) -> HttpResponse:
    assignment = inbox.answer_first(lead, message)
    come_back_after(request, assignment, reverse("inbox-message", args=[message.uid]))
    return redirect("work-item", assignment)


def _text_name(opened: OpenedMessage, message: Message) -> str | None:
    """The name that the page gives the text in which a message's passage lies. None if that text is not at hand."""
    assert opened.message.body
    about = opened.message.body.about
    if message.assignment_id is None:
        return None
    if about.slot:
        return f"{'context' if about.within == 'context' else 'output'}-{about.slot}"
    return "" if about.within == "text" or (about.within == "prompt" and not opened.case.text) else about.within


urlpatterns = [
    path("s/<slug:slug>/inbox/", list_messages, name="inbox"),
    path("s/<slug:slug>/inbox/read", read, name="inbox-read"),
    path("s/<slug:slug>/inbox/done", done, name="inbox-done"),
    path("messages/<uuid:message>/", message_screen, name="inbox-message"),
    path("messages/<uuid:message>/answer-first", answer_first, name="inbox-answer-first"),
]
