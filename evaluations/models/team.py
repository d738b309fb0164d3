"""Work that is meant for one person: named cases, practice and checks. And invitations that await consent."""

from django.db import models

from evaluations.models.base import Link, StudyRow


class NamedSeat(StudyRow):
    """One of a shared task's seats, kept for a reviewer until they are dealt it. It counts in `Task.taken`."""

    task = Link("Task", "named_seats")
    reviewer = Link("Reviewer")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "task"], name="one_named_seat")]


class Exercise(StudyRow):
    """A reviewer's own copy of a practice or check task, and how they did on it."""

    task = models.OneToOneField("Task", models.DO_NOTHING, related_name="+")
    reviewer = Link("Reviewer")
    # Which of their practice rounds it belongs to, from 1. It is 0 for a check.
    round = models.IntegerField()
    # Questions that have a right answer, and how many of them they got. Null until the lock.
    asked = models.IntegerField(null=True)
    right = models.IntegerField(null=True)


class Offer(StudyRow):
    """An invitation to an account that has a life elsewhere. Its owner joins by opening the link while signed in."""

    digest = models.CharField(max_length=64, unique=True)
    user = Link("User")
    role = models.CharField(max_length=16)
    by = Link("Reviewer")
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_offer")]
