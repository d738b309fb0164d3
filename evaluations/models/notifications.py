"""What people and programs are told of a study; see `evaluations.notifying`."""

from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from evaluations.models.base import Link, StudyRow


class Webhook(StudyRow):
    """An address that is told of a study's events."""

    uid = models.UUIDField(default=uuid4, unique=True)
    url = models.TextField()
    # It signs each delivery, so it cannot be kept as a digest.
    secret = models.CharField(max_length=100)
    events = models.JSONField()
    # False once its receiver has replied that it is gone.
    active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)


class Muted(StudyRow):
    """An event about which a member wants no mail."""

    reviewer = Link("Reviewer")
    event = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "event"], name="one_muting")]


class Notification(StudyRow):
    """One occurrence of an event. `key` tells it from the event's other occurrences, so none is told twice."""

    event = models.CharField(max_length=32)
    key = models.CharField(max_length=100)
    at = models.DateTimeField()
    data = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "event", "key"], name="one_notification")]


class Delivery(StudyRow):
    """A notification on its way to a webhook, or else by mail to a member."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    uid = models.UUIDField(default=uuid4, unique=True)
    notification = Link(Notification)
    webhook = Link(Webhook, null=True)
    reviewer = Link("Reviewer", null=True)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    tried_at = models.DateTimeField(null=True)
    # How the last attempt ended, in our words. Nothing of a receiver's reply is kept but its status.
    outcome = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=Q(state="waiting"), name="delivery_due")]
