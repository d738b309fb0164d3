"""A study folder, or its zip: study.toml and up to six tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from evaluations.errors import Invalid, Problem
from evaluations.formats.archives import list_files, unpack
from evaluations.formats.tables import SUFFIXES, read_table
from evaluations.formats.writers import without_formula_mark
from evaluations.importers import history
from evaluations.importers.definition import FILE, read_definition
from evaluations.importers.load import Progress
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sources import TABLES, Source, SourceRow, file_source
from evaluations.importers.summary import Summary
from evaluations.importers.tool_naming import Naming, check_tool_name
from evaluations.models import Study, User
from evaluations.schemes.protocol import Protocol
from evaluations.scratch import scratch_folder


def import_folder(
    path: Path | str,
    slug: str | None = None,
    by: User | None = None,
    *,
    origin: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
    state: str = Study.State.OPEN,
    finished: bool = False,
    accept_masking: bool = False,
    replace_rows: bool = False,
    upload: str = "",
    dry_run: bool = False,
    tool: str | None = None,
) -> Summary:
    """Create the folder's study, or add its new rows to the study that has its slug."""
    path = Path(path)
    if not path.exists():
        raise Invalid(Problem("there is no such folder or file", str(path)))
    with scratch_folder() as scratch:
        folder = path if path.is_dir() else unpack(path, scratch)
        files = {file: file.relative_to(folder).as_posix() for file in list_files(folder)}
        settings = _take(files, {FILE})
        if settings is None:
            raise Invalid(Problem(f"a study folder needs a {FILE}", str(path)))
        definition = read_definition(settings, slug)
        past, sources = _take(files, {history.FILE}), []
        naming = Naming(name) if (name := check_tool_name(tool, definition.slug)) else None
        if naming and past:
            raise Invalid(Problem("an export keeps its tools' names, so import it without a name", str(path)))
        for table in TABLES:
            if file := _take(files, {table + suffix for suffix in SUFFIXES}):
                source = file_source(table, file, origin=origin, encoding=encoding, has_tool=bool(naming))
                source = replace(naming.rename(source) if naming else source, exported=bool(past))
                is_exported_csv = past and file.suffix == ".csv"
                sources.append(replace(source, rows=_as_written(source.rows)) if is_exported_csv else source)
        if past and "feedback" not in definition.protocol.model_fields_set:
            # An export of 0.1.0. No reviewer could read its leads' reasons, or these columns.
            definition = replace(definition, protocol=definition.protocol.model_copy(update={"feedback": False}))
            sources = [replace(source, hidden=frozenset({"messages", "images"})) for source in sources]
        if past:
            # An export's statuses are worked out again from its answers.
            _take(files, {f"items{suffix}" for suffix in SUFFIXES})
        exists = Study.objects.filter(slug=definition.slug).exists()
        delivery = ImportContents(
            sources,
            list(files.items()),
            history=Source("history", _history_rows(past), folder=folder) if past else None,
            facts=Protocol(tools=definition.protocol.tools) if exists and definition.protocol.tools else None,
            naming=naming,
            finished=finished,
            accept_masking=accept_masking,
            replace=replace_rows,
            upload=upload,
            dry_run=dry_run,
        )
        return import_rows(definition, delivery, by=by, progress=progress, state=state)


def _history_rows(path: Path) -> Iterator[SourceRow]:
    for number, cells in read_table(path).rows():
        yield path.name, number, cells


def _as_written(rows: Iterable[SourceRow]) -> Iterator[SourceRow]:
    """Take the formula mark off each cell.

    Left in, the mark that keeps a text from being a formula would shift every span into that text.
    """
    for file, number, cells in rows:
        yield file, number, {column: without_formula_mark(cell) for column, cell in cells.items()}


def _take(files: dict[Path, str], names: set[str]) -> Path | None:
    """Remove from `files` the one with any of these names, in any letter case."""
    found = [file for file, name in files.items() if name.lower() in names]
    if len(found) > 1:
        raise Invalid(f"{' and '.join(file.name for file in found)} are the same table. Keep one of them.")
    if found:
        del files[found[0]]
    return found[0] if found else None
