"""The pictures that a table names or holds, stored as they are redrawn."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from evaluations.conversations.blocks import as_list, as_text, member, picture
from evaluations.conversations.turns import Content, Omitted, Picture, Unshown
from evaluations.corpus.batches import store_file
from evaluations.errors import Invalid
from evaluations.formats import cells, pictures
from evaluations.formats.archives import resolve
from evaluations.importers.load import Load
from evaluations.models import Picture as StoredPicture

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+.-]+:)?//", re.IGNORECASE)


def named_pictures(cell: Any, folder: Path | None) -> list[Picture]:
    """Read an `images` cell: a list, or paths that are parted by new lines, semicolons, bars or commas."""
    if isinstance(cell, str) and cell.lstrip().startswith("[") and cell.rstrip().endswith("]"):
        cell = cells.json_value(cell if '"' in cell else cell.replace("'", '"'))
    elif isinstance(cell, str):
        cell = _split(cell.strip(), folder, "\n;|,")
    names = (as_text(member(each, "bytes", "path", "url") or each).strip() for each in as_list(cell))
    return [picture(name) for name in names if name]


def _split(text: str, folder: Path | None, marks: str) -> list[str]:
    is_address = text.startswith("data:") or _ADDRESS.match(text)
    if not marks or (is_address and "\n" not in text) or _is_file(folder, text):
        return [text]
    return [name for part in text.split(marks[0]) for name in _split(part.strip(), folder, marks[1:])]


def _is_file(folder: Path | None, name: str) -> bool:
    try:
        return bool(folder and resolve(folder, name))
    except Invalid:
        return False


class PictureStore:
    """Stores one table's pictures with its import, each once."""

    def __init__(self, load: Load, folder: Path | None) -> None:
        self._load, self._folder = load, folder
        self._files: dict[Path, tuple[Content, ...]] = {}
        # A case's picture is often repeated in each of its outputs.
        self._inline = lru_cache(maxsize=8)(self._store_inline)

    def store(self, content: tuple[Content, ...]) -> tuple[Content, ...]:
        """Store the pictures among some content, and give it with their digests. Raises `Invalid` for a bad file."""
        stored = (self._picture(piece.source) if isinstance(piece, Picture) else (piece,) for piece in content)
        return tuple(piece for pieces in stored for piece in pieces)

    def _picture(self, source: str) -> tuple[Content, ...]:
        if _ADDRESS.match(source):
            host = re.split("[/?#]", source.partition("//")[2])[0].rpartition("@")[2]
            self._load.left_out[f"Pictures at {host[:60] or 'an address'}, since no address is ever fetched"] += 1
            return (Omitted.of(Unshown.PICTURE, source),)
        if source.startswith("data:"):
            try:
                return self._inline(source)
            # Logs cut long values short, and their users cannot mend them.
            except (Invalid, ValueError) as error:
                cause = error if isinstance(error, Invalid) else "it is not whole base64"
                self._load.left_out[f"Pictures that could not be read ({cause})"] += 1
                return (Omitted.of(Unshown.PICTURE, source),)
        if self._folder is None:
            raise Invalid(f"the picture {source[:200]!r} did not come with this table")
        if (path := resolve(self._folder, source[:1000])) not in self._files:
            with path.open("rb") as file:
                data = file.read(pictures.MOST_BYTES + 1)
            try:
                self._files[path] = self._store(data)
            except Invalid as error:
                raise Invalid(f"the picture {source!r} cannot be used: {error}") from None
            self._load.files_read.add(path)
        return self._files[path]

    def _store_inline(self, url: str) -> tuple[Content, ...]:
        return self._store(pictures.read_data_url(url))

    def _store(self, data: bytes) -> tuple[Content, ...]:
        load = self._load
        load.report("Reading pictures")
        png, digest, has_more = pictures.redraw(data)
        if not StoredPicture.everything.filter(study=load.study, digest=digest, batch=load.batch).exists():
            load.insert(StoredPicture, ("digest", "file"), [(digest, store_file(load.batch, png, f"{digest}.png"))])
        if not has_more:
            return (Picture(digest),)
        load.left_out["All but the first frame of moving pictures"] += 1
        return Picture(digest), Omitted.of(Unshown.VIDEO, data.hex())
