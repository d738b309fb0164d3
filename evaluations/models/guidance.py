"""What reviewers are told and what they ask: versions of the guidance, examples, and messages to the leads."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from evaluations.models.base import AppendOnly, Link, StudyRow


class GuidanceVersion(AppendOnly):
    """The guidance, the examples and the questions' wording, as they stood from `at` until the next version."""

    class Cause(models.TextChoices):
        START = "start"
        # The study is older than its versions, so what it said before is not known.
        UPGRADE = "upgrade"
        EDIT = "edit"
        IMPORT = "import"
        REPLY = "reply"
        EXAMPLE = "example"

    number = models.IntegerField()
    # A `schemes.guidance.Guidance`.
    content = models.JSONField()
    cause = models.CharField(max_length=16, choices=Cause)
    reviewer = Link("Reviewer", null=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="guidance_number")]


class ExampleCase(StudyRow):
    """A case whose ruling every reviewer has been shown, so that nobody can review its family blind."""

    case = Link("Case")
    # The id of the study's newest output at the time. Later ones can still be reviewed.
    outputs_through = models.BigIntegerField()
    at = models.DateTimeField(default=timezone.now)


class Message(StudyRow):
    """A line of the leads' inbox: a reviewer's question, a note on an answer, or the reason for a skip."""

    class Kind(models.TextChoices):
        QUESTION = "question"
        NOTE = "note"
        SKIP = "skip"

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    kind = models.CharField(max_length=16, choices=Kind)
    reviewer = Link("Reviewer")
    case = Link("Case")
    # Null if it was imported.
    assignment = Link("Assignment", null=True)
    text = models.TextField()
    # A `schemes.messages.Attachment`: what it is about, on the screen that its writer had.
    about = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    # No lead has replied to it, or marked it as done.
    waiting = models.BooleanField(default=True)
    reply = models.TextField(blank=True)
    replied_by = Link("Reviewer", null=True)
    replied_at = models.DateTimeField(null=True)
    # The version that the reply made, if it became guidance.
    guidance_version = models.IntegerField(null=True)
    # The id of the assignment with which its writer was first shown the reply.
    shown_with = models.BigIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["study", "kind"], condition=Q(waiting=True), name="message_waiting")]


class Advice(StudyRow):
    """A case about which a reviewer was given a lead's reply. What they answer on it from then on is advised."""

    reviewer = Link("Reviewer")
    case = Link("Case")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "case"], name="one_advice")]
