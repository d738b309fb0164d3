"""Bringing a study folder, tables or another tool's files in."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from evaluations.errors import Invalid, Refusal
from evaluations.importers.definition import is_study_folder
from evaluations.importers.folder import import_folder
from evaluations.importers.sources import TABLES
from reviewapp.cli.output import show


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="FOLDER | FILE…", help="A study folder or its zip, or files.")],
    study: Annotated[str | None, typer.Option(metavar="SLUG", help="For a folder, it overrides study.toml.")] = None,
    tool: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name of the tool or version whose outputs these are.")
    ] = None,
    table: Annotated[str | None, typer.Option("--as", metavar="TABLE", help=", ".join(TABLES))] = None,
    origin: Annotated[str | None, typer.Option(metavar="O", help="Who made the labels: human, model or rule.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="E", help="Such as cp1250, if it cannot be told.")] = None,
    wide: Annotated[
        str | None,
        typer.Option(
            metavar="WHAT", help="Each column that is left stands for a tool, reviewer, question, model or case."
        ),
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ROLE", help='What a column is; "NAME=" keeps it as metadata.')
    ] = None,
    fixed: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="[COLUMN:]NAME=VALUE",
            help="The question, reviewer, tool or model of all rows or a column.",
        ),
    ] = None,
    value: Annotated[
        list[str] | None,
        typer.Option(metavar="[TOPIC:]VALUE=MEANING", help='What a value in the cells means; "VALUE=" leaves it out.'),
    ] = None,
    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether a sheet's first row names its columns.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say how it would be read and what it would add, and store nothing.")
    ] = False,
    replace_rows: Annotated[
        bool, typer.Option("--replace", help="Let a case, output or prediction that differs replace the earlier one.")
    ] = False,
    finished: Annotated[
        bool, typer.Option("--finished", help="Close the study on its labels: the review was done elsewhere.")
    ] = False,
    accept_masking: Annotated[
        bool, typer.Option("--accept-masking", help="Accept the masking as it stands, so that the study opens.")
    ] = False,
) -> None:
    """Import a study folder, tables, documents or another tool's files. All of the rows go in, or none."""
    if missing := [str(path) for path in paths if not path.exists()]:
        raise Invalid(f"There is no folder or file {', '.join(missing)}.")
    is_folder = any(
        is_study_folder(path) or (study is None and (path.is_dir() or path.suffix == ".zip")) for path in paths
    )
    if is_folder and (len(paths) > 1 or table or wide or column or fixed or value):
        raise Invalid("Import a study folder or its zip by itself, without --as, --wide, --column, --set or --value.")
    origin = origin and origin.lower()
    # An import makes millions of tuples and few cycles, so looking for cycles as often as usual is wasted time.
    gc.set_threshold(500_000)
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}: {task.completed:,} rows read"), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with _telling_of_failure(None if dry_run else study), bar:
        task = bar.add_task("Starting", total=None)

        def progress(rows: int, message: str) -> None:
            bar.update(task, completed=rows, description=message)

        if is_folder:
            summary = import_folder(
                paths[0],
                study,
                origin=origin,
                encoding=encoding,
                progress=progress,
                finished=finished,
                accept_masking=accept_masking,
                replace_rows=replace_rows,
                dry_run=dry_run,
                tool=tool,
            )
        elif study is None:
            raise Invalid("Say which study the files are for, with --study SLUG. To create one, give its folder.")
        else:
            from reviewapp.cli.import_files import import_files, read_instructions  # It loads every tool's reader.

            given = read_instructions(table, wide, column, fixed, value, header)
            instructions = replace(given, origin=origin, encoding=encoding, tool=tool, replace=replace_rows)
            summary = import_files(
                paths, study, instructions, progress, finished=finished, accept_masking=accept_masking, dry_run=dry_run
            )
    show("\n".join([*summary.lines(), *(["Nothing was stored."] if dry_run else [])]))


@contextmanager
def _telling_of_failure(slug: str | None) -> Iterator[None]:
    try:
        yield
    except Refusal:
        from evaluations.notifying.watch import note_failed_import  # It loads the reports, which is slow.

        if slug:
            note_failed_import(slug)
        raise
