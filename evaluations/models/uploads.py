"""Files on their way into a study."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from evaluations.models.base import Link, StudyRow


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
    # An `importers.survey.Survey`, once the files have been looked at, and the sender's `uploads.workflow.Choices`.
    survey = models.JSONField(null=True)
    choices = models.JSONField(default=dict)
    # The slug of the study that took the rows, and the import's summary.
    outcome = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def names(self) -> list[str]:
        return [name for _, name in sorted(self.files.items())]
