"""The sheets of one import, each with its mapping. One sheet's cells may name the cases that another brings."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.importers.mapping import choice
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.mapping.gaps import Gap, find_gaps, flag
from evaluations.importers.mapping.guess import Proposal, propose
from evaluations.importers.mapping.headers import OUTPUT, words_of
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.new_questions import Draft
from evaluations.importers.mapping.records import Setting
from evaluations.importers.mapping.roles import NEW_QUESTIONS, ColumnMapping, Layout, lay_out
from evaluations.importers.mapping.sheets import Profile, Sheet, open_sheet
from evaluations.importers.mapping.start import Start
from evaluations.importers.mapping.tables import SheetReader
from evaluations.importers.mapping.values import Meanings, Values
from evaluations.importers.mapping.version_names import with_tools_apart
from evaluations.importers.sorted_files import Documents
from evaluations.importers.tool_naming import Naming
from evaluations.studies.tool_versions import plain_name


@dataclass(frozen=True)
class Instructions:
    """All that was said of how the files are to be read."""

    flags: Flags = field(default_factory=Flags)
    # One for each table. Without them, each is proposed.
    mappings: Sequence[ColumnMapping] | None = None
    # Mappings that come before the study's earlier ones, by their headers' signature or their file's name. Each names
    # every column that its file had, with "" for a hidden one.
    kept: Mapping[str, ColumnMapping] = field(default_factory=dict)
    # By file's name: what each row is and whether it has a header, where its columns are to be proposed again.
    afresh: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    origin: str | None = None
    # Whether nobody has said that origin yet, so that a column of origins cannot be at odds with it.
    origin_stands_in: bool = False
    encoding: str | None = None
    # Whether nobody sees a preview. Weak guesses are then refused, and refusals name the flags to give.
    at_terminal: bool = True
    # The keys of the questions that a study without cases gives up for a log's.
    stand_ins: Collection[str] = ()
    # The name of the one tool or version whose outputs these are.
    tool: str | None = None
    # Whether a row that differs from an earlier import's takes its place.
    replace: bool = False
    start: Start | None = None


def open_sheets(paths: Sequence[Path], said: Instructions) -> list[Sheet]:
    if said.mappings is not None:
        if len(said.mappings) != len(paths):
            raise Invalid(Problem(f"give one for each of the {len(paths)} tables", field="tables"))
        pairs = zip(paths, said.mappings, strict=True)
        return [open_sheet(path, said.encoding, each.has_header, list(each.columns)) for path, each in pairs]
    sheets = []
    for path in paths:
        kept = said.kept[path.name].has_header if path.name in said.kept else said.flags.has_header
        has_header = said.afresh.get(path.name, {}).get("has_header", kept)
        sheets.append(open_sheet(path, said.encoding, has_header, list(said.flags.columns)))
    return sheets


class MappedSheets:
    def __init__(self, sheets: Sequence[Sheet], holdings: Holdings, documents: Documents, said: Instructions) -> None:
        self._sheets, self._holdings, self._documents, self._said = sheets, holdings, documents, said
        self._recalled = choice.recall(holdings.study) if sheets else {}
        self.values = self._merge_values()
        self.proposals = self._propose()

    def begin_pass(self) -> Setting:
        said = self._said
        return Setting(
            self._holdings,
            self._documents,
            Meanings(self.values),
            said.origin,
            said.encoding,
            said.at_terminal,
            Naming(said.tool) if said.tool else None,
            matches_by_input=bool(said.tool) and not said.replace,
            origin_stands_in=said.origin_stands_in,
        )

    def readers(self, setting: Setting) -> list[SheetReader]:
        """A reader for each sheet. Raises `Invalid` for all that is needed and has not been said."""
        pairs = [
            (sheet, lay_out(sheet.profile, each.mapping))
            for sheet, each in zip(self._sheets, self.proposals, strict=True)
        ]
        if problems := list(self._find_unsaid([layout for _, layout in pairs])):
            raise Invalid(problems)
        self._make_questions(pairs)
        return [SheetReader(sheet, layout, setting) for sheet, layout in pairs]

    def layouts(self) -> list[Layout | None]:
        """Each sheet's layout, or None where its mapping cannot be."""
        return list(map(_try_lay_out, self._sheets, self.proposals))

    def gaps(self) -> Iterator[list[Gap]]:
        """What each sheet's mapping has yet to say."""
        for sheet, layout in zip(self._sheets, self.layouts(), strict=True):
            yield list(find_gaps(sheet.profile, layout, self._holdings, bool(self._documents))) if layout else []

    def require_columns(self) -> None:
        """Refuse a flag that names a column which no sheet has."""
        flags = self._said.flags
        for name in (*flags.columns, *filter(None, (each.rpartition(":")[0] for each in flags.fixed))):
            if not self._sheets:
                raise Invalid(f"There is no table among these files, so there is no column {name!r}.")
            if not any(sheet.profile.find(name) for sheet in self._sheets):
                self._sheets[0].profile.require(name)

    def remember(self) -> dict[str, Any]:
        """The mappings by their headers' signature, as an import stores them."""
        pairs = zip((sheet.profile.signature for sheet in self._sheets), self.proposals, strict=True)
        return {signature: choice.remember(each.mapping, self.values) for signature, each in pairs if signature}

    def _merge_values(self) -> dict[str, dict[str, str]]:
        """The meanings that were given, over those that files with the same headers were given."""
        merged: dict[str, dict[str, str]] = {}
        given = self._said.values
        for earlier in filter(None, (self._recalled.get(sheet.profile.signature) for sheet in self._sheets)):
            for topic, meanings in earlier.values.items():
                merged.setdefault(topic, {}).update(
                    pair for pair in meanings.items() if pair[0] not in given.get("", ())
                )
        return merged | {topic: merged.get(topic, {}) | dict(meanings) for topic, meanings in given.items()}

    def _propose(self) -> list[Proposal]:
        """Each sheet's mapping. Sheets that bring cases come first, so that the others' cells can match those."""
        sheets, holdings, documents = self._sheets, self._holdings, self._documents
        found = [self._choose(place) for place in range(len(sheets))]
        layouts = list(map(_try_lay_out, sheets, found))
        ranks = [(not each.content, not each.key, each.table != "cases") if each else (True,) * 3 for each in layouts]
        for count, place in enumerate(sorted(range(len(sheets)), key=ranks.__getitem__), 1):
            if count > 1:
                found[place] = self._choose(place)
                layouts[place] = _try_lay_out(sheets[place], found[place])
            if (layout := layouts[place]) and count < len(sheets):
                SheetReader(sheets[place], layout, self.begin_pass()).learn_cases()
        if sheets and not any(each.lists_documents for each in layouts if each):
            for name in [name for name in documents.names if not holdings.case_of_file(name)]:
                holdings.learn(name, documents.key(name), name)
        is_said = self._said.tool or self._said.mappings is not None
        return found if is_said else with_tools_apart(sheets, found, holdings.start == "versions")

    def _choose(self, place: int) -> Proposal:
        """A sheet's mapping. With a tool's name, a sheet that comes alone is taken to hold that tool's outputs."""
        said, sheet, proposal = self._said, self._sheets[place], self._guess(place)
        if not (said.tool or self._holdings.start == "versions"):
            return proposal
        layout = _try_lay_out(sheet, proposal)
        is_open = said.mappings is None and not (said.flags.table or said.kept or said.afresh)
        if not said.tool:
            return (is_open and layout and self._as_version(sheet, layout, proposal.unsure)) or proposal
        is_alone = (stem := sheet.path.stem.lower()) == "outputs" or (len(self._sheets) == 1 and stem != "cases")
        if is_open and is_alone and layout and not (layout.has_outputs or layout.answers):
            flags = replace(said.flags, table="outputs", columns={"text": "output", **said.flags.columns})
            if header := _find_short_outputs(layout.hidden(sheet.profile), said.tool):
                flags = replace(said.flags, columns={header: "each_tool", **said.flags.columns})
            other = choice.choose(sheet.profile, self._holdings, self._documents, flags, None)
            if (its := _try_lay_out(sheet, other)) and its.has_outputs:
                proposal, layout = other, its
        if not layout or not (layout.has_outputs or layout.answers):
            return proposal
        mapping = proposal.mapping.model_copy(update={"fixed": {**proposal.mapping.fixed, "tool": said.tool}})
        sure = {side.text for side in layout.sides if len(layout.sides) == 1}
        unsure = tuple(name for name in proposal.unsure if name not in sure)
        return proposal.model_copy(update={"mapping": mapping, "unsure": unsure})

    def _as_version(self, sheet: Sheet, layout: Layout, unsure: Sequence[str]) -> Proposal | None:
        """One of several sheets that each hold a version's outputs, with their times, costs and errors."""
        has_twin = [each.profile.signature for each in self._sheets].count(sheet.profile.signature) > 1
        is_one_of_several = len(layout.sides) == 1 and layout.has_outputs and len(self._sheets) > 1
        if layout.table != "cases" or not (is_one_of_several or (has_twin and not layout.sides)):
            return None
        if layout.sides:
            flags = Flags("outputs", layout.roles)
        else:
            flags = Flags(
                "outputs", {_find_short_outputs(layout.hidden(sheet.profile), sheet.path.stem) or "text": "output"}
            )
        proposal = choice.choose(sheet.profile, self._holdings, self._documents, flags, None)
        its = _try_lay_out(sheet, proposal)
        return proposal.model_copy(update={"unsure": (*proposal.unsure, *unsure)}) if its and its.has_outputs else None

    def _guess(self, place: int) -> Proposal:
        said, profile = self._said, self._sheets[place].profile
        if said.mappings is not None:
            return Proposal(mapping=said.mappings[place])
        if (again := said.afresh.get(profile.name)) is not None:
            return choice.choose(profile, self._holdings, self._documents, Flags(again.get("table")), None)
        kept, recalled = (
            said.kept.get(profile.name) or said.kept.get(profile.signature),
            self._recalled.get(profile.signature),
        )
        earlier = kept or (recalled.mapping if recalled else None)
        proposal = choice.choose(profile, self._holdings, self._documents, said.flags, earlier)
        if kept:
            return self._with_new_columns(profile, proposal.mapping) if proposal.is_reused else proposal
        # An origin says that labels are meant.
        has_labels = not {"label", "each_reviewer", "each_question"}.isdisjoint(proposal.mapping.columns.values())
        is_unchecked = said.at_terminal and not (said.origin and has_labels)
        return choice.without_guesses(profile, proposal, said.flags) if is_unchecked else proposal

    def _with_new_columns(self, profile: Profile, kept: ColumnMapping) -> Proposal:
        """A kept mapping, with a guess at the columns that its file has gained."""
        settled = {column.name: role for name, role in kept.columns.items() if (column := profile.find(name))}
        columns, headers = {name: role for name, role in settled.items() if role}, dict(kept.headers)
        if new := [column.name for column in profile.columns if column.name not in settled]:
            guess = propose(profile, self._holdings, self._documents, kept.table, settled).mapping
            columns |= {name: role for name, role in guess.columns.items() if name in new}
            headers |= {name: said for name, said in guess.headers.items() if name in new}
        return Proposal(mapping=kept.model_copy(update={"columns": columns, "headers": headers}))

    def _find_unsaid(self, layouts: Sequence[Layout]) -> Iterator[Problem]:
        at_terminal = self._said.at_terminal
        for sheet, proposal, layout, gaps in zip(self._sheets, self.proposals, layouts, self.gaps(), strict=True):
            profile = sheet.profile
            yield from (gap.problem(profile.name, at_terminal) for gap in gaps)
            yield from choice.doubts(profile, proposal) if at_terminal else ()
            if layout.needs_origin and not self._said.origin:
                hide = flag("column", layout.answers[0].column.header, "=")
                flags = f', in an "origin" column or with --origin; {hide} keeps a column hidden' if at_terminal else ""
                yield Problem(f"say who made these labels (human, model or rule){flags}", profile.name)

    def _make_questions(self, pairs: Sequence[tuple[Sheet, Layout]]) -> None:
        """Make the new questions that were asked for, which takes a pass over their answers."""
        names = [each.fixed.get("question") for _, layout in pairs for each in layout.answers]
        names += [meant for topic in ("", "question") for meant in self.values.get(topic, {}).values()]
        drafts: dict[str, Draft] = {}
        for sheet, layout in pairs if self._holdings.takes_questions or set(NEW_QUESTIONS) & set(names) else ():
            # Its faults are named when it is read for its rows.
            with suppress(Invalid):
                SheetReader(sheet, layout, self.begin_pass()).answers.draft_questions(drafts)
        for draft in drafts.values():
            scheme = draft.finish([each.key for each in self._holdings.questions])
            self._holdings.add_question(self._said.start.edited(scheme) if self._said.start else scheme, draft.wording)


def _try_lay_out(sheet: Sheet, proposal: Proposal) -> Layout | None:
    with suppress(Invalid):
        return lay_out(sheet.profile, proposal.mapping)
    return None


def _find_short_outputs(hidden: Sequence[str], tool: str) -> str | None:
    """The one header that says that a column holds a version's outputs, though they are numbers or single words."""
    words = {header: {*words_of(header)} for header in hidden}
    found = [header for header in hidden if plain_name(header) == plain_name(tool)]
    found = found or [header for header, own in words.items() if own & OUTPUT and own <= OUTPUT | {"model"}]
    return found[0] if len(found) == 1 else None
