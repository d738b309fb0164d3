"""Pictures as addresses that hold them, for a report's file, which may fetch nothing."""

from base64 import b64encode

from evaluations.corpus.pictures import read_picture
from evaluations.errors import NotFound
from evaluations.models import Study

# For all the pictures of one file, so that it can still be mailed.
MOST_BYTES = 10_000_000


class EmbeddedPictures:
    """Gives a picture's address by its digest. It is empty if the picture is gone, or the file is full."""

    def __init__(self, slug: str) -> None:
        self._slug, self._room = slug, MOST_BYTES

    def __call__(self, digest: str) -> str:
        if self._room <= 0:
            return ""
        try:
            picture = read_picture(Study.objects.get(slug=self._slug).pk, digest)
        except (NotFound, Study.DoesNotExist):
            return ""
        self._room -= len(picture)
        return f"data:image/png;base64,{b64encode(picture).decode()}"
