"""Freezing a reference set, and checking one."""

from pathlib import Path
from typing import Annotated

import typer

from evaluations.references import manifest
from evaluations.references.freeze import freeze_to_folder
from evaluations.studies.lifecycle import find_study
from reviewapp.cli.output import say, show


def freeze(
    slug: Annotated[str, typer.Argument(metavar="SLUG")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
) -> None:
    """Make the next reference set and write it. This is logged as an unblinding, and is a look at a sealed split."""
    reference = freeze_to_folder(find_study(slug), folder)
    counts = reference.counts
    statuses = ", ".join(f"{count:,} {status}" for status, count in counts["status"].items())
    say("The set holds what reviewers may not know, and writing it is logged as an unblinding.")
    show(f"Froze {slug} {reference.name} in {folder}")
    show(f"Items: {counts['items']:,} ({statuses})")
    show(f"Cases: {counts['cases']:,}, and {counts['excluded_cases']:,} excluded")
    show(f"SHA-256: {reference.sha256}")


def verify(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A reference set, unzipped.")],
) -> None:
    """Check a reference set against its manifest."""
    found = manifest.verify(folder)
    for name in found.unlisted:
        say(f"{name} is not part of the set, and was not checked.")
    show(f"{found.manifest.study} v{found.manifest.version}: all {len(found.manifest.files)} files match the manifest")
    show(f"SHA-256: {found.sha256}")
    say("To rule out a changed manifest, compare that hash with the one on the study's Reference sets tab.")
