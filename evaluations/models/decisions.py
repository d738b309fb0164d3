"""An adoption decision and what it rests on. None of it is ever changed: the newest row counts."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Importable, Link, NotUndone, Visible


class Terms(Importable, AppendOnly):
    """One version of a study's `schemes.decision.Rules` or `Costs`. `reviewer` is null if study.toml gave it."""

    class Kind(models.TextChoices):
        RULES = "rules"
        COSTS = "costs"

    kind = models.CharField(max_length=8, choices=Kind)
    content = models.JSONField()
    reviewer = Link("Reviewer", null=True)
    # Whether anyone, the operator included, had unblinded by then.
    after_unblinding = models.BooleanField(default=False)
    # The tools whose results its author had seen. Null if that was not recorded.
    seen = models.JSONField(null=True)
    at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[Visible[Self]] = Visible()
    everything: ClassVar[NotUndone[Self]] = NotUndone()


class Act(Importable, AppendOnly):
    """Something that can move a verdict; see `studies.acts`. Rulings, tag checks and rules have tables of their own."""

    class Kind(models.TextChoices):
        # `changes` gives each subject's value before and after.
        EXCLUSION = "exclusion"  # by case key: whether it is excluded
        EXERCISE = "exercise"  # by case key: whether it is set aside for practice or checks
        FAMILY = "family"  # by case key: its family
        DOCUMENT = "document"  # by case key: whether its document is a replacement
        CORRECTION = "correction"  # by case key: whether an import corrected what reviewers see of it
        PREDICTION = "prediction"  # by case key: whether an import corrected a prediction on it
        UNDO = "undo"  # by import's number: whether it is undone
        SECOND_REVIEW = "second_review"  # by case key: the reviewers of an item that an import gave more than asked
        DISCARD = "discard"  # by reviewer's name: whether their answers are discarded
        SENT_BACK = "sent_back"  # by case key: when it was sent back for a second review, and then true
        SEAL = "seal"  # by split: whether it is sealed
        QUESTION = "question"  # by key: its version and definition, or null
        PROTOCOL = "protocol"  # by setting: its value
        RULES = "rules"  # under "": the rules, which a blind lead has confirmed
        # `changes` gives the numbers of cases and outputs that the study had before.
        ADDITION = "addition"
        CLOSING = "closing"
        REOPENING = "reopening"

    OF_CASES = (
        Kind.EXCLUSION,
        Kind.EXERCISE,
        Kind.FAMILY,
        Kind.DOCUMENT,
        Kind.SECOND_REVIEW,
        Kind.SENT_BACK,
        Kind.CORRECTION,
        Kind.PREDICTION,
    )

    kind = models.CharField(max_length=16, choices=Kind)
    changes = models.JSONField(default=dict)
    # Null for the operator at the command line.
    reviewer = Link("Reviewer", null=True)
    # The tools whose results its author had seen. For the last three kinds: that anyone had seen.
    seen = models.JSONField(default=list)
    at = models.DateTimeField(default=timezone.now)


class TagCheck(Importable, AppendOnly):
    """A lead's word on whether an output really has an error with this tag, at this severity or above."""

    item = Link("Item")
    tag = models.TextField()
    severity = models.CharField(max_length=8)
    confirmed = models.BooleanField()
    reason = models.TextField(blank=True)
    reviewer = Link("Reviewer")
    after_unblinding = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)


class SignOff(Importable, AppendOnly):
    """A signed decision. It carries its report's text, since an export holds no snapshots."""

    number = models.IntegerField()
    reviewer = Link("Reviewer")
    owner = models.TextField()
    # Empty if no tool is adopted.
    tool = models.TextField(blank=True)
    scope = models.TextField()
    reason = models.TextField(blank=True)
    review_on = models.DateField()
    at = models.DateTimeField(default=timezone.now)
    report_sha256 = models.CharField(max_length=64)
    report_text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="sign_off_number")]
