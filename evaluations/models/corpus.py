"""What is reviewed: cases, their outputs, the items asked about them, and what models and retrievers made of them."""

import uuid
from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from evaluations.models.base import Importable, Link, NotUndone, Ordinary, StudyRow, Visible


class Batch(StudyRow):
    """One import. Its rows are written in many transactions, and all appear when `visible` is set."""

    visible = models.BooleanField(default=False)
    # Whether statuses and tasks have caught up with its rows.
    settled = models.BooleanField(default=False)
    summary = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    # Its rows are being removed, so its import can write no more.
    discarding = models.BooleanField(default=False)
    # It was taken back, and is hidden again for good; see `editing.import_undo`.
    undone_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study"], condition=Q(visible=False, undone_at=None), name="one_import_at_a_time"
            )
        ]


class Document(Importable):
    """A text that spans point into. It never changes; cases with the same file share it."""

    # Why its file could not be read, in words that reviewers may see. The text is then empty.
    failure = models.TextField(blank=True)
    # For a PDF or picture: the offset at which each page starts, and the pages, from 1, that could not be read.
    page_starts = models.JSONField(default=list)
    unreadable_pages = models.JSONField(default=list)
    # The pages whose text OCR read. Each has a `ScannedPage`.
    machine_read_pages = models.JSONField(default=list)
    # What the text lacks, as phrases that reviewers may see.
    omissions = models.JSONField(default=list)
    # Headings, lists and tables, as ranges of the text.
    structure = models.JSONField(default=list)
    # The name in Django's default storage of a PDF or picture, or of a file that could not be read.
    original = models.TextField(blank=True)
    text = models.TextField()


class ScannedPage(Importable):
    """The words that OCR read on one page of a document. They are kept, since reading them again takes seconds."""

    document = Link(Document, db_index=False)
    number = models.PositiveIntegerField()
    # Each is a list of the fields of `formats.documents.Word`.
    words = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="scanned_page")]


class Case(Importable):
    class Exercise(models.TextChoices):
        PRACTICE = "practice"
        CHECK = "check"

    # Every index below starts with it.
    study = Link("Study", db_index=False)
    # Look it up together with the study.
    uid = models.UUIDField(default=uuid.uuid4)
    key = models.TextField()
    family = models.TextField()
    # Its family's place in the study's stored random order, which dealing and verdicts follow. Places may have gaps.
    deal_order = models.BigIntegerField(default=0)
    split = models.TextField(blank=True)
    kind = models.CharField(max_length=16, blank=True)
    # Empty for a case that counts in the results.
    exercise = models.CharField(max_length=16, choices=Exercise, blank=True)
    document = Link(Document, null=True)
    # The name of its document's file; empty if that is not known. Hidden, as the key is.
    file_name = models.TextField(blank=True, default="")
    # Why a lead excluded it; empty while it counts.
    exclusion = models.TextField(blank=True)
    metadata = models.JSONField(default=dict)
    prompt = models.TextField(blank=True)
    reference = models.TextField(blank=True)
    # As `Output.parts`, over the prompt.
    parts = models.JSONField(default=list)
    # The system message that reviewers see, and whether it was found in its first outputs rather than given.
    policy = models.TextField(blank=True, default="")
    policy_is_shared = models.BooleanField(default=False)
    # The id that it had in an import which someone saw and which was undone; see `importers.repeats`.
    repeats = models.BigIntegerField(null=True)

    objects: ClassVar[Ordinary[Self]] = Ordinary()
    with_exercises: ClassVar[Visible[Self]] = Visible()
    everything: ClassVar[NotUndone[Self]] = NotUndone()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key"], name="case_key"),
            models.UniqueConstraint(fields=["study", "uid"], name="case_uid"),
        ]
        indexes = [
            models.Index(fields=["study", "family"], name="case_family"),
            models.Index(fields=["study", "id"], name="case_age"),
            models.Index(fields=["study", "exercise"], condition=Q(exercise__gt=""), name="case_exercise"),
        ]


class Output(Importable):
    case = Link(Case, "outputs")
    tool = models.TextField()
    run = models.TextField(default="1")
    abstained = models.BooleanField(default=False)
    seconds = models.FloatField(null=True)
    cost = models.FloatField(null=True)
    metadata = models.JSONField(default=dict)
    # A run that failed has an error, no items and no reviewer.
    error = models.TextField(blank=True)
    text = models.TextField(blank=True)
    context = models.TextField(blank=True)
    # The `conversations.parts.Part`s of its text. Empty if it is only a text.
    parts = models.JSONField(default=list)
    # Whether it came as messages. The preamble holds those that its text leaves out, as OpenAI Chat messages: its
    # system messages, which are hidden, and then its case's input if it began with that.
    has_messages = models.BooleanField(default=False)
    preamble = models.JSONField(default=list)
    # An earlier import had given its case outputs. If one of those reads the same, its judgments are carried over.
    added_later = models.BooleanField(default=False)
    # As `Case.repeats`.
    repeats = models.BigIntegerField(null=True)

    objects: ClassVar[Ordinary[Self]] = Ordinary()
    with_exercises: ClassVar[Visible[Self]] = Visible()
    everything: ClassVar[NotUndone[Self]] = NotUndone()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "tool", "run"], name="output_run")]


