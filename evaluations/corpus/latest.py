"""Answers are never changed, so an amendment is a newer row."""

from django.db.models import Exists, OuterRef, Q

from evaluations.models import Answer


def is_latest_answer() -> Q:
    """A filter for the answers that their reviewers have not followed with another to that item at that stage."""
    later = Answer.objects.filter(
        item=OuterRef("item"), reviewer=OuterRef("reviewer"), stage=OuterRef("stage"), pk__gt=OuterRef("pk")
    )
    return Q(~Exists(later))
