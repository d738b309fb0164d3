"""What an audit found, what was decided about it, and how often documents were examined."""

import uuid

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Link, StudyRow


class Audit(StudyRow):
    """A study's latest audit. The next one replaces it, with its groups and crossings."""

    at = models.DateTimeField(default=timezone.now)
    # Of the cases and the labels that it read; see `corpus.stamps`.
    cases_stamp = models.CharField(max_length=64)
    labels_stamp = models.CharField(max_length=64)
    # Counts, shortcut tests and findings.
    summary = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study"], name="one_audit")]


class LookAlikes(StudyRow):
    """Cases whose texts are alike; see `stats.overlap.Group`."""

    class Kind(models.TextChoices):
        DUPLICATE = "duplicate", "Same text"
        NEAR_DUPLICATE = "near_duplicate", "Nearly the same"
        TEMPLATE = "template", "Shared template"

    # Made from its cases, so that the same group has the same id in the next audit.
    uid = models.UUIDField()
    kind = models.CharField(max_length=16, choices=Kind)
    # Its most alike pair comes first.
    case_ids = models.JSONField()
    size = models.IntegerField()
    likeness = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "uid"], name="one_group")]


class Dismissal(StudyRow):
    """A lead's word that a group of look-alikes is not one family."""

    group = models.UUIDField()
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "group"], name="one_dismissal")]


class Crossing(StudyRow):
    """A case with much of its text in another split, most of all in `partner`."""

    case = Link("Case")
    partner = Link("Case", null=True)
    overlap = models.FloatField()


class Opening(AppendOnly):
    """One look at the results of sealed splits. `reviewer` is null for the operator at the command line."""

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    reviewer = Link("Reviewer", null=True)
    splits = models.JSONField()
    reason = models.TextField()
    at = models.DateTimeField(default=timezone.now)


class Examined(models.Model):
    """A text whose results an opening showed. It names no study, and outlives them all."""

    digest = models.CharField(max_length=20)
    opening = models.UUIDField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "opening"], name="examined_once")]


class Mapping(StudyRow):
    """How the labels of one question translate into those of another. It does nothing until it is approved."""

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    source = Link("Question")
    target = Link("Question")
    # Pairs of a source label and its counterpart. A label that is not listed has none.
    pairs = models.JSONField()
    rationale = models.TextField()
    # Each has an `item` id, its `label`, and `holds`, which is null until a lead has read it.
    examples = models.JSONField()
    written_by = Link("Reviewer")
    approved_at = models.DateTimeField(null=True)
    # Once approved: a `schemes.mapping.MappingOutcome`.
    outcome = models.JSONField(null=True)
