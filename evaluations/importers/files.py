"""Loose files: tables and documents for a study that exists, or another tool's files, which may also start one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import foreign
from evaluations.formats.text import check_encoding
from evaluations.importers.definition import Definition
from evaluations.importers.known_rows import look_up_rows
from evaluations.importers.load import Progress
from evaluations.importers.mapping import choice
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.mapping.gaps import Gap, find_gaps, flag
from evaluations.importers.mapping.guess import Proposal
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.new_questions import Draft, describe_question
from evaluations.importers.mapping.records import Setting
from evaluations.importers.mapping.roles import NEW_QUESTIONS, ColumnMapping, Layout, lay_out
from evaluations.importers.mapping.shapes import Shape
from evaluations.importers.mapping.sheets import Sheet, open_sheet
from evaluations.importers.mapping.tables import SheetReader, documents_as_cases
from evaluations.importers.mapping.values import Meanings, Values
from evaluations.importers.recovery import wait_for_new_study
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sorted_files import SortedFiles, sort_files
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.summary import Summary
from evaluations.importers.waiting import awaited_cases, waiting_sources
from evaluations.models import Case, Study, User
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.schemes.validation import refusing
from evaluations.studies.lifecycle import find_study
from evaluations.studies.questions import current_questions


@dataclass(frozen=True)
class Instructions:
    """All that was said of how the files are to be read."""

    flags: Flags = field(default_factory=Flags)
    # One for each table. Without them, each is proposed.
    mappings: Sequence[ColumnMapping] | None = None
    # Mappings that come before the study's earlier ones, by their headers' signature or their file's name.
    kept: Mapping[str, ColumnMapping] = field(default_factory=dict)
    # By file's name: what each row is and whether it has a header, where its columns are to be proposed again.
    afresh: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    origin: str | None = None
    encoding: str | None = None
    # Whether nobody sees a preview. Weak guesses are then refused, and refusals name the flags to give.
    at_terminal: bool = True
    # The keys of the questions that a study without cases gives up for a log's.
    stand_ins: Collection[str] = ()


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
) -> Summary:
    """Import these files together, as their content, names and columns say that they are to be read."""
    with open_files(paths, slug, Instructions(Flags(table), origin=origin, encoding=encoding)) as files:
        contents = replace(
            files.read().contents, finished=finished, accept_masking=accept_masking, replace=replace_rows
        )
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
        yield Files(by_kind, slug, instructions)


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
        if instructions.mappings is not None and len(instructions.mappings) != len(by_kind.tables):
            raise Invalid(Problem(f"give one for each of the {len(by_kind.tables)} tables", field="tables"))
        self.sheets = [self._open(place, path) for place, path in enumerate(by_kind.tables)]
        self.conversion = self._convert(slug) if by_kind.foreign else None
        self._facts = _definition(self.conversion, slug) if self.conversion else None
        is_new = self._facts and not Study.objects.filter(slug=slug).exists()
        self.target: Study | Definition = self._facts if self._facts and is_new else find_study(slug)
        self.study = self.target if isinstance(self.target, Study) else None
        self._brought, self._replaced, asked = self._settle_questions()
        self.holdings = Holdings(self.study, asked)
        self._recalled = choice.recall(self.study) if by_kind.tables else {}
        self._awaited = awaited_cases(self.study)
        for each in self._awaited:
            self.holdings.learn(each.sheet, each.key, each.document)
        self.values = self._merge_values()
        self.proposals = self._propose()

    def read(self) -> Reading:
        """Begin a pass over the files. Raises `Invalid` while something needed has not been said."""
        layouts = self.layouts()
        self._make_questions(layouts)
        setting, documents = self._setting(), self.by_kind.documents
        readers = [SheetReader(sheet, layout, setting) for sheet, layout in zip(self.sheets, layouts, strict=True)]
        sources = [source for reader in readers if not reader.lacks_documents for source in reader.sources()]
        waiting = [source for reader in readers if reader.lacks_documents for source in reader.sources()]
        notes = []
        if conversion := self.conversion:
            sources[:0] = (Source(kind, rows, self.instructions.origin) for kind, rows in conversion.tables.items())
            notes += [f"Recognised the files of {conversion.source}.", *conversion.notes]
            notes += conversion.hints if self.instructions.at_terminal else []
        pairs = zip(readers, self.proposals, strict=True)
        notes += (descriptions := [line for reader, proposal in pairs for line in reader.describe(proposal.is_reused)])
        notes += filter(None, (reader.note_unkept() for reader in readers))
        taken = self.conversion.files_read if self.conversion else frozenset()
        if not taken:
            sources += self._documents_alone(layouts, setting, notes)
        others = [(documents.folder / name, name) for name in documents.paths if documents.folder / name not in taken]
        contents = ImportContents(
            sources,
            [*others, *((path, path.name) for path in self.by_kind.unread)],
            [*notes, *map(describe_question, self.holdings.new)],
            facts=self._facts.protocol if self._facts else None,
            questions=[*self._brought, *self.holdings.new],
            replaced_questions=self._replaced,
            completions=setting.completions,
            waiting=waiting,
            late_notes=setting.notes,
            mappings={
                signature: choice.remember(proposal.mapping, self.values)
                for sheet, proposal in zip(self.sheets, self.proposals, strict=True)
                if (signature := sheet.profile.signature)
            },
        )
        return Reading(contents, setting, descriptions)

    def _documents_alone(self, layouts: Sequence[Layout], setting: Setting, notes: list[str]) -> list[Source]:
        """The cases of documents that no sheet lists: an earlier sheet's that waited for them, or else one each."""
        documents = self.by_kind.documents
        placed = {each: name for each in self._awaited if (name := documents.find(each.document))}
        sheets = ", ".join(dict.fromkeys(each.sheet for each in placed))
        if any(layout.lists_documents for layout in layouts):
            is_again = {each.sheet for each in placed} <= {sheet.profile.name for sheet in self.sheets}
            notes += (
                []
                if is_again
                else [f"{sheets} waited for these documents, which another sheet lists. Import it again."]
            )
            return []
        # Where rows have pictures, a picture belongs to a row and is no document.
        names = documents.without_pictures() if any(map(_has_pictures, layouts, self.sheets)) else documents.names
        taken = set(placed.values())
        sources = [documents_as_cases(left, setting)] if (left := [name for name in names if name not in taken]) else []
        if self.study and placed:
            by_key = {each.key: name for each, name in placed.items()}
            sources[:0] = waiting_sources(self.study, documents, by_key, setting.encoding)
            notes.append(f"The rows of {sheets} that waited for these documents came with them.")
            notes += (
                [f"Cases whose documents have still not come: {n:,}."]
                if (n := len(self._awaited) - len(placed))
                else []
            )
        return sources

    def _convert(self, slug: str) -> foreign.Conversion:
        """Read another tool's files. What is said of a column that no table has is said of their fields or scores."""
        said, documents = self.instructions.flags.columns, self.by_kind.documents
        columns = {
            name: role for name, role in said.items() if not any(each.profile.find(name) for each in self.sheets)
        }
        paths = [documents.folder / name for name in documents.paths]
        return foreign.convert(self.by_kind.foreign, columns, partial(look_up_rows, slug), paths)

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
        return theirs, replaced, own + theirs

    def _open(self, place: int, path: Path) -> Sheet:
        flags, encoding, mappings = self.instructions.flags, self.instructions.encoding, self.instructions.mappings
        if mappings is not None:
            return open_sheet(path, encoding, mappings[place].has_header, list(mappings[place].columns))
        kept = self.instructions.kept.get(path.name)
        has_header = self.instructions.afresh.get(path.name, {}).get(
            "has_header", kept.has_header if kept else flags.has_header
        )
        return open_sheet(path, encoding, has_header, list(flags.columns))

    def _merge_values(self) -> dict[str, dict[str, str]]:
        """The meanings that were given, over those that files with the same headers were given."""
        merged: dict[str, dict[str, str]] = {}
        earlier = [each.values for sheet in self.sheets if (each := self._recalled.get(sheet.profile.signature))]
        given = self.instructions.values
        for values in [*earlier, given]:
            for topic, meanings in values.items():
                kept = {
                    value: meant
                    for value, meant in meanings.items()
                    if values is given or value not in given.get("", ())
                }
                merged[topic] = merged.get(topic, {}) | kept
        return merged

    def _propose(self) -> list[Proposal]:
        """Each sheet's mapping. Sheets that bring cases come first, so that the others' cells can match those."""
        found = [self._choose(place) for place in range(len(self.sheets))]
        order = sorted(range(len(found)), key=lambda place: self._rank(place, found[place]))
        is_listed = False
        for count, place in enumerate(order):
            found[place] = self._choose(place) if count else found[place]
            with suppress(Invalid):
                layout = lay_out(self.sheets[place].profile, found[place].mapping)
                is_listed |= layout.lists_documents
                if count + 1 < len(order):
                    SheetReader(self.sheets[place], layout, self._setting()).learn_cases()
        documents = self.by_kind.documents
        for name in documents.names if self.sheets and not is_listed else ():
            if not self.holdings.case_of_file(name):
                self.holdings.learn(name, documents.key(name), name)
        return _with_tools_apart(self.sheets, found) if self.instructions.mappings is None else found

    def _rank(self, place: int, proposal: Proposal) -> tuple[bool, bool, bool]:
        with suppress(Invalid):
            layout = lay_out(self.sheets[place].profile, proposal.mapping)
            return not layout.content, not layout.key, layout.table != "cases"
        return True, True, True

    def _choose(self, place: int) -> Proposal:
        said, profile = self.instructions, self.sheets[place].profile
        if said.mappings is not None:
            return Proposal(mapping=said.mappings[place])
        if (again := said.afresh.get(profile.name)) is not None:
            return choice.choose(profile, self.holdings, self.by_kind.documents, Flags(again.get("table")), None)
        recalled = self._recalled.get(profile.signature)
        kept = said.kept.get(profile.name) or said.kept.get(profile.signature)
        proposal = choice.choose(
            profile, self.holdings, self.by_kind.documents, said.flags, kept or (recalled and recalled.mapping)
        )
        if kept:
            return proposal.model_copy(update={"is_reused": False})
        brings_labels = said.origin and {"label", "each_reviewer", "each_question"} & {
            *proposal.mapping.columns.values()
        }
        return (
            choice.without_guesses(profile, proposal, said.flags)
            if said.at_terminal and not brings_labels
            else proposal
        )

    def _setting(self) -> Setting:
        said = self.instructions
        return Setting(
            self.holdings, self.by_kind.documents, Meanings(self.values), said.origin, said.encoding, said.at_terminal
        )

    def gaps(self) -> Iterator[list[Gap]]:
        """What each sheet's mapping has yet to say."""
        for sheet, proposal in zip(self.sheets, self.proposals, strict=True):
            try:
                yield list(
                    find_gaps(
                        sheet.profile,
                        lay_out(sheet.profile, proposal.mapping),
                        self.holdings,
                        bool(self.by_kind.documents),
                    )
                )
            except Invalid:
                yield []

    def layouts(self) -> list[Layout]:
        """Each sheet's layout. Raises `Invalid` for all that is needed and has not been said."""
        said, problems, layouts = self.instructions, [], []
        named = [*said.flags.columns, *filter(None, (name.rpartition(":")[0] for name in said.flags.fixed))]
        for name in named if not self.conversion else ():
            if not any(sheet.profile.find(name) for sheet in self.sheets):
                if not self.sheets:
                    raise Invalid(f"There is no table among these files, so there is no column {name!r}.")
                self.sheets[0].profile.require(name)
        for sheet, proposal in zip(self.sheets, self.proposals, strict=True):
            profile = sheet.profile
            layouts.append(layout := lay_out(profile, proposal.mapping))
            problems += [
                gap.problem(profile.name, said.at_terminal)
                for gap in find_gaps(profile, layout, self.holdings, bool(self.by_kind.documents))
            ]
            problems += choice.doubts(profile, proposal) if said.at_terminal else []
            if layout.needs_origin and not said.origin:
                hide = flag("column", layout.answers[0].column.header, "=")
                flags = f', in an "origin" column or with --origin; {hide} keeps a column hidden' * said.at_terminal
                problems.append(Problem(f"say who made these labels (human, model or rule){flags}", profile.name))
        if self.conversion and self.conversion.needs_origin and not said.origin:
            cause = (
                f"{self.conversion.source} does not say who made these labels; give their origin (human, model or rule)"
            )
            problems.append(Problem(cause + " with --origin" * said.at_terminal, self.by_kind.foreign[0].name))
        if problems:
            raise Invalid(problems)
        return layouts

    def _make_questions(self, layouts: Sequence[Layout]) -> None:
        """Make the new questions that were asked for, which takes a pass over their answers."""
        names = [each.fixed.get("question") for layout in layouts for each in layout.answers]
        names += [meant for topic in ("", "question") for meant in self.values.get(topic, {}).values()]
        drafts: dict[str, Draft] = {}
        for sheet, layout in zip(self.sheets, layouts, strict=True) if set(NEW_QUESTIONS) & set(names) else ():
            # Its faults are named when it is read for its rows.
            with suppress(Invalid):
                SheetReader(sheet, layout, self._setting()).answers.draft_questions(drafts)
        for draft in drafts.values():
            self.holdings.add_question(draft.finish([each.key for each in self.holdings.questions]))


