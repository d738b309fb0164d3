"""Outside workers, and the links by which they join."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from evaluations.models.base import Link, StudyRow


class JoinLink(StudyRow):
    """A link that gives each of many people an annotator's seat. Only its digest is stored."""

    uid = models.UUIDField(default=uuid4, unique=True)
    digest = models.CharField(max_length=64, unique=True)
    by = Link("Reviewer")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    most_people = models.IntegerField()
    # Each worker's own quota. Null leaves them the study's.
    quota = models.IntegerField(null=True)
    # It never changes, so it is the text that each of the link's workers agreed to.
    consent = models.TextField()
    completion_code = models.TextField(blank=True)
    completion_url = models.TextField(blank=True)
    # For someone who fails the practice round.
    screened_out_code = models.TextField(blank=True)
    screened_out_url = models.TextField(blank=True)
    # For someone who does not consent.
    declined_url = models.TextField(blank=True)


class Worker(StudyRow):
    """A reviewer who came by a join link. Their id on the platform is kept here alone, for admins."""

    link = Link(JoinLink, "workers")
    reviewer = models.OneToOneField("Reviewer", models.DO_NOTHING, related_name="+")
    platform_id = models.CharField(max_length=100)
    # Prolific's SESSION_ID, which names their submission.
    submission_id = models.CharField(max_length=100, blank=True)
    consented_at = models.DateTimeField(default=timezone.now)
    # When they were first shown that their work was done.
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "platform_id"], name="one_seat_a_worker")]
