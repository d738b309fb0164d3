"""Loose files: tables and documents for a study that exists, or another tool's files, which may also start one."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from evaluations.errors import Invalid, NotFound, Problem
from evaluations.formats import foreign
from evaluations.formats.text import check_encoding
from evaluations.importers.definition import Definition
from evaluations.importers.known_rows import look_up_rows, read_prompts
from evaluations.importers.load import Progress
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.mapped import Instructions, MappedSheets, open_sheets
from evaluations.importers.mapping.new_questions import describe_question, make_key
from evaluations.importers.mapping.records import Setting
from evaluations.importers.mapping.tables import SheetReader, documents_as_cases
from evaluations.importers.recovery import wait_for_new_study
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sorted_files import SortedFiles, sort_files
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.summary import Summary
from evaluations.importers.tool_naming import check_tool_name
from evaluations.importers.waiting import awaited_cases, waiting_sources
from evaluations.models import Case, Study, User
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.schemes.validation import refusing
from evaluations.studies.lifecycle import find_study
from evaluations.studies.questions import current_questions


def import_files(
    paths: Sequence[Path],
    slug: str,
    *,
    table: str | None = None,
    origin: str | None = None,
    encoding: str | None = None,
    by: User | None = None,
    progress: Progress | None = None,
    finished: bool = False,
    accept_masking: bool = False,
    replace_rows: bool = False,
    tool: str | None = None,
) -> Summary:
    """Import these files together, as their content, names and columns say that they are to be read."""
    instructions = Instructions(Flags(table), origin=origin, encoding=encoding, tool=tool, replace=replace_rows)
    with open_files(paths, slug, instructions) as files:
        contents = replace(files.read().contents, finished=finished, accept_masking=accept_masking)
        return import_rows(files.target, contents, by=by, progress=progress)


@contextmanager
def open_files(paths: Sequence[Path], slug: str, instructions: Instructions) -> Iterator["Files"]:
    table = instructions.flags.table
    if table is not None and table not in TABLES:
        raise Invalid(f'"{table}" is not one of the tables: {", ".join(TABLES)}.')
    if instructions.encoding:
        check_encoding(instructions.encoding)
    with sort_files(paths, all_tables=table is not None) as by_kind:
        if not (by_kind.tables or by_kind.foreign or by_kind.documents):
            raise Invalid("There is no table, document or evaluation log among these files.")
        wait_for_new_study(slug)
        yield Files(by_kind, slug, replace(instructions, tool=check_tool_name(instructions.tool, slug)))


@dataclass(frozen=True)
class Reading:
    """One pass over the files. `setting` fills as the contents' rows are gone through."""

    contents: ImportContents
    setting: Setting
    # Those of the contents' notes that only put the mappings into words.
    descriptions: Sequence[str]


