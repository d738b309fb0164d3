"""Questions to the leads, their inbox, and the guidance that comes of both."""

from math import ceil
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.scope import find_item_as_lead, find_message_as_lead, membership, own_assignment
from evaluations.adjudication import examples, inbox
from evaluations.api.pagination import Numbered, Page, numbered_page, page_number
from evaluations.api.routing import as_lead, caller, described, read_body, read_query, route
from evaluations.blinding.guidance_history import ShownVersion, list_versions
from evaluations.blinding.inbox import InboxLine, OpenedMessage
from evaluations.blinding.values import OwnMessage, Sheet
from evaluations.review import history, messages
from evaluations.schemes.messages import NewQuestion, NewReply


@described({201: OwnMessage}, NewQuestion)
def ask_lead(request: Request, assignment: UUID) -> Response:
    """Ask the leads about this case. What you answer on it after their reply is marked as advised."""
    own = own_assignment(caller(request), assignment)
    return Response(messages.ask_lead(own, read_body(request, NewQuestion)), status=201)


@described({200: Page[OwnMessage]}, query=[Numbered])
def list_own_messages(request: Request, slug: str) -> Response:
    """Your questions and the replies to you, newest first."""
    page = page_number(request)
    lines, more = messages.list_own_messages(membership(caller(request), slug), page)
    return Response(numbered_page(request, lines, count=None, pages=page + more))


@described({200: Page[InboxLine]}, query=[inbox.InboxFilters])
def list_inbox(request: Request, slug: str) -> Response:
    """Reviewers' questions, notes and skip reasons. It opens the results, and takes no blind work from you."""
    lead, filters = as_lead(request, slug), read_query(request, inbox.InboxFilters)
    page = inbox.list_inbox(lead, filters)
    count = page.counts[filters.show]
    return Response(numbered_page(request, page.lines, count, ceil(count / inbox.PAGE)))


@described({200: OpenedMessage})
def get_message(request: Request, message: UUID) -> Response:
    """A message with its case. It ends your blind work in its family."""
    return Response(inbox.open_message(*find_message_as_lead(caller(request), message)))


@described({200: Sheet})
def answer_before_reading(request: Request, message: UUID) -> Response:
    """Answer a message's case blind before you read it."""
    assignment = inbox.answer_first(*find_message_as_lead(caller(request), message))
    return Response(history.open_work(own_assignment(caller(request), assignment)).sheet)


@described({201: OpenedMessage}, NewReply)
def reply_to_message(request: Request, message: UUID) -> Response:
    """Reply to its writer, or make the reply guidance for everyone. 409 if it has a reply."""
    lead, found = find_message_as_lead(caller(request), message)
    inbox.reply_to(lead, found, read_body(request, NewReply))
    return Response(inbox.open_message(lead, found), status=201)


@described({204: None})
def mark_message_done(request: Request, message: UUID) -> Response:
    """Take it off the waiting list without a reply."""
    lead, found = find_message_as_lead(caller(request), message)
    inbox.mark_done(lead, [found.uid])
    return Response(status=204)


@described({200: Page[ShownVersion]}, query=[Numbered])
def list_guidance(request: Request, slug: str) -> Response:
    """Every version of the guidance, the examples and the questions' wording, newest first."""
    page, study = page_number(request), membership(caller(request), slug).study
    versions, more = list_versions(study, page)
    return Response(numbered_page(request, versions, study.guidance_version, page + more))


@described({201: examples.MadeExample})
def make_example(request: Request, item: UUID) -> Response:
    """Add this item's ruling to the guidance, which takes its family out of blind work. 409 if it is sealed."""
    return Response(examples.make_example(*find_item_as_lead(caller(request), item)), status=201)


urlpatterns = [
    route("assignments/<uuid:assignment>/ask", "ask", post=ask_lead),
    route("studies/<slug:slug>/messages", "messages", get=list_own_messages),
    route("studies/<slug:slug>/inbox", "inbox", get=list_inbox),
    route("messages/<uuid:message>", "message", get=get_message),
    route("messages/<uuid:message>/answer-first", "message-answer-first", post=answer_before_reading),
    route("messages/<uuid:message>/reply", "message-reply", post=reply_to_message),
    route("messages/<uuid:message>/done", "message-done", post=mark_message_done),
    route("studies/<slug:slug>/guidance", "guidance", get=list_guidance),
    route("items/<uuid:item>/example", "item-example", post=make_example),
]