class Picture(Importable):
    """A picture as it was redrawn. Parts name it by its digest, and each import that uses it has a copy."""

    digest = models.CharField(max_length=64)
    # Its name in Django's default storage.
    file = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["study", "digest"], name="picture_digest")]


class Correction(Importable):
    """A new version of a case, an output or a prediction. It keeps the values that it replaced."""

    case = Link(Case)
    # The corrected row is this output or this prediction if either is given, and otherwise the case.
    output = Link(Output, null=True)
    prediction = models.BigIntegerField(null=True)
    # The fields that differ, by name.
    before = models.JSONField()
    after = models.JSONField()
    # It changes what reviewers see, so what was asked about that is asked again.
    reopens = models.BooleanField(default=False)
    # Once it is applied: the ids of the `items` that it retired, and the `passages` that pointed into the old text.
    set_aside = models.JSONField(null=True)


class Item(Importable):
    """One question on a case, an output, a field of an output, or a pair of outputs (the older one first)."""

    class Carried(models.TextChoices):
        SAME = "same"
        TURNED = "turned"  # Its source is the same pair the other way round, so a win there is a loss here.
        TIE = "tie"  # A pair of identical outputs, which needs no source.

    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    case = Link(Case, "items")
    question = Link("Question")
    output = Link(Output, null=True, db_index=False)
    other = Link(Output, null=True, db_index=False)
    field = models.TextField(blank=True)
    # Its question or document has a newer version. It keeps its answers and counts for nothing.
    retired = models.BooleanField(default=False)
    # The document that it was asked of, once its case has another.
    former_document = Link(Document, null=True, db_index=False)
    # The first correction of what it was asked about, which holds the text that its answers were given on.
    correction = Link(Correction, null=True, db_index=False)
    # The study has a sample, and it is not part of it: nobody is asked, and it has no status unless it has a label.
    unsampled = models.BooleanField(default=False)
    # Nobody is asked about it: it shares the answers and rulings of its `source`, which is never carried itself.
    # See `corpus.carried_items`.
    carried = models.CharField(max_length=8, choices=Carried, blank=True, default="")
    source = Link("self", null=True, db_index=False, db_constraint=False)

    # `schemes.status.ItemStatus`, stored by `corpus.item_status.recompute` whenever an answer or ruling arrives.
    # The status is empty for a question that is counted rather than adjudicated.
    status = models.CharField(max_length=16, blank=True)
    label = models.TextField(blank=True)
    origin = models.CharField(max_length=8, blank=True)
    queue = models.CharField(max_length=16, blank=True)
    # From its thread, so that a status needs no more queries: the last objection, unless a lead has upheld the ruling
    # since, and when it was last sent back for a second review.
    objected_at = models.DateTimeField(null=True)
    sent_back_at = models.DateTimeField(null=True)

    objects: ClassVar[Ordinary[Self]] = Ordinary()
    with_exercises: ClassVar[Visible[Self]] = Visible()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "case",
                "question",
                Coalesce("output", 0, output_field=models.BigIntegerField()),
                Coalesce("other", 0, output_field=models.BigIntegerField()),
                "field",
                condition=Q(retired=False),
                name="one_item",
            )
        ]
        indexes = [
            models.Index(fields=["study", "queue", "case", "question", "uid"], name="item_queue"),
            models.Index(fields=["question", "status", "label"], name="item_label"),
            # Most items have none of these links, and need no entry.
            models.Index(fields=["output"], condition=Q(output__isnull=False), name="item_output"),
            models.Index(fields=["other"], condition=Q(other__isnull=False), name="item_other"),
            models.Index(fields=["former_document"], condition=Q(former_document__isnull=False), name="item_former"),
            models.Index(fields=["correction"], condition=Q(correction__isnull=False), name="item_correction"),
            models.Index(fields=["source"], condition=Q(source__isnull=False), name="item_source"),
        ]

    @property
    def document(self) -> Document | None:
        return self.former_document or self.case.document


class ModelRun(Importable):
    """One run of a model: an evidence model, a string match or a judge."""

    model = models.TextField()
    run = models.TextField(default="1")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "model", "run"], name="model_run")]


class Prediction(Importable):
    item = Link(Item, "predictions")
    model_run = Link(ModelRun)
    # As `Scheme.read` gives it, or as the model wrote it if that is off-vocabulary. Empty beside an error.
    label = models.TextField(blank=True)
    error = models.TextField(blank=True)
    confidence = models.FloatField(null=True)
    spans = models.JSONField(default=list)
    # What the model quoted, in its own words: each a `formats.documents.quotes.ModelQuote`.
    quotes = models.JSONField(default=list)
    rationale = models.TextField(blank=True)
    metadata = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "model_run"], name="one_prediction")]


class Passage(Importable):
    """What a retriever found in the case's text."""

    case = Link(Case, "passages")
    question = Link("Question")
    retriever = models.TextField()
    rank = models.IntegerField(null=True)
    start = models.IntegerField()
    end = models.IntegerField()
    metadata = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "question", "retriever", "start", "end"], name="one_passage")
        ]


class PastEntry(Importable):
    """A line of an imported history.jsonl that no other table can hold, kept so that the next export has it too."""

    entry = models.JSONField()
