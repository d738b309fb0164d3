"""Following a study from outside: where its review stands, its webhooks, and your mail."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.core.paginator import Paginator
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.pagination import Numbered, Page, numbered_page, page_number, single_page
from evaluations.api.routing import as_admin, as_lead, described, read_body, route
from evaluations.assignment.review_state import ReviewState, read_review_state
from evaluations.assignment.work_left import count_reviews_left
from evaluations.blinding.acceptance import keeps_review_shut
from evaluations.models import Delivery, Webhook
from evaluations.notifying import subscriptions
from evaluations.notifying.deliveries import build_payload
from evaluations.notifying.subscriptions import MailChoice, NewWebhook
from evaluations.notifying.topics import Topic
from evaluations.studies.transactions import consistent_view


@dataclass(frozen=True)
class ReviewStatus:
    review: ReviewState
    reviews_left: int
    masking_waits: bool


@dataclass(frozen=True)
class WebhookLine:
    id: UUID
    url: str
    events: list[Topic]
    secret: str
    active: bool

    @classmethod
    def of(cls, webhook: Webhook) -> Self:
        return cls(webhook.uid, webhook.url, list(map(Topic, webhook.events)), webhook.secret, webhook.active)


@dataclass(frozen=True)
class DeliveryLine:
    """`state` is waiting, delivered or failed. `due_at` is when a waiting one is next tried."""

    id: UUID
    state: str
    attempts: int
    outcome: str
    tried_at: datetime | None
    due_at: datetime | None
    payload: dict[str, Any]

    @classmethod
    def of(cls, sent: Delivery) -> Self:
        due_at = sent.due_at if sent.state == Delivery.State.WAITING else None
        payload = build_payload(sent.notification)
        return cls(sent.uid, sent.state, sent.attempts, sent.outcome, sent.tried_at, due_at, payload)


@described({200: ReviewStatus})
def get_status(request: Request, slug: str) -> Response:
    """For leads: where the review stands. This shows no result, so it is not logged."""
    study = as_lead(request, slug).study
    left = count_reviews_left(study)
    with consistent_view():
        study.refresh_from_db()
        return Response(ReviewStatus(read_review_state(study), left, keeps_review_shut(study)))


@described({200: MailChoice})
def get_mail_choice(request: Request, slug: str) -> Response:
    """For leads: the events about which you get mail, if the site sends any and you have an address."""
    return Response(MailChoice(events=tuple(subscriptions.mailed_topics(as_lead(request, slug)))))


@described({200: MailChoice}, MailChoice)
def replace_mail_choice(request: Request, slug: str) -> Response:
    """For leads. Only admins are told of imports."""
    lead = as_lead(request, slug)
    subscriptions.choose_mail(lead, read_body(request, MailChoice))
    return Response(MailChoice(events=tuple(subscriptions.mailed_topics(lead))))


@described({200: Page[WebhookLine]})
def list_webhooks(request: Request, slug: str) -> Response:
    """For admins: each webhook, with the secret that signs its deliveries."""
    return Response(single_page(map(WebhookLine.of, subscriptions.list_webhooks(as_admin(request, slug)))))


@described({201: WebhookLine}, NewWebhook)
def add_webhook(request: Request, slug: str) -> Response:
    """For admins. Its host must be one that the site's operator has listed."""
    admin = as_admin(request, slug)
    return Response(WebhookLine.of(subscriptions.add_webhook(admin, read_body(request, NewWebhook))), status=201)


@described({204: None})
def remove_webhook(request: Request, slug: str, webhook: UUID) -> Response:
    """For admins: remove it with its deliveries."""
    subscriptions.remove_webhook(as_admin(request, slug), webhook)
    return Response(status=204)


@described({200: Page[DeliveryLine]}, query=[Numbered])
def list_deliveries(request: Request, slug: str, webhook: UUID) -> Response:
    """For admins: what was sent to a webhook, newest first."""
    found = subscriptions.find_webhook(as_admin(request, slug), webhook)
    pages = Paginator(subscriptions.list_deliveries(found), 50)
    lines = map(DeliveryLine.of, pages.get_page(page_number(request)))
    return Response(numbered_page(request, lines, pages.count, pages.num_pages))


@described({202: DeliveryLine})
def send_test(request: Request, slug: str, webhook: UUID) -> Response:
    """For admins: send a `webhook.test`."""
    return Response(DeliveryLine.of(subscriptions.send_test(as_admin(request, slug), webhook)), status=202)


@described({202: DeliveryLine})
def send_again(request: Request, slug: str, webhook: UUID, delivery: UUID) -> Response:
    """For admins: try a delivery now, under the same `webhook-id`."""
    return Response(DeliveryLine.of(subscriptions.send_again(as_admin(request, slug), webhook, delivery)), status=202)


_WEBHOOK = "studies/<slug:slug>/webhooks/<uuid:webhook>"
urlpatterns = [
    route("studies/<slug:slug>/status", "status", get=get_status),
    route("studies/<slug:slug>/mail", "mail", get=get_mail_choice, put=replace_mail_choice),
    route("studies/<slug:slug>/webhooks", "webhooks", get=list_webhooks, post=add_webhook),
    route(_WEBHOOK, "webhook", delete=remove_webhook),
    route(f"{_WEBHOOK}/deliveries", "webhook-deliveries", get=list_deliveries, post=send_test),
    route(f"{_WEBHOOK}/deliveries/<uuid:delivery>/again", "webhook-again", post=send_again),
]
