"""Computed figures. Their JSON is kept as text, because PostgreSQL's JSON type would reorder labels and questions."""

import json
from functools import cached_property

from django.db import models
from django.utils import timezone
from pydantic import AliasPath, BaseModel, Field, JsonValue

from evaluations.models.base import AppendOnly, Link, StudyRow


class _Person(BaseModel):
    answers: int


class Coverage(BaseModel):
    """What a stored report had in view, for the layers below `reports`."""

    labelled: int = Field(validation_alias=AliasPath("reference", "labelled"))
    sealed: list[str] = Field(validation_alias=AliasPath("freshness", "sealed"))
    people: list[_Person]


class Snapshot(AppendOnly):
    """A report as it was computed."""

    number = models.IntegerField()
    # The study's revision that it was computed from.
    revision = models.BigIntegerField()
    # What the study held then. Whoever has unblinded that far can read it; see `studies.horizons`.
    newest_case = models.BigIntegerField(default=0)
    newest_output = models.BigIntegerField(default=0)
    # "review", "imported", or a frozen set such as "v2".
    reference = models.CharField(max_length=16)
    # Set if it is on the sealed splits. It is then for whoever made that opening alone.
    opening = Link("Opening", null=True)
    version = models.CharField(max_length=40)
    at = models.DateTimeField(default=timezone.now)
    headline = models.TextField()
    text = models.TextField()
    # See `reports.row_index`.
    ledger = models.BinaryField()

    removable_if = "EXISTS (SELECT 1 FROM evaluations_prunable WHERE snapshot_id = OLD.id)"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="snapshot_number")]

    @cached_property
    def report(self) -> JsonValue:
        """The stored JSON, to pass on as it is. `reports.report.read_report` gives it its type."""
        return json.loads(self.text)

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage.model_validate_json(self.text)

    @property
    def has_judgments(self) -> bool:
        """Whether any answer or label is in it. Preferences, tags and notes are answers that make no label."""
        return bool(self.coverage.labelled or any(person.answers for person in self.coverage.people))


class Prunable(StudyRow):
    """Marks a snapshot that a page asked for and that nothing refers to. Only a marked one can be deleted."""

    snapshot = Link(Snapshot)
    # The snapshot's, so that pruning reads no report.
    has_judgments = models.BooleanField()
    # When its own page was last opened.
    read_at = models.DateTimeField(null=True)


class Overview(StudyRow):
    """A study's latest running figures, replaced as work arrives."""

    revision = models.BigIntegerField()
    at = models.DateTimeField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study"], name="one_overview")]
