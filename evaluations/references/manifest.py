"""manifest.json, which lets anyone check that a set is as it was frozen."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from evaluations import __version__
from evaluations.errors import Invalid, Problem
from evaluations.formats.versions import REFERENCE_SET, check_format
from evaluations.models import ReferenceSet
from evaluations.schemes.validation import refusing

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 1_000_000

# A bare name, so that a manifest cannot point outside its folder.
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]


class _Numbered(BaseModel):
    format: int


class Manifest(_Numbered):
    study: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
    version: int
    files: Annotated[dict[FileName, str], Field(min_length=1)]


@dataclass(frozen=True)
class Verified:
    manifest: Manifest
    sha256: str
    unlisted: list[str]


def write_manifest(reference: ReferenceSet, folder: Path) -> str:
    """List every file that the folder holds, and give the set's hash, which is the manifest's own."""
    manifest = {
        "format": REFERENCE_SET,
        "study": reference.study.slug,
        "title": reference.study.title,
        "version": reference.number,
        "source": reference.source,
        "frozen_at": reference.frozen_at.isoformat(),
        "blindreview": __version__,
        "counts": reference.counts,
        "files": {path.name: _sha256(path) for path in sorted(folder.iterdir())},
    }
    (folder / MANIFEST).write_bytes(f"{json.dumps(manifest, indent=2, ensure_ascii=False)}\n".encode())
    return _sha256(folder / MANIFEST)


def verify(folder: Path) -> Verified:
    """Check a set against its manifest, and refuse with every file that is missing or changed."""
    path = folder / MANIFEST
    if not path.is_file():
        raise Invalid(Problem(f"no {MANIFEST} here. Give the folder of a reference set, unzipped", file=str(folder)))
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise Invalid(Problem("too large to be a reference set's manifest", file=MANIFEST))
    content = path.read_bytes()
    with refusing(MANIFEST):
        check_format(_Numbered.model_validate_json(content).format, REFERENCE_SET, MANIFEST)
        manifest = Manifest.model_validate_json(content)
    problems = []
    for name, expected in manifest.files.items():
        if not (folder / name).is_file():
            problems.append(Problem("missing", file=name))
        elif _sha256(folder / name) != expected:
            problems.append(Problem("changed since it was frozen: its SHA-256 is not the manifest's", file=name))
    if problems:
        raise Invalid(problems)
    unlisted = {each.name for each in folder.iterdir()} - {MANIFEST, *manifest.files}
    return Verified(manifest, _sha256(path), sorted(unlisted))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
