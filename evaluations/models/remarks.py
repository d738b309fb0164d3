"""What is said about an item once it has been judged."""

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Importable, Link


class Remark(Importable, AppendOnly):
    """One entry in an item's thread. It is no judgment, and changes no label."""

    class Kind(models.TextChoices):
        # By a reviewer who has seen the ruling.
        OBJECTION = "objection"
        COMMENT = "comment"
        # By a lead.
        REPLY = "reply"
        UPHELD = "upheld"
        SENT_BACK = "sent_back"

    item = Link("Item", "remarks")
    reviewer = Link("Reviewer")
    kind = models.CharField(max_length=16, choices=Kind)
    text = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
