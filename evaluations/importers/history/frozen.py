"""Restores an export's reference sets: each one's zip as it was, and the rows that reports score against."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, Field

from evaluations.corpus import batches
from evaluations.corpus.chunks import steps
from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import open_zip, resolve
from evaluations.importers.labels import ORIGINS
from evaluations.importers.load import Load, Values
from evaluations.importers.rows import Row
from evaluations.importers.targets import Target, read_label
from evaluations.models import ArchivePart, Copy, FrozenItem, ReferenceSet
from evaluations.models.bulk import insert
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.schemes.status import Status
from evaluations.schemes.validation import refusing

COLUMNS = ("item", "status", "label", "origin", "family", "split", "spans", "reason", *RULING_FLAGS)

# Each row's item and spans.
Locate = Callable[[list[Row]], list[tuple[Target, list[list[int]]]]]


class _Manifest(BaseModel):
    version: Annotated[int, Field(ge=1, lt=10**9)]
    source: Literal["review", "imported"]
    frozen_at: AwareDatetime
    counts: dict[str, Any]


class FrozenSets:
    def __init__(self, load: Load, folder: Path, locate: Locate) -> None:
        self._load, self._folder, self._locate = load, folder, locate
        # By the set's name. Its copy is None if its entry was refused.
        self._copies: dict[str, Copy | None] = {}
        self._items: dict[str, dict[int | None, Values]] = {}

    def sets(self, rows: list[Row]) -> None:
        for row in rows:
            if (name := row.need("set")) in self._copies:
                row.refuse("set", "an earlier entry gives this set")
            elif row.need("file") and row.need("sha256"):
                self._copies[name], self._items[name] = row.read("file", partial(self._restore, row)), {}

    def items(self, rows: list[Row]) -> None:
        for row, (target, spans) in zip(rows, self._locate(rows), strict=True):
            if (name := row.need("set")) not in self._copies:
                row.refuse("set", "no earlier entry gives this set")
            label = row.read("label", partial(read_label, target.scheme)) if target.scheme and row.has("label") else ""
            said = (row.one_of("status", tuple(Status)), label, row.one_of("origin", (*ORIGINS, "mixed")))
            grouping = (row.need("family"), row.key("split"))
            flags = [row.flag(flag) for flag in RULING_FLAGS]
            if row.sound:
                self._items[name][target.item] = (target.item, *said, *grouping, spans, row.text("reason"), *flags)

    def store_items(self) -> None:
        """Store each set's items in the order of this study's, on which comparing two sets relies."""
        for name, copy in self._copies.items():
            for step in steps(sorted(self._items[name].values()) if copy else ()):
                with batches.batch_transaction(self._load.batch):
                    insert(FrozenItem, COLUMNS, step, study=self._load.study.pk, copy=copy and copy.pk)

    def _restore(self, row: Row, cell: Any) -> Copy:
        load, path = self._load, resolve(self._folder, str(cell))
        manifest = _read_manifest(path, row.key("sha256"))
        if row.key("set") != f"v{manifest.version}":
            raise Invalid(f"{path.name} holds v{manifest.version}, not {row.key('set')}")
        by = load.reviewer_id(row) if row.has("reviewer") else None
        with batches.batch_transaction(load.batch):
            copy = Copy.objects.create(study=load.study, number=manifest.version)
            ReferenceSet.objects.create(
                study=load.study,
                copy=copy,
                number=manifest.version,
                frozen_by_id=by,
                sha256=row.key("sha256"),
                size=path.stat().st_size,
                **manifest.model_dump(exclude={"version"}),
            )
        with path.open("rb") as file:
            while content := file.read(limits.MEGABYTE):
                with batches.batch_transaction(load.batch):
                    ArchivePart.objects.create(study=load.study, copy=copy, content=content)
        load.files_read.add(path)
        return copy


def _read_manifest(path: Path, expected: str) -> _Manifest:
    with open_zip(path, path.name) as archive:
        if "manifest.json" not in archive.namelist():
            raise Invalid(Problem("this is not a reference set", path.name))
        with archive.open("manifest.json") as file:
            content = file.read(limits.MEGABYTE)
    if sha256(content).hexdigest() != expected:
        raise Invalid(Problem("this is not the set that was exported: its SHA-256 differs", path.name))
    with refusing(path.name):
        return _Manifest.model_validate_json(content)
