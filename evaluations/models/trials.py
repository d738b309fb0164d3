"""A workflow trial. It copies all that its figures need, so it outlives its tasks and travels with an export."""

from django.db import models
from django.utils import timezone

from evaluations.models.base import AppendOnly, Importable, Link


class Trial(Importable):
    class Timing(models.TextChoices):
        """When the assisted arm sees the suggestions."""

        START = "start"
        AFTER = "after"

    number = models.IntegerField()
    # The reference set's name and hash, and the model's name and run, as they were at the start.
    reference = models.CharField(max_length=16)
    reference_sha256 = models.CharField(max_length=64)
    model = models.TextField()
    model_run = models.TextField()
    timing = models.CharField(max_length=8, choices=Timing)
    # The measure that decides the verdict.
    primary = models.CharField(max_length=40)
    seed = models.BigIntegerField()
    # Its reviewers are scripts.
    simulated = models.BooleanField(default=False)
    # Families that had fewer than two eligible reviewers.
    left_out = models.IntegerField(default=0)
    started_at = models.DateTimeField(default=timezone.now)
    # When its last planned answer came, or it was ended. From then on its cases and questions are fixed.
    finished_at = models.DateTimeField(null=True)
    # The keys of the questions that had been removed or given a new version by then.
    withdrawn_questions = models.JSONField(default=list)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="trial_number")]

    @property
    def running(self) -> bool:
        """An imported trial is a record of one that ran elsewhere."""
        return self.ended_at is None and self.batch_id is None


class TrialItem(Importable, AppendOnly):
    """An item's reference, suggestion and retrieved passages when the trial started. Labels are empty if absent."""

    trial = Link(Trial, "items")
    item = Link("Item")
    reference = models.TextField(blank=True)
    origin = models.CharField(max_length=8, blank=True)
    suggestion = models.TextField(blank=True)
    spans = models.JSONField(default=list)
    # As `Prediction.quotes`.
    quotes = models.JSONField(default=list)
    rationale = models.TextField(blank=True)
    # Each is [rank, start, end].
    passages = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "item"], name="one_trial_item")]


class TrialSeat(Importable):
    """One reviewer's review of one case, in an arm."""

    class Arm(models.TextChoices):
        """Named as the stages at which their answers are stored."""

        SEARCH = "search"
        ASSISTED = "assisted"

    class State(models.TextChoices):
        WAITING = "waiting"
        OPENED = "opened"
        LOCKED = "locked"  # A first answer is in, and its suggestions are still to be shown.
        DONE = "done"

    trial = Link(Trial, "seats")
    reviewer = Link("Reviewer")
    case = Link("Case")
    # The case's family when the seat was made, and whether no text could be extracted from its file.
    family = models.TextField(default="")
    unreadable = models.BooleanField(default=False)
    # The case was excluded, retired or sealed when the trial finished.
    withdrawn = models.BooleanField(default=False)
    arm = models.CharField(max_length=8, choices=Arm)
    # Null if it was imported, or taken back before it was dealt.
    task = Link("Task", null=True)
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    # Active time, before and after the lock.
    seconds = models.FloatField(null=True)
    # Why it went to another reviewer, who has a seat of their own; empty while it counts.
    replaced = models.CharField(max_length=16, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "reviewer", "case"], name="one_trial_seat")]


class Lookup(Importable, AppendOnly):
    """A search that a trial's reviewer made, or a passage that they opened."""

    class Kind(models.TextChoices):
        SEARCH = "search"
        FOUND = "found"  # One of a search's results.
        RETRIEVED = "retrieved"
        SUGGESTED = "suggested"

    seat = Link(TrialSeat, "lookups")
    kind = models.CharField(max_length=16, choices=Kind)
    query = models.TextField(blank=True)
    # The passage as [start, end]; empty for a search.
    span = models.JSONField(default=list)
    at = models.DateTimeField(default=timezone.now)
