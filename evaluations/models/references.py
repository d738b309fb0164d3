"""Reference sets: frozen, numbered, hashed copies of every item's status and label."""

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Link, StudyRow


class Copy(StudyRow):
    """What a freeze or an export writes to, in many short transactions. A `ReferenceSet` or `Export` publishes it."""

    # The number that it will have, unless another freeze finishes first. Null for an export of the whole study.
    number = models.IntegerField(null=True)


class ReferenceSet(AppendOnly):
    copy = Link(Copy)
    number = models.IntegerField()
    # "review" or "imported".
    source = models.CharField(max_length=16)
    # Null for the operator at the command line.
    frozen_by = Link("Reviewer", null=True)
    frozen_at = models.DateTimeField(default=timezone.now)
    # Of manifest.json, which holds the hash of every other file.
    sha256 = models.CharField(max_length=64)
    # Of the zip, in bytes.
    size = models.BigIntegerField()
    # The manifest's counts: cases, families, items, excluded_cases, answers, status and origin.
    counts = models.JSONField()
    # The uid of the job that froze it, by which that job knows its work if it is run again.
    job = models.UUIDField(null=True, unique=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="reference_number")]

    @property
    def name(self) -> str:
        return f"v{self.number}"


class Copied(AppendOnly):
    copy = Link(Copy)

    # The triggers let the rows of a freeze that never finished be deleted.
    removable_if = "NOT EXISTS (SELECT 1 FROM evaluations_referenceset WHERE copy_id = OLD.copy_id)"

    class Meta:
        abstract = True


class FrozenItem(Copied):
    """An item as it stood. Its family and split are copied, since they can change later."""

    item = Link("Item")
    status = models.CharField(max_length=16, blank=True)
    label = models.TextField(blank=True)
    origin = models.CharField(max_length=8, blank=True)
    family = models.TextField()
    split = models.TextField(blank=True)
    spans = models.JSONField(default=list)
    reason = models.TextField(blank=True)
    after_suggestions = models.BooleanField(default=False)
    after_unblinding = models.BooleanField(default=False)
    by_own_reviewer = models.BooleanField(default=False)


class ArchivePart(Copied):
    """A piece of a copy's zip, in order of id. Kept here, it is backed up, shared and guarded with the answers."""

    content = models.BinaryField()


class Export(StudyRow):
    """The whole study as a zip, waiting to be downloaded. A newer one replaces it."""

    copy = Link(Copy)
    # Of its tables: a `formats.writers.Format`.
    format = models.CharField(max_length=8, default="jsonl")
    made_at = models.DateTimeField(default=timezone.now)
    revision = models.BigIntegerField()
    size = models.BigIntegerField()