class Files:
    """An import's files, opened and mapped."""

    def __init__(self, by_kind: SortedFiles, slug: str, instructions: Instructions) -> None:
        self.by_kind, self.instructions = by_kind, instructions
        self.sheets = open_sheets(by_kind.tables, instructions)
        self.conversion = self._convert(slug) if by_kind.foreign else None
        self._facts = _definition(self.conversion, slug) if self.conversion else None
        is_new = self._facts and not Study.objects.filter(slug=slug).exists()
        self.target: Study | Definition = self._facts if self._facts and is_new else _find_target(slug)
        self.study = self.target if isinstance(self.target, Study) else None
        self._brought, self._replaced, asked = self._settle_questions()
        self.holdings = Holdings(self.study, asked, instructions.start.kind if instructions.start else None)
        self._awaited = awaited_cases(self.study)
        for each in self._awaited:
            self.holdings.learn(each.sheet, each.key, each.document)
        self.mapped = MappedSheets(self.sheets, self.holdings, by_kind.documents, instructions)

    def read(self) -> Reading:
        """Begin a pass over the files. Raises `Invalid` while something needed has not been said."""
        documents, setting = self.by_kind.documents, self.mapped.begin_pass()
        sources, notes = self._read_conversion()
        if setting.naming and self.conversion and not self.conversion.tools:
            sources = list(map(setting.naming.rename, sources))
        if not self.conversion:
            self.mapped.require_columns()
        readers = self.mapped.readers(setting)
        pairs = zip(readers, self.mapped.proposals, strict=True)
        descriptions = [line for reader, proposal in pairs for line in reader.describe(proposal.is_reused)]
        notes += [*descriptions, *filter(None, (reader.note_unkept() for reader in readers))]
        sources += [source for reader in readers if not reader.lacks_documents for source in reader.sources()]
        taken = self.conversion.files_read if self.conversion else frozenset()
        if not taken:
            sources += self._read_unlisted(readers, setting, notes)
        others = [(documents.folder / name, name) for name in documents.paths if documents.folder / name not in taken]
        contents = ImportContents(
            sources,
            [*others, *((path, path.name) for path in self.by_kind.unread)],
            [*notes, *map(describe_question, self.holdings.new)],
            facts=self._facts.protocol if self._facts else None,
            questions=[*self._brought, *self.holdings.new],
            replaced_questions=self._replaced,
            completions=setting.completions,
            waiting=[source for reader in readers if reader.lacks_documents for source in reader.sources()],
            late_notes=setting.notes,
            mappings=self.mapped.remember(),
            naming=setting.naming,
            replace=self.instructions.replace,
        )
        return Reading(contents, setting, descriptions)

    def _read_conversion(self) -> tuple[list[Source], list[str]]:
        """The tables of another tool's files, and the notes on them."""
        said, conversion = self.instructions, self.conversion
        if conversion is None:
            return [], []
        if conversion.needs_origin and not said.origin:
            cause = f"{conversion.source} does not say who made these labels; give their origin (human, model or rule)"
            raise Invalid(Problem(cause + " with --origin" * said.at_terminal, self.by_kind.foreign[0].name))
        sources = [Source(kind, rows, said.origin) for kind, rows in conversion.tables.items()]
        hints = conversion.hints if said.at_terminal else []
        return sources, [f"Recognised the files of {conversion.source}.", *conversion.notes, *hints]

    def _read_unlisted(self, readers: Sequence[SheetReader], setting: Setting, notes: list[str]) -> list[Source]:
        """The cases of documents that no sheet lists: an earlier sheet's that waited for them, or else one each."""
        documents = self.by_kind.documents
        placed = {each: name for each in self._awaited if (name := documents.find(each.document))}
        sheets = dict.fromkeys(each.sheet for each in placed)
        if any(reader.layout.lists_documents for reader in readers):
            for name in sheets.keys() - {sheet.profile.name for sheet in self.sheets}:
                notes.append(f"{name} waited for these documents, which another sheet lists. Import it again.")
            return []
        sources = []
        if self.study and placed:
            by_key = {each.key: name for each, name in placed.items()}
            sources = waiting_sources(self.study, documents.folder, by_key, setting.encoding)
            notes.append(f"The rows of {', '.join(sheets)} that waited for these documents came with them.")
            if still := len(self._awaited) - len(placed):
                notes.append(f"Cases whose documents have still not come: {still:,}.")
        # Where rows have pictures, a picture belongs to a row and is no document.
        names = documents.without_pictures() if any(reader.has_pictures for reader in readers) else documents.names
        taken = set(placed.values())
        left = [name for name in names if name not in taken]
        return [*sources, documents_as_cases(left, setting)] if left else sources

    def _convert(self, slug: str) -> foreign.Conversion:
        """Read another tool's files. What is said of a column that no table has is said of their fields or scores."""
        said, documents = self.instructions.flags.columns, self.by_kind.documents
        columns = {
            name: role for name, role in said.items() if not any(each.profile.find(name) for each in self.sheets)
        }
        paths = [documents.folder / name for name in documents.paths]
        version = foreign.Version(name, read_prompts(slug)) if (name := self.instructions.tool) else None
        are_versions = bool((start := self.instructions.start) and start.kind == "versions")
        return foreign.convert(self.by_kind.foreign, columns, partial(look_up_rows, slug), paths, version, are_versions)

    def _settle_questions(self) -> tuple[list[Scheme], Collection[str], list[Scheme]]:
        """The questions that a log brings, the keys of those that give way to them, and all that are then asked."""
        theirs = list(self._facts.questions) if self._facts else []
        if not self.study:
            return [], (), theirs
        own, replaced = [each.scheme for each in current_questions(self.study)], set()
        if theirs and not Case.everything.filter(study=self.study).exists() and not self.instructions.at_terminal:
            keys = {each.key.casefold() for each in theirs}
            replaced = {each.key for each in own if each.key.casefold() in keys} | set(self.instructions.stand_ins)
        elif self.conversion:
            used = {row.cells.get("question") for rows in self.conversion.tables.values() for row in rows}
            theirs = [each for each in theirs if each.key in used]
        own = [each for each in own if each.key not in replaced]
        theirs = [each for each in theirs if each.key.casefold() not in {scheme.key.casefold() for scheme in own}]
        for statement in self.instructions.start.statements if self.instructions.start else ():
            key = make_key(statement, [each.key for each in own + theirs])
            theirs.append(read_scheme({"key": key, "prompt": statement, "type": "evidence"}))
        return theirs, replaced, own + theirs


def _definition(conversion: foreign.Conversion, slug: str) -> Definition:
    with refusing():
        settings = {"reviewers": conversion.reviewers, "tools": conversion.tools, "models": conversion.models}
        protocol = Protocol.model_validate(settings)
    return Definition(slug, slug, protocol, tuple(map(read_scheme, conversion.questions)))


def _find_target(slug: str) -> Study:
    try:
        return find_study(slug)
    except NotFound as error:
        raise NotFound(
            f"{error} Tables and documents go into a study that exists. Create it first, with New study on the site "
            "or by importing a folder that holds a study.toml, and then import these files again."
        ) from None
