"""A study's stored pictures."""

from collections.abc import Iterator

from django.core.files.storage import default_storage

from evaluations.errors import NotFound
from evaluations.models import Picture

NO_PICTURE = "There is no such picture."


def read_picture(study_id: int, digest: str) -> bytes:
    """A picture as a PNG. The caller has checked that it is the viewer's to see."""
    name = Picture.objects.filter(study=study_id, digest=digest).values_list("file", flat=True).first()
    if name is None:
        raise NotFound(NO_PICTURE)
    with default_storage.open(name) as file:
        return bytes(file.read())


def picture_digests(study_id: int) -> Iterator[str]:
    return iter(sorted(set(Picture.objects.filter(study=study_id).values_list("digest", flat=True))))
