"""What people said and saw. None of it is ever changed: the newest row counts."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Counted, Importable, Link, NotUndone, Visible


class Origin(models.TextChoices):
    HUMAN = "human"
    MODEL = "model"
    RULE = "rule"


class Answer(Importable, AppendOnly):
    """A reviewer's value for an item. For each item, reviewer and stage, the highest id counts."""

    class Stage(models.TextChoices):
        BLIND = "blind"
        REVISED = "revised"
        REFERENCE = "reference"
        SEARCH = "search"
        ASSISTED = "assisted"
        # On an output that was shown again beside a new version, and needed no answer. They count for nothing.
        REPEAT = "repeat"
        REPEAT_REVISED = "repeat_revised"

    REPEATS = (Stage.REPEAT, Stage.REPEAT_REVISED)

    item = Link("Item", "answers")
    reviewer = Link("Reviewer")
    # Null if it was imported.
    assignment = Link("Assignment", "answers", null=True)
    stage = models.CharField(max_length=16, choices=Stage)
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.HUMAN)
    # As `Scheme.read` gives it. For a pair of outputs: win, tie or loss for the item's `output`.
    # Empty only where an amendment takes back a preference or a text, leaving no answer.
    label = models.TextField()
    # The label that was suggested first. Empty if none was; null if an import does not say.
    suggestion = models.TextField(null=True, default="")  # noqa: DJ001
    # The active time of the whole screen on which it was given.
    seconds = models.FloatField(null=True)
    at = models.DateTimeField(default=timezone.now)
    spans = models.JSONField(default=list)
    note = models.TextField(blank=True)
    # What a preference's reviewer picked, which the pair's label alone does not tell.
    picked = models.TextField(blank=True)
    # For tags: a `schemes.answers.Mark` for each error whose severity or place was given.
    marks = models.JSONField(default=list)
    # Each a `schemes.answers.PageQuote`, which cites a scanned page.
    page_quotes = models.JSONField(default=list)
    # The version of the guidance that its reviewer had been shown. Null if that is not known.
    guidance_version = models.IntegerField(null=True)
    # It was given after a lead's reply about its case, and so counts towards no agreement.
    advised = models.BooleanField(default=False)
    metadata = models.JSONField(default=dict)

    objects: ClassVar[Counted[Self]] = Counted()
    with_discarded: ClassVar[Visible[Self]] = Visible()
    everything: ClassVar[NotUndone[Self]] = NotUndone()


class Ruling(Importable, AppendOnly):
    """A lead's decision on an item. The highest id counts."""

    class Action(models.TextChoices):
        RULE = "rule"
        KEEP = "keep"
        ASK = "ask"

    item = Link("Item", "rulings")
    reviewer = Link("Reviewer")
    action = models.CharField(max_length=8, choices=Action, default=Action.RULE)
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.HUMAN)
    label = models.TextField(blank=True)
    spans = models.JSONField(default=list)
    page_quotes = models.JSONField(default=list)
    reason = models.TextField(blank=True)
    after_suggestions = models.BooleanField(default=False)
    after_unblinding = models.BooleanField(default=False)
    by_own_reviewer = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)
    metadata = models.JSONField(default=dict)

    objects: ClassVar[Visible[Self]] = Visible()
    everything: ClassVar[NotUndone[Self]] = NotUndone()


class Exposure(Importable, AppendOnly):
    """The record that a person saw something hidden. `reviewer` is null for the operator at the command line."""

    class Kind(models.TextChoices):
        SUGGESTIONS = "suggestions"
        ANSWERS = "answers"
        RESULTS = "results"
        LOOK_ALIKE = "look_alike"
        FEEDBACK = "feedback"
        # A ruling that differs from their answer. With no item: they asked which ones do.
        RULING = "ruling"
        # A colleague's question, note or reason for a skip.
        MESSAGE = "message"
        UNBLINDED = "unblinded"
        # They became a viewer, here or in the study whose cases were copied.
        VIEWER = "viewer"

    reviewer = Link("Reviewer", null=True)
    kind = models.CharField(max_length=16, choices=Kind)
    # For `unblinded`: the newest case that existed then, and the id of the newest output.
    case = Link("Case", null=True)
    newest_output = models.BigIntegerField(default=0)
    item = Link("Item", null=True)
    reason = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["study", "kind"], name="exposure_kind"),
            models.Index(fields=["study", "at", "id"], name="exposure_time"),
        ]
