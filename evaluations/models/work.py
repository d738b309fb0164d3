"""Who is to review what."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from evaluations.models.base import Link, StudyRow

SHARED = Q(vacant=True, reserved_for=None)
RESERVED = Q(reserved_for__isnull=False)
SECOND_REVIEW_WAITS = Q(purpose="again", vacant=True) | Q(purpose="revision", vacant=True)


class Task(StudyRow):
    """One screen of work on one case."""

    class Purpose(models.TextChoices):
        REVIEW = "review"
        TRIAL = "trial"
        PRACTICE = "practice"
        CHECK = "check"
        # A second review: by someone who is still blind, or else by anyone; see `assignment.second_reviews`.
        AGAIN = "again"
        REVISION = "revision"

    SECOND_REVIEWS = (Purpose.AGAIN, Purpose.REVISION)

    case = Link("Case", "tasks")
    # What its case had when it was planned. The case or its retired items keep that from being deleted.
    document = Link("Document", null=True, db_index=False, db_constraint=False)
    # A copy of the case's, so that dealing reads one table.
    family = models.TextField()
    purpose = models.CharField(max_length=16, choices=Purpose, default=Purpose.REVIEW)
    # The only reviewer who can be dealt it; see `assignment.reserved_tasks`. Null if it is shared.
    reserved_for = Link("Reviewer", null=True, db_index=False)
    item_ids = models.JSONField(default=list)
    # Other tasks' items, which it asks too so that a version's output and its rival's look alike; see `review.repeats`.
    repeat_ids = models.JSONField(default=list)
    # The output ids that each slot stands for, before shuffling.
    slots = models.JSONField(default=list)
    # It is no blind work for someone whose unblinding or bar reaches both; see `studies.horizons`.
    newest_case = models.BigIntegerField(default=0)
    newest_output = models.BigIntegerField(default=0)
    # The ids of the outputs that it is dealt without, since their tools need no more review. Null if none.
    spared = models.JSONField(null=True)

    # Its place in the study's shuffled order, and in the queue of tasks that someone has started.
    position = models.BigIntegerField()
    queued = models.BigIntegerField(null=True)
    seats = models.IntegerField()
    # Seats that leads asked for beyond the study's number.
    extra_seats = models.IntegerField(default=0)
    # Seats that are leased, locked or filled by imported answers. Late locks can take it past the number of seats.
    taken = models.IntegerField(default=0)
    # Its case is excluded, or all its items are retired.
    closed = models.BooleanField(default=False)
    vacant = models.BooleanField(default=True)

    class Meta:
        indexes = [
            models.Index(fields=["study", "position"], condition=SHARED, name="task_position"),
            models.Index(fields=["study", "queued"], condition=SHARED, name="task_queued"),
            models.Index(fields=["study", "family", "position"], condition=SHARED, name="task_family"),
            models.Index(fields=["reserved_for", "queued"], condition=RESERVED, name="task_reserved"),
            models.Index(fields=["family", "reserved_for"], condition=RESERVED, name="task_family_reserved"),
            models.Index(fields=["study"], condition=SECOND_REVIEW_WAITS, name="task_second_review"),
        ]


class Assignment(StudyRow):
    """One seat on a task, leased to one reviewer."""

    class State(models.TextChoices):
        OPEN = "open"
        EXPIRED = "expired"  # The seat went back, but a late lock is still taken.
        LOCKED = "locked"
        SKIPPED = "skipped"
        WITHDRAWN = "withdrawn"  # Its reviewer saw something hidden before locking, or it was taken back.

    class Parking(models.TextChoices):
        WAITING = "waiting"
        REPLIED = "replied"

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    task = Link(Task, "assignments")
    reviewer = Link("Reviewer", "assignments")
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    # What was shown. Items that are retired before the lock leave it when it is next dealt.
    item_ids = models.JSONField()
    slots = models.JSONField()
    # For each slot, the spans of its text and context that were masked when it was first shown. They stay so,
    # or a change to the list of names would move the text under a draft.
    masked = models.JSONField(null=True)
    dealt_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    draft = models.JSONField(default=list)
    # The browser numbers its drafts, so that one which arrives late cannot replace a newer one.
    draft_number = models.BigIntegerField(default=0)
    # Notes and passages for questions that an edit has moved to another task; see `assignment.carried_drafts`.
    left_over = models.JSONField(null=True)
    seconds = models.FloatField(null=True)
    skip_reason = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)
    # Of the answers first locked: it tells a repeated lock from a different one.
    digest = models.CharField(max_length=64, blank=True)
    # Locked, with suggestions that its reviewer has yet to keep or revise against.
    awaiting = models.BooleanField(default=False)
    revealed_at = models.DateTimeField(null=True)
    # Locked, and its reviewer has yet to guess the tools.
    guess_due = models.BooleanField(default=False)
    # Locked, and an edit has since retired what it asked; see `assignment.voided_locks`.
    voided = models.BooleanField(default=False)
    # While it is expired: its reviewer put it aside for a lead's reply, and gets it back, free seat or not.
    parking = models.CharField(max_length=16, choices=Parking, blank=True, default="")
    # The version of the guidance that its reviewer knew before it, if it tells them of a newer one.
    guidance_before = models.IntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "reviewer"], name="one_seat_each"),
            models.UniqueConstraint(fields=["reviewer"], condition=Q(state="open"), name="one_open_assignment"),
        ]
        indexes = [
            models.Index(fields=["study", "state", "expires_at"], name="assignment_lease"),
            models.Index(fields=["reviewer", "state", "ended_at"], name="assignment_own"),
            models.Index(fields=["reviewer", "ended_at"], condition=Q(awaiting=True), name="assignment_awaiting"),
            models.Index(fields=["reviewer", "ended_at"], condition=Q(guess_due=True), name="assignment_guess_due"),
        ]


class FirstReviewer(StudyRow):
    """Someone who has answered elsewhere what a task asks again, and so cannot give it blind."""

    task = Link(Task, db_index=False)
    reviewer = Link("Reviewer")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "reviewer"], name="one_first_reviewer")]


class Bar(StudyRow):
    """A family in which a reviewer can no longer work blind. `Exposure` is the record; this is its index."""

    reviewer = Link("Reviewer")
    family = models.TextField()
    # It reaches what the study held when they last saw something there; see `studies.horizons`.
    newest_case = models.BigIntegerField(default=0)
    newest_output = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "family"], name="one_bar")]
        indexes = [models.Index(fields=["study", "family"], name="bar_family")]
