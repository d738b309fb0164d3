"""Automatic scorers, the sample of outputs that audits them, and the probes that test them."""

import uuid
from typing import ClassVar

from django.db import models

from evaluations.models.base import Importable, Link, StudyRow
from evaluations.schemes.scorers import Method, read_method


class Scorer(Importable):
    """A built-in scorer. It never changes; its verdicts are the predictions of the model with its name."""

    name = models.CharField(max_length=100)
    definition = models.JSONField()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="scorer_name")]

    @property
    def method(self) -> Method:
        return read_method(self.definition)


class InForce(models.Manager["Sample"]):
    def get_queryset(self) -> models.QuerySet["Sample"]:
        return super().get_queryset().filter(dropped_at_version=None)


class Sample(StudyRow):
    """A study's sample of outputs.

    While a study has one, only the outputs that were drawn or picked are assigned.

    A dropped one is kept for its weights. `objects` hides it; `everything` does not.
    """

    # The key of a pass/fail question, and the name of the model whose verdicts on it make the strata.
    question = models.CharField(max_length=100)
    scorer = models.TextField()
    # The question's version when the sample was dropped, and null until then.
    dropped_at_version = models.IntegerField(null=True)

    objects: ClassVar[InForce] = InForce()
    everything: ClassVar[models.Manager["Sample"]] = models.Manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study"], name="one_sample")]


class Placement(Importable):
    """An output's place in the sample. Its stratum is frozen, whatever scorers say later."""

    class Picked(models.TextChoices):
        PERSON = "person"
        CONFLICT = "conflict"  # A hybrid scorer's parts disagreed.

    output = Link("Output")
    # Outputs that joined at one draw are a cohort, with strata of their own. 0 until a draw has seen it.
    cohort = models.IntegerField(default=0)
    # One of `stats.scorer_sample.STRATA`.
    stratum = models.CharField(max_length=16, blank=True)
    drawn = models.BooleanField(default=False)
    picked = models.CharField(max_length=16, choices=Picked, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["output"], name="one_placement")]


class Probe(Importable):
    """A made-up variant of an output, for scorers alone. It is no `Output`, so nothing can count it as one."""

    class Kind(models.TextChoices):
        PARAPHRASE = "paraphrase"  # It should pass.
        DECOY = "decoy"  # It holds the target, and should fail.

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    output = Link("Output")
    # The key of a pass/fail question.
    question = models.CharField(max_length=100)
    kind = models.CharField(max_length=16, choices=Kind)
    text = models.TextField()


class ProbeVerdict(Importable):
    """A scorer's verdict on a probe, as a `Prediction` is on an item."""

    probe = Link(Probe, "verdicts")
    model = models.TextField()
    label = models.TextField(blank=True)
    error = models.TextField(blank=True)
    rationale = models.TextField(blank=True)
    metadata = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["probe", "model"], name="one_probe_verdict")]
