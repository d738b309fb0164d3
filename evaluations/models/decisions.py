"""An adoption decision and what it rests on. None of it is ever changed: the newest row counts."""

import json
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Importable, Link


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

    @cached_property
    def report(self) -> dict[str, Any]:
        return json.loads(self.report_text)

    @property
    def adopted_result(self) -> str | None:
        """What the rules made of the adopted tool, if one was."""
        return self.report["decision"]["tools"][self.tool]["result"] if self.tool else None
