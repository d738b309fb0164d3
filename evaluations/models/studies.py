"""A study, its questions, its people and its log."""

import json
import secrets
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self, TypeVar

from django.db import models
from django.db.models import Q
from django.utils import timezone
from pydantic_core import to_json

from evaluations.models.base import AppendOnly, Link, NotUndone, StudyRow
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import Scheme, read_scheme

T = TypeVar("T")


def new_seed() -> int:
    return secrets.randbits(63)


@lru_cache(maxsize=256)
def _read_once(read: Callable[[Any], T], stored: bytes) -> T:
    """Check stored JSON the first time that it is met. A lock reads its study's protocol over a dozen times."""
    return read(json.loads(stored))


class Study(models.Model):
    class State(models.TextChoices):
        IMPORTING = "importing"  # Nobody sees it until its first import is complete.
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"
        DELETING = "deleting"

    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=200)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    settings = models.JSONField(default=dict)
    seed = models.BigIntegerField(default=new_seed)
    created_at = models.DateTimeField(default=timezone.now)
    # Rises with every change that could move a figure, so a stored result can tell that it is out of date.
    revision = models.BigIntegerField(default=0)
    # A pending change may withdraw tasks, so none is dealt for now.
    dealing_held = models.BooleanField(default=False)
    # How many imports were undone, by which a cached list of tools can tell that it is out of date.
    undo_count = models.IntegerField(default=0)
    # Of its complete imports; see `studies.horizons`.
    newest_case = models.BigIntegerField(default=0)
    newest_output = models.BigIntegerField(default=0)
    # The last number given to a task's `position` or `queued`.
    last_position = models.BigIntegerField(default=0)
    # Its shared tasks that are not closed, those with a free seat, and those seats; see `studies.work_counts`.
    task_count = models.IntegerField(default=0)
    vacant_count = models.IntegerField(default=0)
    free_seats = models.IntegerField(default=0)
    # Practice and check tasks that can be dealt. While they are 0, dealing looks for none.
    practice_count = models.IntegerField(default=0)
    check_count = models.IntegerField(default=0)
    # When its review ended because the result is decided; null while it goes on. See `studies.stopping`.
    decided_at = models.DateTimeField(null=True)
    # A `studies.stopping.Standing`. It names tools, so it is hidden until unblinding.
    stopping = models.JSONField(default=dict)
    # The revision at which a look at the verdicts was last asked for.
    look_revision = models.BigIntegerField(default=0)
    # The number of its newest `GuidanceVersion`.
    guidance_version = models.IntegerField(default=0)

    @property
    def protocol(self) -> Protocol:
        return _read_once(Protocol.model_validate, to_json(self.settings))


class Question(StudyRow):
    """One version of a question. Its wording may be corrected in place; a change of meaning is a new row."""

    key = models.CharField(max_length=100)
    version = models.IntegerField(default=1)
    current = models.BooleanField(default=True)
    position = models.IntegerField()
    definition = models.JSONField()
    # The labels as its answers spell them, if the definition has since spelled one otherwise.
    stored_labels = models.JSONField(default=list)

    class Meta:
        ordering = ["position", "version"]
        constraints = [
            models.UniqueConstraint(fields=["study", "key", "version"], name="question_version"),
            models.UniqueConstraint(fields=["study", "key"], condition=Q(current=True), name="one_current_question"),
        ]

    @cached_property
    def scheme(self) -> Scheme:
        """The question in the spelling of its answers, which is that of every result."""
        return self.written.spelled_as(self.stored_labels)

    @cached_property
    def written(self) -> Scheme:
        """The question as its admin last wrote it, and as reviewers see it."""
        return _read_once(read_scheme, to_json(self.definition))


class Role(models.TextChoices):
    """What a member may do. `Reviewer.holds` says which roles include which."""

    ANNOTATOR = "annotator"
    LEAD = "lead"
    ADMIN = "admin"
    VIEWER = "viewer"


# A viewer stands beside the others: they read what an unblinded admin reads, and do nothing that an annotator does.
_INCLUDED: dict[str, tuple[Role, ...]] = {
    Role.ANNOTATOR: (Role.ANNOTATOR,),
    Role.LEAD: (Role.ANNOTATOR, Role.LEAD),
    Role.ADMIN: tuple(Role),
    Role.VIEWER: (Role.VIEWER,),
}
# The `unblinded_through` and `unblinded_through_output` of anyone who has been a viewer.
EVERY_CASE = 2**62


