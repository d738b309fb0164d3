"""Listing a study's imports, and taking one back."""

from typing import Annotated

import typer

from evaluations.editing.import_undo import list_imports, undo_import
from evaluations.studies.backlog import catch_up
from evaluations.studies.lifecycle import find_study
from reviewapp.cli.output import show


def imports(
    slug: Annotated[str, typer.Argument(metavar="SLUG")],
    undo: Annotated[int | None, typer.Option(metavar="N", help="Take import N back. No answer is deleted.")] = None,
) -> None:
    """List a study's imports, or take one back that nobody has answered on."""
    study = find_study(slug)
    if undo is not None:
        done = undo_import(study, None, undo)
        catch_up(study)
        show("\n".join([f'Undid import {undo} of "{slug}".', *done.effects]))
        return
    lines = [
        f"{each.number:>3}  {each.at:%Y-%m-%d %H:%M} UTC  {each.by or 'operator'}  {each.rows}"
        + ("  (undone)" if each.undone_at else "")
        for each in list_imports(study, None)
    ]
    show("\n".join(lines) or f'Nothing has been imported into "{slug}".')
