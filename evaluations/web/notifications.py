"""The page on which a lead chooses their mail, and an admin keeps the webhooks."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_GET, require_POST

from evaluations.inputs.forms import read_form
from evaluations.models import Delivery, Reviewer, Role, Webhook
from evaluations.notifying import subscriptions
from evaluations.notifying.subscriptions import MailChoice, NewWebhook
from evaluations.notifying.topics import SUBSCRIBABLE, Topic
from evaluations.notifying.watch import offered_topics
from evaluations.web.guards import study_page
from evaluations.web.refusals import flash_refusal

SHOWN_DELIVERIES = 10


class TickedWebhook(NewWebhook):
    # A form with no box ticked sends none, which is not a wish for all.
    events: tuple[Topic, ...] = ()


@study_page(Role.LEAD)
@require_GET
def notifications(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    mails = Delivery.objects.filter(reviewer=lead).exclude(tried_at=None)
    context = {
        "offered": offered_topics(lead),
        "mailed": subscriptions.mailed_topics(lead),
        "last_mail": mails.order_by("tried_at").last(),
        "hosts": settings.WEBHOOK_HOSTS,
        "topics": SUBSCRIBABLE,
        "webhooks": list(map(_with_deliveries, subscriptions.list_webhooks(lead))) if lead.is_admin else [],
    }
    return render(request, "notifications/page.html", context)


def _with_deliveries(webhook: Webhook) -> tuple[Webhook, list[tuple[Delivery, Topic]], bool]:
    """A webhook, its latest deliveries, and whether any of those still waits."""
    latest = subscriptions.list_deliveries(webhook)[:SHOWN_DELIVERIES]
    waits = any(each.state == Delivery.State.WAITING for each in latest)
    return webhook, [(each, Topic(each.notification.event)) for each in latest], waits


@study_page(Role.LEAD)
@require_POST
def choose_mail(request: HttpRequest, lead: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        subscriptions.choose_mail(lead, read_form(request, MailChoice))
        messages.success(request, "Your choice of mail is saved.")
    return redirect("notifications", lead.study.slug)


@study_page(Role.ADMIN)
@require_POST
def add(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        subscriptions.add_webhook(admin, read_form(request, TickedWebhook))
        messages.success(request, "The webhook is added. Give its secret to the program that receives it.")
    return redirect("notifications", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def remove(request: HttpRequest, admin: Reviewer, webhook: UUID) -> HttpResponse:
    subscriptions.remove_webhook(admin, webhook)
    messages.success(request, "The webhook is removed.")
    return redirect("notifications", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def send_test(request: HttpRequest, admin: Reviewer, webhook: UUID) -> HttpResponse:
    subscriptions.send_test(admin, webhook)
    return redirect("notifications", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def send_again(request: HttpRequest, admin: Reviewer, webhook: UUID, delivery: UUID) -> HttpResponse:
    subscriptions.send_again(admin, webhook, delivery)
    return redirect("notifications", admin.study.slug)


_WEBHOOK = "s/<slug:slug>/notifications/webhooks/<uuid:webhook>"
urlpatterns = [
    path("s/<slug:slug>/notifications/", notifications, name="notifications"),
    path("s/<slug:slug>/notifications/mail", choose_mail, name="notifications-mail"),
    path("s/<slug:slug>/notifications/webhooks", add, name="notifications-add"),
    path(f"{_WEBHOOK}/remove", remove, name="notifications-remove"),
    path(f"{_WEBHOOK}/test", send_test, name="notifications-test"),
    path(f"{_WEBHOOK}/<uuid:delivery>/again", send_again, name="notifications-again"),
]
