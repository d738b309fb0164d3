"""Single files: tables for a study that exists, or another tool's files, which may also start one."""

import re
from collections.abc import Sequence
from pathlib import Path

from evaluations.errors import Invalid, Problem
from evaluations.formats import foreign, limits
from evaluations.formats.tables import read_table
from evaluations.importers.definition import Definition
from evaluations.importers.load import Progress
from evaluations.importers.run import Delivery, import_rows
from evaluations.importers.settling import recover
from evaluations.importers.sources import TABLES, Source, file_source, missing_columns
from evaluations.importers.summary import Summary
from evaluations.models import Study, User
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import read_scheme
from evaluations.schemes.validation import refusing
from evaluations.studies.lifecycle import find_study


def import_files(
    paths: Sequence[Path],
    slug: str,
    *,
    table: str | None = None,
    origin: str | None = None,
    encoding: str | None = None,
    by: User | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Import these files together. Without `table`, each file's content, name or columns say what it is."""
    if table is not None and table not in TABLES:
        raise Invalid(f'"{table}" is not one of the tables: {", ".join(TABLES)}.')
    for path in paths:
        limits.check_size(path, str(path), limits.FILE_BYTES)
    recover(slug)
    others = [] if table else [path for path in paths if foreign.recognise(path)]
    kinds = {path: table or guess_table(path, encoding) for path in paths if path not in others}
    sources = [file_source(kind, path, origin=origin, encoding=encoding) for path, kind in kinds.items()]
    notes = [f"Read {path.name} as {kind}." for path, kind in kinds.items() if not table and path.stem != kind]
    if not others:
        return import_rows(find_study(slug), Delivery(sources, notes=notes), by=by, progress=progress)

    conversion = foreign.convert(others)
    if conversion.needs_origin and not origin:
        cause = f"{conversion.source} does not say who made these labels; give their origin (human, model or rule)"
        raise Invalid(Problem(f"{cause} with --origin", others[0].name))
    definition = _definition(conversion, slug)
    delivery = Delivery(
        [*(Source(kind, rows, origin) for kind, rows in conversion.tables.items()), *sources],
        notes=[f"Recognised the files of {conversion.source}.", *conversion.notes, *notes],
        facts=definition.protocol,
    )
    target = find_study(slug) if Study.objects.filter(slug=slug).exists() else definition
    return import_rows(target, delivery, by=by, progress=progress)


def guess_table(path: Path, encoding: str | None = None) -> str:
    """The table that a file is named after, or else the one whose columns it has."""
    if path.stem.lower() in TABLES:
        return path.stem.lower()
    columns = read_table(path, {name for each in TABLES.values() for name in each.names}, encoding=encoding).columns
    fitting = [kind for kind in TABLES if not missing_columns(kind, [*columns, "origin"])]
    named = [kind for kind in TABLES if kind in re.findall("[a-z]+", path.stem.lower())]
    if fitting == ["cases", "outputs", "probes"]:
        return "probes"
    if fitting == ["cases", "outputs"]:
        return "outputs"
    # With a question, a table that fits only as cases is more likely to be labels that lack a column.
    if len(fitting) == 1 and not (fitting == ["cases"] and "question" in columns):
        return fitting[0]
    if len(named) == 1:
        return named[0]
    raise Invalid(Problem(f"its columns do not say which table it is; give --as {' | '.join(TABLES)}", path.name))


def _definition(conversion: foreign.Conversion, slug: str) -> Definition:
    with refusing():
        settings = {"reviewers": conversion.reviewers, "tools": conversion.tools, "models": conversion.models}
        protocol = Protocol.model_validate(settings)
    return Definition(slug, slug, protocol, tuple(map(read_scheme, conversion.questions)))
