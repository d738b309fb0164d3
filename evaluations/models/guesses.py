"""Which tool a reviewer took an output to be from, after the lock."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Counted, Importable, Link, Visible


class Guess(Importable, AppendOnly):
    reviewer = Link("Reviewer")
    output = Link("Output")
    # Null if it was imported.
    assignment = Link("Assignment", "guesses", null=True)
    # Empty for "don't know".
    tool = models.TextField(blank=True)
    # How many tools there were to choose from.
    choices = models.IntegerField()
    # More than one where several tools gave the same output. Each of those outputs has a row.
    tools_in_slot = models.IntegerField(default=1)
    at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[Counted[Self]] = Counted()
    with_discarded: ClassVar[Visible[Self]] = Visible()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "output"], name="one_guess")]