def _has_pictures(layout: Layout, sheet: Sheet) -> bool:
    shapes = {sheet.profile.require(name).shape for name in layout.shown}
    return "images" in {*layout.case, *layout.output} or bool({Shape.CONVERSATION, Shape.PICTURE} & shapes)


def _with_tools_apart(sheets: Sequence[Sheet], proposals: Sequence[Proposal]) -> list[Proposal]:
    """Where files with the same headers each have one column of outputs, name the tool after the file."""
    signatures, found = [sheet.profile.signature for sheet in sheets], []
    for sheet, proposal in zip(sheets, proposals, strict=True):
        mapping, roles = proposal.mapping, list(proposal.mapping.columns.values())
        if signatures.count(sheet.profile.signature) > 1 and roles.count("each_tool") == 1 and "tool" not in roles:
            mapping = mapping.model_copy(update={"fixed": {"tool": sheet.path.stem, **mapping.fixed}})
        found.append(proposal.model_copy(update={"mapping": mapping}))
    return found


def _definition(conversion: foreign.Conversion, slug: str) -> Definition:
    with refusing():
        settings = {"reviewers": conversion.reviewers, "tools": conversion.tools, "models": conversion.models}
        protocol = Protocol.model_validate(settings)
    return Definition(slug, slug, protocol, tuple(map(read_scheme, conversion.questions)))
