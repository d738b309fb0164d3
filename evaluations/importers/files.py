"""Loose files: tables and documents for a study that exists, or another tool's files, which may also start one."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from evaluations.errors import Invalid, Problem
from evaluations.formats import foreign
from evaluations.formats.tables import read_table
from evaluations.formats.text import check_encoding
from evaluations.importers.arrangement import Arrangement, ReadingContext, arranged_sources
from evaluations.importers.definition import Definition
from evaluations.importers.load import Progress
from evaluations.importers.proposal import Profile, describe, name_columns, open_table
from evaluations.importers.recovery import wait_for_new_study
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sorted_files import SortedFiles, sort_files
from evaluations.importers.sources import COLUMN_NAMES, TABLES, Source, file_source, missing_columns
from evaluations.importers.summary import Summary
from evaluations.models import Study, User
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.schemes.validation import refusing
from evaluations.studies.lifecycle import find_study
from evaluations.studies.questions import current_questions

# Called for each table in turn, with the study's questions.
Arrange = Callable[[Profile, Sequence[Scheme]], Arrangement]


def import_files(
    paths: Sequence[Path],
    slug: str,
    *,
    table: str | None = None,
    arrange: Arrange | None = None,
    origin: str | None = None,
    encoding: str | None = None,
    by: User | None = None,
    progress: Progress | None = None,
    finished: bool = False,
    accept_masking: bool = False,
    upload: str = "",
) -> Summary:
    """Import these files together. Without `table` or `arrange`, a file's content, name or columns say what it is."""
    if table is not None and table not in TABLES:
        raise Invalid(f'"{table}" is not one of the tables: {", ".join(TABLES)}.')
    if encoding:
        check_encoding(encoding)
    with sort_files(paths, all_tables=table is not None) as by_kind:
        wait_for_new_study(slug)
        sources: list[Source] = []
        notes: list[str] = []
        facts = None
        if by_kind.foreign:
            conversion = _convert(by_kind.foreign, origin)
            sources += (Source(kind, rows, origin) for kind, rows in conversion.tables.items())
            notes += [f"Recognised the files of {conversion.source}.", *conversion.notes]
            facts = _definition(conversion, slug)
        target = facts if facts and not Study.objects.filter(slug=slug).exists() else find_study(slug)
        asked = [each.scheme for each in current_questions(target)] if isinstance(target, Study) else target.questions
        sources += _own_sources(
            by_kind, table, arrange, ReadingContext(asked, by_kind.documents, origin, encoding, notes)
        )
        if not sources:
            raise Invalid("There is no table, document or evaluation log among these files.")
        others = [(by_kind.documents.folder / name, name) for name in by_kind.documents.names]
        others += [(path, path.name) for path in by_kind.unread]
        delivery = ImportContents(
            sources,
            others,
            notes,
            facts=facts.protocol if facts else None,
            finished=finished,
            accept_masking=accept_masking,
            upload=upload,
        )
        return import_rows(target, delivery, by=by, progress=progress)


def _convert(paths: Sequence[Path], origin: str | None) -> foreign.Conversion:
    conversion = foreign.convert(paths)
    if conversion.needs_origin and not origin:
        cause = f"{conversion.source} does not say who made these labels; give their origin (human, model or rule)"
        raise Invalid(Problem(f"{cause} with --origin", paths[0].name))
    return conversion


def _own_sources(
    by_kind: SortedFiles, kind: str | None, arrange: Arrange | None, setting: ReadingContext
) -> list[Source]:
    """Turn a user's own tables and documents into sources.

    Documents become cases by themselves, unless a table says which cases they belong to.
    """
    sources, listed = [], False
    for path in by_kind.tables:
        table = open_table(path, setting.encoding)
        if not (arrange or by_kind.documents) and ("case" in table.columns or not table.columns):
            found = kind or guess_table(path, setting.encoding)
            sources.append(file_source(found, path, origin=setting.origin, encoding=setting.encoding))
            setting.notes.extend([f"Read {path.name} as {found}."] if not kind and path.stem != found else [])
            continue
        profile = Profile.of(table)
        arrangement = arrange(profile, setting.questions) if arrange else name_columns(profile, setting.questions, kind)
        sources += arranged_sources(table, arrangement, setting)
        setting.notes.append(describe(profile, arrangement))
        listed |= arrangement.lists_documents
    if by_kind.documents and not listed:
        sources.append(by_kind.documents.as_cases(setting.encoding))
    return sources


def guess_table(path: Path, encoding: str | None = None) -> str:
    """The table that a file is named after, or else the one whose columns it has."""
    if path.stem.lower() in TABLES:
        return path.stem.lower()
    columns = read_table(path, COLUMN_NAMES, encoding=encoding).columns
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
