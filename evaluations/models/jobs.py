"""Work that runs outside a request; see `evaluations.jobs`."""

from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from evaluations.models.base import Link, StudyRow


class Job(StudyRow):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"  # Also between a crash and the next attempt.
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    uid = models.UUIDField(default=uuid4, unique=True)
    # Null for a job that has to outlive its study, or that comes before one.
    study = Link("evaluations.Study", null=True)  # type: ignore[assignment]
    # A key of `jobs.keys.JOBS`.
    function = models.CharField(max_length=200)
    key = models.CharField(max_length=200, blank=True)
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    attempts = models.IntegerField(default=0)
    # Once this has passed, a running job is taken to be lost and anyone may run it again.
    leased_until = models.DateTimeField(null=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    message = models.TextField(blank=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)
    finished_at = models.DateTimeField(null=True)
    # The next job with this function, study and key starts no earlier.
    rest_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "function",
                Coalesce("study", 0, output_field=models.BigIntegerField()),
                "key",
                condition=Q(state="queued"),
                name="one_queued_job",
            )
        ]

    @property
    def finished(self) -> bool:
        return self.finished_at is not None


class PendingChange(StudyRow):
    """Work that follows from an edit and is not done yet; see `studies.backlog`."""

    # A key of `jobs.keys.CHANGES`.
    function = models.CharField(max_length=200)
    # About how many items it reaches.
    items = models.BigIntegerField()
    holds_dealing = models.BooleanField(default=False)
    params = models.JSONField(default=dict)
