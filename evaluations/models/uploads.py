"""Files on their way into a study."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from evaluations.models.base import Importable, Link, StudyRow


class Upload(StudyRow):
    """Files that wait to be imported.

    Only its sender sees it, since names of files and columns are among what a blind colleague may not know.
    """

    uid = models.UUIDField(default=uuid4, unique=True)
    # Null for a zipped study folder, which makes its own study.
    study = Link("evaluations.Study", null=True)  # type: ignore[assignment]
    sender = Link("User")
    # Each file's own name, by its name in Django's default storage.
    files = models.JSONField()
    # An `uploads.survey.Survey`, once the files have been looked at, and the sender's `uploads.workflow.Choices`.
    survey = models.JSONField(null=True)
    choices = models.JSONField(default=dict)
    # The slug of the study that took the rows, and the import's summary.
    outcome = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def names(self) -> list[str]:
        return [name for _, name in sorted(self.files.items())]


class WaitingRow(Importable):
    """A row of a sheet whose documents have not come. It waits for as long as the study has no such case."""

    # The table that it is for, and its case's key.
    table = models.CharField(max_length=16)
    case = models.TextField()
    # Its sheet's name, and its number there.
    file = models.TextField()
    number = models.PositiveIntegerField()
    cells = models.JSONField()
