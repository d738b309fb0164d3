"""The job that sends mail and webhooks, and tries again after a failure."""

import json
from datetime import timedelta
from typing import Any

import httpx
import standardwebhooks
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from evaluations import __version__
from evaluations.access import mail
from evaluations.access.site_address import site_url
from evaluations.errors import Invalid
from evaluations.jobs.queue import enqueue
from evaluations.models import Delivery, Job, Notification, Reviewer, Study, Webhook
from evaluations.notifying.hosts import check_address
from evaluations.notifying.topics import Topic

# The waits between attempts, in seconds. Together they come to nearly two days.
WAITS = (5, 60, 300, 1_800, 7_200, 18_000, 36_000, 86_400)
TIMEOUT_SECONDS = 15


class NotDelivered(Exception):
    def __init__(self, outcome: str, is_final: bool = False) -> None:
        super().__init__(outcome)
        self.is_final = is_final


def due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=Delivery.State.WAITING, due_at__lte=timezone.now())


def send_soon(study: Study) -> None:
    enqueue(delivery_job, study)


def delivery_job(job: Job) -> None:
    """Try each of a study's due deliveries once. After a crash one may arrive twice, under the same id."""
    for pk in list(due_deliveries().filter(study=job.study).order_by("pk").values_list("pk", flat=True)):
        related = "notification__study", "webhook", "reviewer__user"
        if delivery := due_deliveries().filter(pk=pk).select_related(*related).first():
            _attempt(delivery)


def _attempt(delivery: Delivery) -> None:
    state, due_at = Delivery.State.DELIVERED, delivery.due_at
    try:
        if delivery.webhook:
            outcome = _post(delivery, delivery.webhook)
        else:
            assert delivery.reviewer
            outcome = _mail(delivery.notification, delivery.reviewer)
    except NotDelivered as failure:
        state, outcome = Delivery.State.FAILED, str(failure)
        if not failure.is_final and delivery.attempts < len(WAITS):
            state, due_at = Delivery.State.WAITING, timezone.now() + timedelta(seconds=WAITS[delivery.attempts])
    Delivery.objects.filter(pk=delivery.pk).update(
        state=state, outcome=outcome, attempts=delivery.attempts + 1, tried_at=timezone.now(), due_at=due_at
    )


def build_payload(notification: Notification) -> dict[str, Any]:
    """A webhook's body. Anyone may come to read it, so it says only that something happened, and where to look."""
    study, topic = notification.study, Topic(notification.event)
    data = {"study": study.slug, "title": study.title, "url": _page(study, topic.route), **notification.data}
    return {"type": topic.value, "timestamp": notification.at.isoformat(), "data": data}


def _post(delivery: Delivery, webhook: Webhook) -> str:
    try:
        # The operator may have changed the list since the webhook was added.
        url = check_address(webhook.url)
    except Invalid:
        raise NotDelivered("Not sent: the site no longer allows this host.", is_final=True) from None
    body, name, now = json.dumps(build_payload(delivery.notification)), f"msg_{delivery.uid.hex}", timezone.now()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": f"Blindreview/{__version__}",
        "webhook-id": name,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(name, now, body),
    }
    try:
        # As a stream, so that the reply's body is never read.
        with httpx.stream(
            "POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=False
        ) as reply:
            status = reply.status_code
    except httpx.TimeoutException:
        raise NotDelivered(f"No reply within {TIMEOUT_SECONDS} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL):
        raise NotDelivered("No connection could be made, or it gave no proper reply.") from None
    if status == httpx.codes.GONE:
        Webhook.objects.filter(pk=webhook.pk).update(active=False)
        raise NotDelivered("HTTP 410: the receiver asks for no more.", is_final=True)
    if not httpx.codes.is_success(status):
        raise NotDelivered(f"HTTP {status}{': redirects are not followed' * httpx.codes.is_redirect(status)}.")
    Webhook.objects.filter(pk=webhook.pk, active=False).update(active=True)
    return f"HTTP {status}."


def _mail(notification: Notification, member: Reviewer) -> str:
    if not (member.active and member.is_lead and member.user and member.user.email):
        raise NotDelivered("They are no longer a lead with an address.", is_final=True)
    study, topic = notification.study, Topic(notification.event)
    links = {"link": _page(study, topic.route), "choices": _page(study, "notifications")}
    try:
        mail.send(member.user.email, "notification", title=study.title, topic=topic, **links)
    except mail.Undelivered as failure:
        raise NotDelivered(str(failure)) from None
    return "Sent."


def _page(study: Study, route: str) -> str:
    return site_url() + reverse(route, args=[study.slug])
