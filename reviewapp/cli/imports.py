"""Bringing a study folder, tables or another tool's files in."""

import gc
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from evaluations.errors import Invalid
from evaluations.importers.arrangement import WIDE
from evaluations.importers.files import Arrange, import_files
from evaluations.importers.folder import import_folder
from evaluations.importers.proposal import correct, name_columns
from evaluations.importers.sorted_files import is_study_folder
from evaluations.importers.sources import TABLES
from reviewapp.cli.output import show


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="FOLDER | FILE…", help="A study folder or its zip, or files.")],
    study: Annotated[str | None, typer.Option(metavar="SLUG", help="For a folder, it overrides study.toml.")] = None,
    table: Annotated[str | None, typer.Option("--as", metavar="TABLE", help=", ".join(TABLES))] = None,
    origin: Annotated[str | None, typer.Option(metavar="O", help="Who made the labels: human, model or rule.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="E", help="Such as cp1250, if it cannot be told.")] = None,
    wide: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="Each column that is left stands for a tool, reviewer, question or model."),
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ROLE", help='What a column is; "NAME=" keeps it as metadata.')
    ] = None,
    fixed: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="The question, reviewer, tool or model of every row."),
    ] = None,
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
    if is_folder and (len(paths) > 1 or table or wide or column or fixed):
        raise Invalid("Import a study folder or its zip by itself, and without --as, --wide, --column or --set.")
    origin, table = origin and origin.lower(), table and table.lower()
    arrange = (
        _arranging(table, wide and wide.lower(), _pairs(column), _pairs(fixed)) if wide or column or fixed else None
    )
    # An import makes millions of tuples and few cycles, so looking for cycles as often as usual is wasted time.
    gc.set_threshold(500_000)
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}: {task.completed:,} rows read"), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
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
            )
        elif study is None:
            raise Invalid("Say which study the files are for, with --study SLUG. To create one, give its folder.")
        else:
            summary = import_files(
                paths,
                study,
                table=table,
                arrange=arrange,
                origin=origin,
                encoding=encoding,
                progress=progress,
                finished=finished,
                accept_masking=accept_masking,
            )
    show("\n".join(summary.lines()))


def _arranging(table: str | None, wide: str | None, columns: dict[str, str], fixed: dict[str, str]) -> Arrange:
    if wide and f"each_{wide}" not in WIDE:
        raise Invalid(f'--wide takes tool, reviewer, question or model, not "{wide}".')
    return lambda profile, questions: correct(profile, name_columns(profile, questions, table), columns, wide, fixed)


def _pairs(options: list[str] | None) -> dict[str, str]:
    if bad := [option for option in options or () if "=" not in option]:
        raise Invalid(f'Write "{bad[0]}" with an equals sign, as in --column Body=text or --set question=correct.')
    return {name.strip(): value.strip() for name, _, value in (option.partition("=") for option in options or ())}
