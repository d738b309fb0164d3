"""Writing a whole study out."""

from pathlib import Path
from typing import Annotated

import typer

from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.studies.lifecycle import find_study
from reviewapp.cli.output import say, show


def export(
    slug: Annotated[str, typer.Argument(metavar="SLUG")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    kind: Annotated[Format, typer.Option("--format", help="Of the tables.", case_sensitive=False)] = Format.JSONL,
) -> None:
    """Write the whole study as a study folder. This is logged as an unblinding, and is a look at a sealed split."""
    export_folder(find_study(slug), folder, kind)
    say("The export names tools, models and reviewers, and is logged as an unblinding.")
    show(f'Exported "{slug}" to {folder}.')