class Reviewer(StudyRow):
    """Anyone who answers or rules in a study. A member has an account and a role; an imported reviewer has neither."""

    class Practice(models.TextChoices):
        PRACTISING = "practising"
        PASSED = "passed"
        FAILED = "failed"
        EXCUSED = "excused"

    name = models.CharField(max_length=150)
    user = Link("User", "memberships", null=True)
    role = models.CharField(max_length=16, choices=Role, blank=True)
    active = models.BooleanField(default=True)
    # The import that first named them, with which they go if it fails or is undone.
    batch = Link("Batch", null=True)
    # No task at or before these marks can be theirs any more; see `assignment.next_task`.
    position_cursor = models.BigIntegerField(default=0)
    queued_cursor = models.BigIntegerField(default=0)
    reserved_cursor = models.BigIntegerField(default=0)
    # The vacant shared tasks that cannot be theirs, and the reserved tasks and named seats that they have yet to be
    # dealt; see `studies.work_counts`.
    shut_out_count = models.IntegerField(default=0)
    reserved_left = models.IntegerField(default=0)
    named_left = models.IntegerField(default=0)
    dealt_count = models.IntegerField(default=0)
    locked_count = models.IntegerField(default=0)
    voided_count = models.IntegerField(default=0)
    last_locked_at = models.DateTimeField(null=True)
    # Of the task that they were dealt last: the rest of that family comes next.
    last_family = models.TextField(blank=True)
    results_seen_at = models.DateTimeField(null=True)
    # When they last asked where rulings differ from their answers.
    rulings_seen_at = models.DateTimeField(null=True)
    # The newest case that existed when they last unblinded; null if they never have.
    unblinded_through = models.BigIntegerField(null=True)
    # The newest output that existed then.
    unblinded_through_output = models.BigIntegerField(default=0)

    # What they are given; see `assignment.workload`. A null quota is the study's.
    quota = models.IntegerField(null=True)
    practice = models.CharField(max_length=16, choices=Practice, blank=True)
    practice_round = models.IntegerField(default=0)
    checks_dealt = models.IntegerField(default=0)
    # The real screens that they were dealt, less a block's worth for each check; see `assignment.exercises`.
    unchecked_count = models.IntegerField(default=0)
    # How they are doing; see `team.activity`.
    seconds_total = models.FloatField(default=0)
    hurried_count = models.IntegerField(default=0)
    skips_in_a_row = models.IntegerField(default=0)
    # When a lead last reminded them of their work; see `team.reminders`.
    reminded_at = models.DateTimeField(null=True)
    # While it is set, `Answer.objects` leaves out their answers; see `team.discards`.
    discarded_at = models.DateTimeField(null=True)
    discard_reason = models.TextField(blank=True, db_default="")
    # The newest version of the guidance that they were shown with a case. Null until then.
    guidance_version = models.IntegerField(null=True)
    # Whether they have a question or a reply, and whether they have any `Advice`. Until then, none is looked for.
    has_messages = models.BooleanField(default=False)
    has_advice = models.BooleanField(default=False)

    objects: ClassVar[NotUndone[Self]] = NotUndone()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="reviewer_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_membership"),
        ]
        indexes = [
            models.Index(fields=["study", "unblinded_through"], name="reviewer_unblinded"),
            models.Index(fields=["id"], condition=Q(discarded_at__isnull=False), name="reviewer_discarded"),
        ]

    def holds(self, *roles: str) -> bool:
        """Whether their role includes any of these."""
        return any(role in _INCLUDED.get(self.role, ()) for role in roles)

    @property
    def is_viewer(self) -> bool:
        return self.role == Role.VIEWER

    @property
    def has_been_viewer(self) -> bool:
        """Whether they can never review here, whatever their role is now."""
        return self.unblinded_through == EVERY_CASE

    @property
    def is_lead(self) -> bool:
        return self.holds(Role.LEAD)

    @property
    def is_admin(self) -> bool:
        return self.holds(Role.ADMIN)


class Event(AppendOnly):
    """A change to the study or a download from it. `actor` is null for the operator at the command line."""

    actor = Link("Reviewer", null=True)
    # A `studies.events.EventKey`.
    action = models.CharField(max_length=40)
    detail = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["study", "at", "id"], name="event_time")]
