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
from evaluations.importers.files import Files, open_files
from evaluations.importers.folder import import_folder
from evaluations.importers.load import Progress as OnProgress
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.mapping.mapped import Instructions
from evaluations.importers.mapping.roles import WIDE
from evaluations.importers.preview import MOST_NAMED, Walk
from evaluations.importers.run import import_rows
from evaluations.importers.sorted_files import is_study_folder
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
    if wide and f"each_{wide.lower()}" not in WIDE:
        raise Invalid(f'--wide takes {", ".join(WIDE.values())}, not "{wide}".')
    origin = origin and origin.lower()
    flags = Flags(table and table.lower(), _pairs(column, last=True), wide and wide.lower(), _pairs(fixed), header)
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
            instructions = Instructions(
                flags, values=_values(value), origin=origin, encoding=encoding, tool=tool, replace=replace_rows
            )
            with open_files(paths, study, instructions) as files:
                if dry_run:
                    show("\n".join(_look_ahead(files, progress)))
                contents = replace(
                    files.read().contents, finished=finished, accept_masking=accept_masking, dry_run=dry_run
                )
                summary = import_rows(files.target, contents, progress=progress)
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


def _look_ahead(files: Files, progress: OnProgress) -> Iterator[str]:
    """What a dry run shows besides its summary."""
    walk = Walk(files, files.read(), progress)
    for profile in (sheet.profile for sheet in files.sheets if sheet.profile.encoding):
        yield f"{profile.name} is in {profile.encoding}."
    if unnamed := walk.unnamed_documents():
        yield f"Documents that no row names ({len(unnamed):,}): {', '.join(unnamed[:MOST_NAMED])}."
    if parts := list(walk.first_case()):
        yield "Reviewers would see, of the first case:"
        yield from (f"  {part.title}: {' '.join(part.text.split())}" for part in parts)
    for sheet, layout in zip(files.sheets, files.mapped.layouts(), strict=True):
        if layout and (hidden := layout.hidden(sheet.profile)):
            yield f"Hidden from reviewers in {sheet.profile.name}: {', '.join(hidden)}."


def _pairs(options: list[str] | None, last: bool = False) -> dict[str, str]:
    """Split each option at its first equals sign, or with `last` at its last, since a header may have one."""
    if bad := [option for option in options or () if "=" not in option]:
        raise Invalid(f'Write "{bad[0]}" with an equals sign, as in --column Body=text or --set question=correct.')
    pairs = (option.rpartition("=") if last else option.partition("=") for option in options or ())
    return {name.strip(): value.strip() for name, _, value in pairs}


def _values(options: list[str] | None) -> dict[str, dict[str, str]]:
    """Meanings by topic. A value may have a colon in it, so each is also taken whole."""
    values: dict[str, dict[str, str]] = {}
    for name, meaning in _pairs(options, last=True).items():
        topic, colon, value = name.partition(":")
        for own, each in (("", name), (topic, value))[: 1 + bool(colon)]:
            values.setdefault(own, {})[each] = meaning
    return values
