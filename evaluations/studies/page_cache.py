"""Keeps what was drawn or read of documents' pages in the default storage. All of it can be made again."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage

from evaluations import __version__
from evaluations.models import Document, Study

FOLDER = "page-cache/"


def cached(document: Document, name: str, make: Callable[[], bytes]) -> bytes:
    """Give what is kept under a name for a document's file, and otherwise make and keep it."""
    # Another release may draw and read otherwise.
    place = f"{_folder(document.study_id, document.original)}{__version__}-{name}"
    with suppress(OSError), default_storage.open(place) as kept:
        # A power cut can leave a file empty.
        if content := bytes(kept.read()):
            return content
    content = make()
    # A full disk is no reason to withhold the page.
    with suppress(OSError):
        _store(place, content)
        # A deletion that began meanwhile may have emptied the cache already.
        owners = Document.everything.filter(study=document.study_id, pk=document.pk)
        if not owners.exclude(study__state=Study.State.DELETING).exists():
            drop_cached(document.study_id, document.original)
    return content


def drop_cached(study_id: int, original: str = "") -> None:
    """Delete what is kept for one file, or for the whole study."""
    for name in list(_files(_folder(study_id, original))):
        default_storage.delete(name)


def _folder(study_id: int, original: str) -> str:
    return f"{FOLDER}{study_id}/" + (f"{sha256(original.encode()).hexdigest()[:32]}/" if original else "")


def _files(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in folders:
            yield from _files(f"{folder}{name}/")


def _store(place: str, content: bytes) -> None:
    """Store a file so that nobody reads half of it, and so that two who store it at once leave one."""
    if isinstance(default_storage, FileSystemStorage):
        draft = Path(default_storage.path(f"{place}.{uuid4().hex}"))
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(default_storage.path(place))
        finally:
            draft.unlink(missing_ok=True)
    elif (stored := default_storage.save(place, ContentFile(content))) != place:
        default_storage.delete(stored)
