"""Who is told of what: a study's webhooks, and the mail that each of its leads gets."""

from base64 import b64encode
from secrets import token_bytes
from typing import Annotated
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, StringConstraints

from evaluations.access.scope import require_role
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.models import Delivery, Muted, Notification, Reviewer, Role, Webhook
from evaluations.notifying.deliveries import send_soon
from evaluations.notifying.hosts import check_address
from evaluations.notifying.topics import SUBSCRIBABLE, Topic
from evaluations.notifying.watch import note_happenings, offered_topics
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

MOST_WEBHOOKS = 10


class NewWebhook(Strict):
    url: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=2_000)]
    events: tuple[Topic, ...] = Field(SUBSCRIBABLE, description="By default, all of them.")


class MailChoice(Strict):
    events: tuple[Topic, ...] = Field(description="The events about which you get mail.")


def list_webhooks(admin: Reviewer) -> QuerySet[Webhook]:
    require_role(admin, Role.ADMIN)
    return Webhook.objects.filter(study=admin.study).order_by("pk")


def find_webhook(admin: Reviewer, uid: UUID) -> Webhook:
    if webhook := list_webhooks(admin).filter(uid=uid).first():
        return webhook
    raise NotFound("There is no such webhook.")


def add_webhook(admin: Reviewer, new: NewWebhook) -> Webhook:
    """Store a webhook, which is told only of what happens from now on."""
    study, others, url = admin.study, list_webhooks(admin), check_address(new.url)
    events = [topic.value for topic in SUBSCRIBABLE if topic in new.events]
    if not events:
        raise Invalid(Problem("choose at least one", field="events"))
    note_happenings(study)
    with study_transaction(study):
        if others.filter(url=str(url)).exists():
            raise Conflict("This study already has a webhook to that address.")
        if others.count() >= MOST_WEBHOOKS:
            raise Conflict(f"A study can have at most {MOST_WEBHOOKS} webhooks.")
        # The rest of an address is often its receiver's secret.
        emit(study, admin, EventKey.WEBHOOK_ADDED, host=url.host)
        secret = f"whsec_{b64encode(token_bytes(32)).decode()}"
        return Webhook.objects.create(study=study, url=str(url), secret=secret, events=events)


def remove_webhook(admin: Reviewer, uid: UUID) -> None:
    with study_transaction(admin.study):
        webhook = find_webhook(admin, uid)
        Delivery.objects.filter(webhook=webhook).delete()
        webhook.delete()
        emit(admin.study, admin, EventKey.WEBHOOK_REMOVED)


def list_deliveries(webhook: Webhook) -> QuerySet[Delivery]:
    return Delivery.objects.filter(webhook=webhook).select_related("notification").order_by("-pk")


def send_test(admin: Reviewer, uid: UUID) -> Delivery:
    study = admin.study
    with study_transaction(study):
        webhook = find_webhook(admin, uid)
        test = Notification.objects.create(study=study, event=Topic.TEST, key=str(uuid4()), at=timezone.now())
        send_soon(study)
        return Delivery.objects.create(study=study, notification=test, webhook=webhook)


def send_again(admin: Reviewer, webhook: UUID, uid: UUID) -> Delivery:
    """Try a delivery now, under the same id, by which its receiver can tell a repeat."""
    with study_transaction(admin.study):
        delivery = list_deliveries(find_webhook(admin, webhook)).filter(uid=uid).first()
        if delivery is None:
            raise NotFound("There is no such delivery.")
        delivery.state, delivery.due_at = Delivery.State.WAITING, timezone.now()
        delivery.save(update_fields=["state", "due_at"])
        send_soon(admin.study)
    return delivery


def mailed_topics(lead: Reviewer) -> list[Topic]:
    muted = set(Muted.objects.filter(reviewer=lead).values_list("event", flat=True))
    return [topic for topic in offered_topics(lead) if topic not in muted]


def choose_mail(lead: Reviewer, choice: MailChoice) -> None:
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        Muted.objects.filter(reviewer=lead).delete()
        unwanted = [topic for topic in offered_topics(lead) if topic not in choice.events]
        Muted.objects.bulk_create(Muted(study=lead.study, reviewer=lead, event=topic) for topic in unwanted)
