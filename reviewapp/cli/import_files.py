"""The part of `import` that takes tables, documents and other tools' files. A study folder needs none of it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from evaluations.errors import Invalid
from evaluations.importers.files import Files, open_files
from evaluations.importers.load import Progress
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.mapping.mapped import Instructions
from evaluations.importers.mapping.roles import WIDE
from evaluations.importers.preview import MOST_NAMED, Walk
from evaluations.importers.run import import_rows
from evaluations.importers.summary import Summary
from reviewapp.cli.output import show


def read_instructions(
    table: str | None,
    wide: str | None,
    columns: list[str] | None,
    fixed: list[str] | None,
    values: list[str] | None,
    header: bool | None,
) -> Instructions:
    """Read the options that say what a table's columns and values are."""
    if wide and f"each_{wide.lower()}" not in WIDE:
        raise Invalid(f'--wide takes {", ".join(WIDE.values())}, not "{wide}".')
    flags = Flags(table and table.lower(), _pairs(columns, last=True), wide and wide.lower(), _pairs(fixed), header)
    return Instructions(flags, values=_values(values))


def import_files(
    paths: list[Path],
    study: str,
    instructions: Instructions,
    progress: Progress,
    *,
    finished: bool,
    accept_masking: bool,
    dry_run: bool,
) -> Summary:
    with open_files(paths, study, instructions) as files:
        if dry_run:
            show("\n".join(_look_ahead(files, progress)))
        contents = replace(files.read().contents, finished=finished, accept_masking=accept_masking, dry_run=dry_run)
        return import_rows(files.target, contents, progress=progress)


def _look_ahead(files: Files, progress: Progress) -> Iterator[str]:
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
