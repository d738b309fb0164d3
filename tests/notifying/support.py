from django.utils import timezone

from evaluations.models import Delivery
from evaluations.notifying.watch import watch_studies
from tests.jobs.running import run_due


def tell():
    """What whoever runs jobs does every few seconds."""
    run_due()
    watch_studies()
    run_due()


def retry_now():
    Delivery.objects.update(due_at=timezone.now())
    tell()


def add_webhook(admin, url, **rest):
    reply = admin.api("POST", "{study}/webhooks", {"url": url, **rest})
    assert reply.status_code == 201, reply.content
    return reply.json()


def deliveries(admin, webhook):
    return admin.api("GET", f"{{study}}/webhooks/{webhook['id']}/deliveries").json()["results"]
