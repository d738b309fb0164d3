"""Bringing a study folder, tables or another tool's files in."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from evaluations.errors import Invalid
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.importers.sources import TABLES
from reviewapp.cli.output import show


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="FOLDER | FILE…", help="A study folder or its zip, or files.")],
    study: Annotated[str | None, typer.Option(metavar="SLUG", help="For a folder, it overrides study.toml.")] = None,
    table: Annotated[str | None, typer.Option("--as", metavar="TABLE", help=", ".join(TABLES))] = None,
    origin: Annotated[str | None, typer.Option(metavar="O", help="Who made the labels: human, model or rule.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="E", help="Such as cp1250, if it cannot be told.")] = None,
) -> None:
    """Import a study folder, tables, or another tool's files: all of the rows, or none."""
    if missing := [str(path) for path in paths if not path.exists()]:
        raise Invalid(f"There is no folder or file {', '.join(missing)}.")
    is_folder = any(path.is_dir() or path.suffix.lower() == ".zip" for path in paths)
    if is_folder and (len(paths) > 1 or table):
        raise Invalid("Import a study folder or its zip by itself, and without --as.")
    origin, table = origin and origin.lower(), table and table.lower()
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}: {task.completed:,} rows read"), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)

        def progress(rows: int, message: str) -> None:
            bar.update(task, completed=rows, description=message)

        if is_folder:
            summary = import_folder(paths[0], study, origin=origin, encoding=encoding, progress=progress)
        elif study is None:
            raise Invalid("Say which study the files are for, with --study SLUG. To create one, give its folder.")
        else:
            summary = import_files(paths, study, table=table, origin=origin, encoding=encoding, progress=progress)
    show("\n".join(summary.lines()))
